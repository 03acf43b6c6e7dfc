package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/quorate-dev/quorate/harness/internal/explain"
)

// printer writes to a terminal or a log.
type printer struct {
	w                io.Writer
	terminal, colour bool
}

func newPrinter(w io.Writer) *printer {
	f, isFile := w.(interface{ Fd() uintptr })
	terminal := isFile && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
	return &printer{w: w, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// line prints a line. Control characters in it are users' text, and must not drive the terminal.
func (p *printer) line(format string, args ...any) { p.tagged("", "", format, args...) }

func (p *printer) lines(prefix string, lines []string) {
	for _, line := range lines {
		p.line("%s%s", prefix, line)
	}
}

// tagged prints a line that begins with a word in colour.
func (p *printer) tagged(c colour, tag, format string, args ...any) {
	if p.colour && tag != "" {
		tag = "\x1b[" + string(c) + "m" + tag + "\x1b[0m"
	}
	text := explain.Printable(fmt.Sprintf(format, args...))
	_, _ = fmt.Fprintln(p.w, strings.TrimRight(tag+text, " "))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
