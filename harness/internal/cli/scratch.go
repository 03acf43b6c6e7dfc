package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// makeScratch makes the folder for the files of a described operator's pods. The command
// removes it, since a run that is abandoned or a worker that is killed cannot.
func (a *app) makeScratch() (err error) {
	if a.scratch == "" {
		if a.scratch, err = os.MkdirTemp("", "quorate-"); err != nil {
			return fmt.Errorf("making a folder for the operator's files: %w", err)
		}
	}
	subject, err := a.registry.Subject("")
	if err == nil {
		subject.Plugin.Packaged.TempDir = a.scratch
	}
	return err
}

func (a *app) removeScratch() {
	if a.scratch == "" {
		return
	}
	// A program may have made its folders read-only.
	_ = filepath.WalkDir(a.scratch, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(a.scratch)
}
