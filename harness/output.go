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

// cleaner is a T that can tell, when the test ends, whether it failed. Both *testing.T and GinkgoT() can.
type cleaner interface {
	Cleanup(func())
	Failed() bool
}

// withOutput calls f with the test's output folder. The folder's summaries show a pass only if f returns nil and the test
// does not fail. An error from f ends the test.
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
	buffered, report := bufferErrors(t)
	if err = f(buffered, out, dir); err == nil {
		err = out.Flush()
	} else {
		err = errors.Join(err, out.Fail(err))
	}
	report(err)
}

// outputDir returns a folder that only this test uses. The folder stays after the test.
func outputDir(t T) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, t.Name())
	// Ginkgo's names are long, and the specs of one container share a prefix.
	if short := fmt.Sprintf("%.60s", name); short != name {
		name = fmt.Sprintf("%s-%08x", short, crc32.ChecksumIEEE([]byte(t.Name())))
	}
	dir := filepath.Join(envOr("QUORATE_OUT", "out"), name)
	// The path is printed, and the reader is probably not in the test's working folder.
	abs, _ := filepath.Abs(dir)
	return cmp.Or(abs, dir)
}

// replayOutput gives a replay its own folder, so that it does not replace the results of the original run.
func replayOutput(dir string) string {
	return "QUORATE_OUT=" + shellescape.Quote(filepath.Join(dir, reports.ReplayFolder))
}
