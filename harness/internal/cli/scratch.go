package cli

import (
	"fmt"
	"os"

	"github.com/quorate-dev/quorate/sim/supervise"
)

// makeScratch makes the folder for coverage and the files of an operator's pods. The command
// removes it, since a run that is abandoned or a worker that is killed cannot.
func (a *app) makeScratch() (err error) {
	if a.scratch == "" {
		if a.scratch, err = os.MkdirTemp("", "quorate-"); err != nil {
			return fmt.Errorf("making a folder for the operator's files: %w", err)
		}
	}
	return nil
}

func (a *app) removeScratch() {
	if a.scratch != "" {
		_ = supervise.RemoveFiles(a.scratch)
	}
}
