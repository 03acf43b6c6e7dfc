package harness

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorate-dev/quorate/reports"
)

// cleaner is a T that can say at its end whether it failed, as *testing.T and GinkgoT() can.
type cleaner interface {
	Cleanup(func())
	Failed() bool
}

// withOutput gives f the test's output folder, which reads as a pass only if f
// returns without an error and the test does not fail. An error ends the test.
func withOutput(t T, f func(t T, out *reports.Output, dir string) error) {
	t.Helper()
	dir := outputDir(t)
	out, err := reports.Open(dir)
	if err != nil {
		t.Fatalf("%v", err)
		return
	}
	if c, ok := t.(cleaner); ok {
		// Calls in one test share the folder, so a later pass could hide an earlier failure.
		c.Cleanup(func() {
			if c.Failed() {
				_ = out.Withdraw(errors.New("these runs passed, but the test failed")) // The test may have removed the folder.
			}
		})
	}
	gathered, report := gather(t)
	if err = f(gathered, out, dir); err == nil {
		err = out.Flush()
	} else {
		err = errors.Join(err, out.Fail(err))
	}
	report(err)
}

// outputDir is a folder for this test alone, which outlives it.
func outputDir(t T) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, t.Name())
	// Ginkgo's names are long, and those of one container begin alike.
	if short := fmt.Sprintf("%.60s", name); short != name {
		name = fmt.Sprintf("%s-%08x", short, crc32.ChecksumIEEE([]byte(t.Name())))
	}
	dir := filepath.Join(envOr("QUORATE_OUT", "out"), name)
	// A test's working folder is not where its output is read.
	abs, _ := filepath.Abs(dir)
	return cmp.Or(abs, dir)
}

// replayOutput gives a replay a folder of its own, or it would replace the results that it came from.
func replayOutput(dir string) string {
	return "QUORATE_OUT=" + shellescape.Quote(filepath.Join(dir, "replay"))
}
