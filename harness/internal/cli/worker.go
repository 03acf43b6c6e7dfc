package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/explore"
)

const workerCommand = "worker"

func (a *app) workerCommand() *cobra.Command {
	var built string
	cmd := &cobra.Command{
		Use: workerCommand, Short: "Serve a campaign; fuzz and sweep start this themselves", Example: "  quorate fuzz --workers 4",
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
			}
			return explore.Serve(a.registry)
		},
	}
	cmd.Flags().StringVar(&built, "built", "", "the operator, as the parent has loaded and built it")
	return cmd
}

// workers returns how to start a worker. A described operator must have been built.
func (a *app) workers() (command func() *exec.Cmd, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, to start workers: %w", err)
	}
	if a.described == nil {
		return func() *exec.Cmd { return exec.Command(self, workerCommand) }, nil
	}
	built := filepath.Join(a.scratch, "operator.json")
	data, err := json.Marshal(a.described)
	if err = errors.Join(err, os.WriteFile(built, data, 0o600)); err != nil {
		return nil, fmt.Errorf("writing the operator down for the workers: %w", err)
	}
	return func() *exec.Cmd {
		cmd := exec.Command(self, workerCommand, "--built", built)
		cmd.Env = append(cmd.Environ(), "TMPDIR="+a.scratch)
		return cmd
	}, nil
}
