package lockstep

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// spawn uses a blocking socket, since Go's poller would double the cost of a turn.
func (p *Process) spawn() error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	p.socket = ends[0]
	theirs := os.NewFile(uintptr(ends[1]), "host")
	defer func() { _ = theirs.Close() }()
	p.cmd.ExtraFiles = []*os.File{theirs, p.coverage.meta, p.coverage.counters}
	// Ctrl-C is for the host alone, and a program that spins would not notice the host's death.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err = unix.SetsockoptTimeval(p.socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, new(unix.NsecToTimeval(int64(watchdogInterval)))); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return errors.Join(err, unix.Close(p.socket))
	}
	// A program that has already ended needs no limit.
	_ = unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryLimit, Max: memoryLimit}, nil)
	return nil
}
