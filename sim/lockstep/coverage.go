package lockstep

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ownPatterns returns patterns for the program's packages in its own module, except those that are wholly
// generated. The main package comes last. It is always included, since it writes the counters.
func ownPatterns(packages []listed) (patterns []string) {
	main := packages[len(packages)-1]
	var own, others []string
	for _, p := range packages[:len(packages)-1] {
		if p.Module.Path != "" && p.Module == main.Module && slices.ContainsFunc(p.GoFiles, func(name string) bool { return !isGenerated(filepath.Join(p.Dir, name)) }) {
			own = append(own, p.ImportPath)
		} else {
			others = append(others, p.ImportPath)
		}
	}
	// The go command takes long over each pattern, so each is as wide as it can be.
	for _, pattern := range append(own, main.ImportPath) {
		for tree := pattern; main.Module.Path != "" && strings.HasPrefix(tree, main.Module.Path); tree = path.Dir(tree) {
			if slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other+"/", tree+"/") }) {
				break
			}
			pattern = tree + "/..."
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func isGenerated(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

// coverage is the two files to which a program writes its coverage metadata and its counters.
type coverage struct {
	meta, counters *os.File
	// dir is empty if coverage is not wanted.
	dir string
}

// openCoverage opens two files even if coverage is not wanted, so that the
// program's own descriptors always get the same numbers.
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

// save gives the files the names that `go tool covdata` looks for. A program that crashed has left them empty.
func (c coverage) save(binary string, pid int) {
	info, err := c.counters.Stat()
	if _, _ = c.meta.Close(), c.counters.Close(); c.dir == "" {
		return
	}
	// Errors are ignored, since lost coverage is no reason to end a run.
	if name := fingerprint(binary); err == nil && info.Size() > 0 {
		_ = os.Rename(c.meta.Name(), filepath.Join(c.dir, "covmeta."+name))
		_ = os.Rename(c.counters.Name(), filepath.Join(c.dir, fmt.Sprintf("covcounters.%s.%d.%d", name, pid, time.Now().UnixNano())))
	}
	_, _ = os.Remove(c.meta.Name()), os.Remove(c.counters.Name())
}
