// Package coverage sums up Go's coverage data from the many processes of a campaign.
package coverage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/quorate-dev/quorate/reports/trace"
)

// Env names the folder to which a program that was built with -cover writes.
const Env = "GOCOVERDIR"

// Built reports whether this program was built with -cover.
func Built() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-cover", Value: "true"})
}

// Collector reads and removes the coverage files that processes write when they exit. It is not safe for concurrent use.
type Collector struct {
	Dir string
	// Keep, if set, is a folder that gets the data too.
	Keep string

	// reached records, for each block of each file, whether some run entered it.
	reached map[string]map[block]bool
}

type block struct{ line, column int }

// Collect takes in what has been written since the last call.
func (c *Collector) Collect(ctx context.Context) error {
	batch, err := os.MkdirTemp(c.Dir, "batch-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(batch) }()
	if taken, err := c.take(batch); err != nil || !taken {
		return err
	}
	profile := filepath.Join(batch, "profile")
	if err := covdata(ctx, "textfmt", "-i", batch, "-o", profile); err != nil {
		return err
	}
	files, err := cover.ParseProfiles(profile)
	if c.add(files); err == nil && c.Keep != "" {
		err = covdata(ctx, "merge", "-i", batch, "-o", c.Keep)
	}
	return err
}

// take moves the counter files to the batch folder. Metadata files are linked instead, since a worker writes its metadata
// only once, at start.
func (c *Collector) take(batch string) (taken bool, err error) {
	// Counters are listed first, so that the metadata of each is sure to be included.
	for _, prefix := range []string{"covcounters.", "covmeta."} {
		entries, listErr := os.ReadDir(c.Dir)
		err = errors.Join(err, listErr)
		for _, entry := range entries {
			if from := filepath.Join(c.Dir, entry.Name()); !strings.HasPrefix(entry.Name(), prefix) {
				continue
			} else if to := filepath.Join(batch, entry.Name()); prefix == "covmeta." {
				err = errors.Join(err, os.Link(from, to))
			} else {
				taken, err = true, errors.Join(err, os.Rename(from, to))
			}
		}
	}
	return taken, err
}

func covdata(ctx context.Context, args ...string) error {
	out, err := exec.CommandContext(ctx, "go", append([]string{"tool", "covdata"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go tool covdata: %w: %s", err, bytes.TrimSpace(out))
	}
	return nil
}

func (c *Collector) add(files []*cover.Profile) {
	if c.reached == nil {
		c.reached = map[string]map[block]bool{}
	}
	for _, file := range files {
		// These generators write into packages that are otherwise written by hand.
		if name := path.Base(file.FileName); strings.HasPrefix(name, "zz_generated") || strings.HasSuffix(name, ".pb.go") {
			continue
		}
		if c.reached[file.FileName] == nil {
			c.reached[file.FileName] = map[block]bool{}
		}
		for _, b := range file.Blocks {
			at, reached := block{b.StartLine, b.StartCol}, c.reached[file.FileName]
			reached[at] = reached[at] || b.Count > 0
		}
	}
}

// Code is the sum of all that has been collected.
func (c *Collector) Code() (code trace.Code) {
	for _, name := range slices.Sorted(maps.Keys(c.reached)) {
		missed := map[int]bool{}
		for at, reached := range c.reached[name] {
			missed[at.line] = missed[at.line] || !reached
		}
		unreached := slices.DeleteFunc(slices.Sorted(maps.Keys(missed)), func(line int) bool { return !missed[line] })
		code = append(code, trace.SourceFile{Name: name, Branches: len(missed), Unreached: unreached})
	}
	return code
}
