package lockstep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Release is the only release of Go that the edits are known to fit. All its patch versions are supported.
const Release = "go1.26"

// LimitError is something about a program or its toolchain that keeps it from running in lockstep.
type LimitError struct {
	Reason string
	// Spins is set for a goroutine that never waits.
	Spins bool
}

func (e *LimitError) Error() string { return e.Reason }

func limit(format string, args ...any) error {
	return &LimitError{Reason: fmt.Sprintf(format, args...)}
}

// toolchain is the go command that a module selects.
type toolchain struct {
	GOROOT, GOVERSION, GOEXPERIMENT, GOFIPS140 string
	dir                                        string
	overlay                                    overlay
}

func findToolchain(ctx context.Context, dir string) (*toolchain, error) {
	if platform := runtime.GOOS + "/" + runtime.GOARCH; platform != "linux/amd64" {
		return nil, limit("an operator's binary runs only on linux/amd64, and this is %s; use a container or a virtual machine, or the Go API", platform)
	}
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOEXPERIMENT", "GOFIPS140")
	cmd.Dir = dir
	out, err := output(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, limit("building an operator needs the go command, which is not on PATH")
	} else if err != nil {
		return nil, err
	}
	t := &toolchain{dir: dir}
	return t, json.Unmarshal(out, t)
}

// adapt makes the toolchain build for lockstep.
func (t *toolchain) adapt(cache string) error {
	release, _, _ := strings.Cut(t.GOVERSION, " ")
	switch {
	case version.Lang(release) != Release:
		return limit("the operator would be built with %s, and the simulator supports only %s; set GOTOOLCHAIN to one of its patches, such as %s.8",
			t.GOVERSION, Release, Release)
	case t.GOEXPERIMENT != "" || t.GOFIPS140 != "off" && t.GOFIPS140 != "":
		return limit("the simulator cannot run a program that is built with GOEXPERIMENT or GOFIPS140; unset them")
	}
	files, err := derive(t.GOROOT)
	if err != nil {
		return limit("the source of %s is not what the simulator expects: %v", t.GOVERSION, err)
	}
	if t.overlay, err = writeOverlay(cache, t.GOROOT, files); err != nil {
		return fmt.Errorf("writing the changes to Go's library: %w", err)
	}
	return nil
}

func (t *toolchain) command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	root, flags := t.GOROOT, []string{verb, "-trimpath", "-buildvcs=false"}
	if t.overlay != "" {
		root, flags = t.overlay.goroot(), append(flags, "-overlay", t.overlay.list())
	}
	cmd := exec.CommandContext(ctx, filepath.Join(root, "bin", "go"), append(flags, args...)...)
	cmd.Dir = t.dir
	cmd.Env = append(cmd.Environ(), "GOROOT="+root, "GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")
	// An interrupted go command ends its compilers, and a killed one cannot.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(failure.Stderr)))
	}
	return out, err
}
