package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/coverage"
	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/explore"
)

const workerCommand = "worker"

func (a *app) workerCommand() *cobra.Command {
	var built, coverDir string
	cmd := &cobra.Command{
		Use: workerCommand, Short: "Make runs for fuzz or sweep, which start this command themselves", Example: "  quorate fuzz --workers 4",
		Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if built != "" {
				var d description.Description
				data, err := os.ReadFile(built)
				if err == nil {
					err = json.Unmarshal(data, &d)
				}
				if err == nil {
					err = a.use(&d)
				}
				if err != nil {
					return fmt.Errorf("reading the operator from the parent process: %w", err)
				}
				a.binaries().Coverage = coverDir
			}
			return explore.Serve(a.registry)
		},
	}
	cmd.Flags().StringVar(&built, "built", "", "the operator, as the parent has loaded and built it")
	cmd.Flags().StringVar(&coverDir, "coverage", "", "the folder for that operator's coverage")
	return cmd
}

// collector returns nil for an operator that runs in this process, unless this program was built with -cover.
func (a *app) collector() (*coverage.Collector, error) {
	if !a.isPackaged() && !coverage.Built() {
		return nil, nil
	}
	if err := a.makeScratch(); err != nil {
		return nil, err
	}
	c := &coverage.Collector{Dir: filepath.Join(a.scratch, "coverage"), Keep: os.Getenv(coverage.Env)}
	return c, os.Mkdir(c.Dir, 0o700)
}

// workers returns how to start a worker. A described operator must have been built.
func (a *app) workers(covered *coverage.Collector) (command func() *exec.Cmd, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to start workers: %w", err)
	}
	args, env := []string{workerCommand}, []string{}
	if a.described != nil {
		built := filepath.Join(a.scratch, "operator.json")
		data, err := json.Marshal(a.described)
		if err = errors.Join(err, os.WriteFile(built, data, 0o600)); err != nil {
			return nil, fmt.Errorf("saving the operator's description for the workers: %w", err)
		}
		args, env = append(args, "--built", built), append(env, "TMPDIR="+a.scratch)
	}
	if a.isPackaged() {
		args = append(args, "--coverage", covered.Dir)
	} else if covered != nil {
		env = append(env, coverage.Env+"="+covered.Dir)
	}
	return func() *exec.Cmd {
		cmd := exec.Command(self, args...)
		cmd.Env = append(cmd.Environ(), env...)
		return cmd
	}, nil
}
