// Package lockstep builds a Go program, unmodified, so that it runs on a host's clock and network, and
// runs it. Only the standard library changes, so the program's dependencies do not matter. The program
// and the host take turns, and a seed decides everything that would be random.
package lockstep

import (
	"bufio"
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Program says what to build.
type Program struct {
	// Dir is a folder of the Go module, and Package a main package as go build would take it there.
	Dir, Package string
	Tags         []string
	LDFlags      string
	// Ordinary leaves the standard library alone, for a binary that runs on real time.
	Ordinary bool
	// Uncovered builds without coverage counters.
	Uncovered bool
}

// Build returns the path of a program's binary, which later builds never overwrite. Go's build
// cache skips what has not changed. Progress is called for each package that had to be
// compiled. The error is a *LimitError if the program cannot run in lockstep.
func Build(ctx context.Context, p Program, progress func(compiled, packages int)) (string, error) {
	t, err := findToolchain(ctx, p.Dir)
	if err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", fmt.Errorf("making a folder for builds: %w", err)
	}
	// A real image has time zone files, and the folder that stands in for it does not.
	tags := append(slices.Clone(p.Tags), "timetzdata")
	if !p.Ordinary {
		if err := t.adapt(cache); err != nil {
			return "", err
		}
		tags = append(tags, "faketime")
	}
	flags := []string{"-tags", strings.Join(tags, ",")}
	packages, err := t.inspect(ctx, p.Package, flags)
	if err != nil {
		return "", err
	}
	if !p.Ordinary && !p.Uncovered {
		flags = append(flags, "-covermode=atomic", "-coverpkg="+strings.Join(ownPatterns(packages), ","))
	}
	latest := filepath.Join(cache, "program-"+fingerprint(p.Dir, p.Package, flags[1], p.LDFlags, strconv.FormatBool(p.Uncovered)))
	unlock, err := lock(ctx, latest+".lock")
	if err != nil {
		return "", fmt.Errorf("waiting for another build of %s: %w", p.Package, err)
	}
	defer unlock()
	flags = append(flags, "-v", "-ldflags", "-s -w "+p.LDFlags, "-o", latest, "--", p.Package)
	if err := t.compile(ctx, flags, func(compiled int) { progress(compiled, len(packages)) }); err != nil {
		return "", err
	}
	return keep(latest)
}

// lock makes builds of one program take turns, since they write the same file.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			// Where files cannot be locked, the build goes ahead.
			return unlock, nil
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "quorate", "builds")
	return dir, os.MkdirAll(dir, 0o700)
}

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, Dir string
	GoFiles               []string
	DepOnly               bool
	Module                struct{ Path string }
}

// inspect lists a program's packages, with the main package last. It refuses a program that can never run in lockstep.
func (t *toolchain) inspect(ctx context.Context, main string, flags []string) (packages []listed, err error) {
	out, err := output(t.command(ctx, "list", slices.Concat(flags, []string{"-deps", "-json=ImportPath,Name,Dir,GoFiles,DepOnly,Module", "--", main})...))
	if err != nil {
		return nil, t.explainCgo(ctx, main, flags, err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		packages = append(packages, p)
	}
	if named := slices.IndexFunc(packages, func(p listed) bool { return !p.DepOnly }); named < 0 || named != len(packages)-1 || packages[named].Name != "main" {
		return nil, fmt.Errorf("%s is not one main package", main)
	}
	if !slices.ContainsFunc(packages, func(p listed) bool { return p.ImportPath == "net" }) {
		return nil, limit("%s does not use package net, through which the simulator reaches a program", main)
	}
	return packages, nil
}

// explainCgo returns a *LimitError if a build failed because files that use cgo were left out, and otherwise the failure.
func (t *toolchain) explainCgo(ctx context.Context, main string, flags []string, failure error) error {
	cmd := t.command(ctx, "list", slices.Concat(flags, []string{"-e", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}} {{.Name}} {{.Dir}}{{end}}", "--", main})...)
	cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	out, _ := output(cmd)
	for line := range strings.Lines(string(out)) {
		if p := strings.SplitN(strings.TrimSpace(line), " ", 3); len(p) == 3 && missesFilesOf(failure.Error(), p[0], p[1], p[2]) {
			return limit("%s needs cgo, in %s, and the simulator cannot run C code:\n%v", main, p[0], failure)
		}
	}
	return failure
}

// missesFilesOf reports whether the go command's errors are about something that a package lacks. Many
// packages also build without cgo, so an error that merely names one proves nothing.
func missesFilesOf(errorLines, path, name, dir string) bool {
	within := false
	for line := range strings.SplitSeq(errorLines, "\n") {
		if heading, found := strings.CutPrefix(line, "# "); found {
			within = heading == path
		}
		_, message, _ := strings.Cut(line, ": ")
		if strings.HasSuffix(line, "exclude all Go files in "+dir) || strings.Contains(message, "undefined") && (within || strings.Contains(message, name+".")) {
			return true
		}
	}
	return false
}

func (t *toolchain) compile(ctx context.Context, flags []string, progress func(compiled int)) error {
	cmd := t.command(ctx, "build", flags...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var errorLines []string
	lines := bufio.NewScanner(stderr)
	lines.Buffer(nil, 1<<24)
	for compiled := 0; lines.Scan(); {
		// With -v, a line that is one word names a package.
		if line := lines.Text(); strings.ContainsAny(line, " \t") {
			errorLines = append(errorLines, line)
		} else {
			compiled++
			progress(compiled)
		}
	}
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(errorLines) == 0:
		return err
	}
	return t.explainCgo(ctx, flags[len(flags)-1], flags[:2], errors.New(strings.Join(errorLines, "\n")))
}

// keptFor is how long a binary is kept after its last use. It is longer than any campaign runs.
const keptFor = 7 * 24 * time.Hour

// keep links a binary under a name that depends on its content, so that all workers of a campaign run the same binary.
func keep(latest string) (string, error) {
	binary, err := elf.Open(latest)
	if err != nil {
		return "", err
	}
	defer func() { _ = binary.Close() }()
	id, err := binary.Section(".note.go.buildid").Data()
	if err != nil {
		return "", err
	}
	kept := latest + "-" + fingerprint(string(id))
	if err := os.Link(latest, kept); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	now := time.Now()
	if err := os.Chtimes(kept, now, now); err != nil {
		return "", err
	}
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(latest), "program-*"))
	for _, other := range others {
		if info, err := os.Stat(other); err == nil && now.Sub(info.ModTime()) > keptFor {
			_ = os.Remove(other)
		}
	}
	return kept, nil
}
