//go:build !linux

package nodehost

import (
	"errors"
	"io/fs"
	"math"
	"os/exec"
	"syscall"
	"time"
)

func confine(*exec.Cmd, string) error { return errors.New("the agent runs on Linux nodes only") }

func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }

// Signal 0 does nothing.
const freezeSignal, thawSignal = syscall.Signal(0), syscall.Signal(0)

func sinceBoot() time.Duration { return math.MaxInt64 }
