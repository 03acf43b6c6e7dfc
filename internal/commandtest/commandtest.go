// Package commandtest lets a test binary serve as the quorate command, which saves linking a second program.
package commandtest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quorate-dev/quorate/harness"
)

// Main is the body of a TestMain. With a -test flag, which `go test` always passes, it runs the tests.
// Without one it is the quorate command with these operators, so a test's child never starts the tests again.
func Main(m *testing.M, operators ...harness.Operator) {
	if !slices.ContainsFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.") }) {
		harness.Main(operators...)
	}
	m.Run()
}
