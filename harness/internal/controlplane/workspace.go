package controlplane

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/quorate-dev/quorate/internal/child"
)

// launcher is a script that runs a program, and kills it when a named pipe, the lifeline, loses its writer. The kernel closes
// the pipe however the parent ends, SIGKILL included. Each launcher leads its own process group, so it kills nothing else.
// Opening the pipe for writing first keeps the script from blocking if the parent has already gone.
const launcher = `#!/bin/sh
[ "$1" = --help ] && exec "$0.real" "$@"
exec >>"$0.log" 2>&1 4<>"${0%/*}/lifeline" 3<"${0%/*}/lifeline" 4>&-
{ read -r _ <&3; kill -s KILL -- "-$$"; } &
exec "$0.real" "$@" 3<&-
`

// cleaner is a script that removes the directory if its input ends without a line, which
// means that the parent has died. It first gives the programs time to die too.
const cleaner = `read -r _ || { sleep 1; rm -rf -- "$1"; }`

// workspace is the directory of a control plane, with the helpers that end its programs when this process ends.
type workspace struct {
	dir          string
	lifeline     *os.File
	cleaner      *exec.Cmd
	cleanerInput io.WriteCloser
}

func newWorkspace(programs map[string]string) (*workspace, error) {
	dir, err := os.MkdirTemp("", "quorate-controlplane-")
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir, cleaner: detached("/bin/sh", "-c", cleaner, "cleaner", dir)}
	if w.cleanerInput, err = w.cleaner.StdinPipe(); err == nil {
		err = w.cleaner.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := w.writeLaunchers(programs); err != nil {
		w.killAll()
		return nil, errors.Join(err, w.remove())
	}
	return w, nil
}

func (w *workspace) writeLaunchers(programs map[string]string) (err error) {
	if w.lifeline, err = openPipe(w.path("lifeline")); err != nil {
		return err
	}
	for name, path := range programs {
		if err := os.Symlink(path, w.launcher(name)+".real"); err != nil {
			return err
		}
		if err := os.WriteFile(w.launcher(name), []byte(launcher), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) launcher(program string) string { return w.path(program) }

// killAll kills the programs, and any that start later.
func (w *workspace) killAll() { _ = w.lifeline.Close() }

func (w *workspace) remove() error {
	err := os.RemoveAll(w.dir)
	if err == nil {
		_, _ = io.WriteString(w.cleanerInput, "done\n")
	}
	_ = w.cleanerInput.Close()
	if w.cleaner.Wait() == nil {
		return nil
	}
	return err
}

// logTail returns the end of a program's log, to append to an error message.
func (w *workspace) logTail(program string) string {
	log, _ := os.ReadFile(w.launcher(program) + ".log")
	if len(log) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s said:\n  %s", program, strings.ReplaceAll(child.LastLines(log, 5), "\n", "\n  "))
}
