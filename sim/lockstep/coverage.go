package lockstep

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ownPackages lists what a program is built from in its own module, but for packages that are wholly generated.
func (t *toolchain) ownPackages(ctx context.Context, main string, flags []string) ([]string, error) {
	const format = "{{with .Module}}{{.Path}}{{end}}\t{{.ImportPath}}\t{{.Dir}}\t{{join .GoFiles \"\\t\"}}"
	out, err := output(t.command(ctx, "list", slices.Concat(flags, []string{"-deps", "-f", format, "--", main})...))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimRight(string(out), "\n"), "\n")
	// The main package comes last, and is always counted, since it is what writes the counters.
	last := strings.Split(lines[len(lines)-1], "\t")
	own := []string{last[1]}
	for _, line := range lines[:len(lines)-1] {
		p := strings.Split(line, "\t")
		if p[0] != "" && p[0] == last[0] && slices.ContainsFunc(p[3:], func(name string) bool { return !isGenerated(filepath.Join(p[2], name)) }) {
			own = append(own, p[1])
		}
	}
	return own, nil
}

func isGenerated(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

// coverage is the two files to which a program writes what code it has and what of that it ran.
type coverage struct {
	meta, counters *os.File
	// dir is empty if nobody wants them.
	dir string
}

// openCoverage opens files either way, so that the program's own descriptors are numbered alike.
func openCoverage(dir string) (c coverage, err error) {
	open := func() (*os.File, error) {
		if dir == "" {
			return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		}
		return os.CreateTemp(dir, "partial-")
	}
	if c.meta, err = open(); err != nil {
		return c, err
	}
	if c.counters, err = open(); err != nil {
		return c, errors.Join(err, c.meta.Close())
	}
	c.dir = dir
	return c, nil
}

// file gives the two the names that `go tool covdata` looks for. A program that crashed has left them empty.
func (c coverage) file(binary string, pid int) {
	info, err := c.counters.Stat()
	if _, _ = c.meta.Close(), c.counters.Close(); c.dir == "" {
		return
	}
	// Coverage is not worth ending a run for.
	if name := fingerprint(binary); err == nil && info.Size() > 0 {
		_ = os.Rename(c.meta.Name(), filepath.Join(c.dir, "covmeta."+name))
		_ = os.Rename(c.counters.Name(), filepath.Join(c.dir, fmt.Sprintf("covcounters.%s.%d.%d", name, pid, time.Now().UnixNano())))
	}
	_, _ = os.Remove(c.meta.Name()), os.Remove(c.counters.Name())
}
