package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/backend/kind"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// operatorFlag adds --operator, and makes the command load that file first. If the file describes an operator, that operator
// replaces the built-in ones, and its name is stored in controller unless controller is nil.
func (a *app) operatorFlag(cmd *cobra.Command, controller *string) {
	var path string
	cmd.Flags().StringVar(&path, "operator", "", "test the operator that this file describes, such as "+description.FileName)
	_ = cmd.MarkFlagFilename("operator", "yaml", "yml")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("operator") {
			if _, err := os.Stat(description.FileName); err == nil && !cmd.Flags().Changed("controller") {
				cmd.PrintErrf("%s is not being used. To test the operator that it describes, add --operator %[1]s.\n", description.FileName)
			}
			return nil
		} else if path == "" {
			return errors.New("--operator needs a file, such as " + description.FileName)
		}
		if backend := cmd.Flags().Lookup("backend"); backend != nil && backend.Value.String() == kind.Name {
			return errors.New("the kind backend cannot run --operator: its kubelets need images, and a description builds only binaries; use --backend envtest")
		}
		d, err := description.Load(cmd.Context(), path)
		if err != nil {
			return err
		}
		if backend := cmd.Flags().Lookup("backend"); backend != nil && backend.Value.String() != simulated.Name && (&supervise.Binaries{Images: d.Images}).HasWorkloads() {
			return fmt.Errorf("%s has workloads, which run only in the simulator: leave out --backend, or the images with workload: true", d.Path)
		}
		if name := d.File.Metadata.Name; controller != nil && d.IsPackaged() {
			if *controller != "" && *controller != name {
				return fmt.Errorf("--controller is %q, but --operator describes %q; give one of them", *controller, name)
			}
			*controller = name
		}
		return a.use(d)
	}
}

func (a *app) use(d *description.Description) error {
	operators, err := d.Operators(a.registry.Operators())
	if err != nil {
		return err
	}
	if a.registry, err = engine.NewRegistry(operators...); err == nil {
		a.described = d
		_, err = a.registry.Subject("")
	}
	return err
}

// operatorArgs returns the --operator flag for a printed command, or nil if the flag was not given.
func (a *app) operatorArgs() []string {
	if a.described == nil {
		return nil
	}
	return []string{"--operator", asArgument(a.described.Path)}
}

// build builds the described operator, if there is one. It keeps a line up to
// date on a terminal, prints one now and then to a log, and is silent if all is cached.
func (a *app) build(ctx context.Context, stderr io.Writer, backend string) error {
	if a.described == nil {
		return nil
	}
	p := newPrinter(stderr)
	var shown time.Time
	err := a.described.Build(ctx, backend != simulated.Name, func(program string, compiled, packages int) {
		// Cached packages are never reported, so the total is only an upper bound.
		text := fmt.Sprintf("building %q: compiled %d of at most %d packages", program, compiled, packages)
		if p.terminal || time.Since(shown) >= 15*time.Second {
			// On a terminal the end is kept, since it has the numbers.
			p.progress(text, max(len(text)-progressWidth, 0))
			shown = time.Now()
		}
	})
	p.eraseProgress()
	if err != nil {
		return err
	}
	err = a.makeScratch()
	a.binaries().TempDir = a.scratch
	return err
}

// binaries returns the programs of the described operator. Call use first.
func (a *app) binaries() *supervise.Binaries { return a.registry.Operators()[0].Binaries() }

// isPackaged reports whether the operator runs from its binaries.
func (a *app) isPackaged() bool { return a.described != nil && a.described.IsPackaged() }
