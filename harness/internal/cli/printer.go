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

// line prints a line. Control characters are replaced, since they may come from users' text and could affect the terminal.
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

// progressWidth keeps a progress line from wrapping, after which it could not be erased.
const progressWidth = 79

// progress adds a line to a log. On a terminal it replaces the last progress line, with the text from byte `from` on.
func (p *printer) progress(text string, from int) {
	if !p.terminal {
		p.line("%s", text)
		return
	}
	p.eraseProgress()
	_, _ = fmt.Fprintf(p.w, "%.*s", progressWidth, text[from:])
}

func (p *printer) eraseProgress() {
	if p.terminal {
		_, _ = fmt.Fprint(p.w, "\r\x1b[K")
	}
}
