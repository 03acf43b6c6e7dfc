package child

import (
	"regexp"
	"strings"
)

// LastLines returns the last n lines of a program's output.
func LastLines(output []byte, n int) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

// outputTail keeps the end of a process's output.
type outputTail struct{ text []byte }

func (w *outputTail) Write(p []byte) (int, error) {
	const keep = 256 << 10
	if w.text = append(w.text, p...); len(w.text) > 2*keep {
		w.text = append(w.text[:0], w.text[len(w.text)-keep:]...)
	}
	return len(p), nil
}

var startOfCrash = regexp.MustCompile(`(?m)^(panic|fatal error): .*(\n.*){0,15}`)

// String gives the start of a crash's report, or else the last lines.
func (w *outputTail) String() string {
	text := w.text
	if crash := startOfCrash.Find(text); crash != nil {
		text = crash
	}
	return strings.TrimSuffix(": "+LastLines(text, 16), ": ")
}
