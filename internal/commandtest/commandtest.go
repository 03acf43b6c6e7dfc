// Package commandtest lets a test binary serve as the quorate command, which saves linking a second program.
package commandtest

import (
	"os"
	"strings"
	"testing"

	"github.com/quorate-dev/quorate/harness"
)

// parentVariable holds the path of the test binary that started this process.
const parentVariable = "QUORATE_TEST_PARENT"

// Main is the body of a TestMain. It runs the tests. When a test starts the same binary again
// without a -test flag, that process runs the quorate command line with these operators.
func Main(m *testing.M, operators ...harness.Operator) {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	if os.Getenv(parentVariable) == self && (len(os.Args) == 1 || !strings.HasPrefix(os.Args[1], "-test.")) {
		harness.Main(operators...)
	}
	if err := os.Setenv(parentVariable, self); err != nil {
		panic(err)
	}
	m.Run()
}
