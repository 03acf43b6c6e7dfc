package nodehost

import (
	"io/fs"
	"math"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const freezeSignal, thawSignal = syscall.SIGSTOP, syscall.SIGCONT

func confine(cmd *exec.Cmd, root string) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root}
	return nil
}

// changeTime, unlike the time of modification, also moves when an older file is put in place.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}

// sinceBoot reads the clock of a process's start time, which also runs while the machine is suspended.
func sinceBoot() time.Duration {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return math.MaxInt64 // Every permit has expired by then.
	}
	return time.Duration(now.Nano())
}
