package lockstep

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// spawn uses blocking descriptors, since Go's poller would double the cost of a turn. The program writes to a socket,
// whose reads can time out. It reads from a pipe, since one socket for both directions wakes each side twice in a turn.
func (p *Process) spawn() error {
	socket, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	pipe := []int{-1, -1}
	pipeErr := unix.Pipe2(pipe, unix.O_CLOEXEC)
	p.fromProgram, p.toProgram = socket[0], pipe[1]
	progress, err := p.openProgress()
	toHost, fromHost := os.NewFile(uintptr(socket[1]), "to host"), os.NewFile(uintptr(pipe[0]), "from host")
	defer func() { _, _, _ = toHost.Close(), fromHost.Close(), progress.Close() }()
	p.cmd.ExtraFiles = []*os.File{toHost, p.coverage.meta, p.coverage.counters, fromHost, progress}
	// Ctrl-C is for the host alone, and a program that spins would not notice the host's death.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	timeout := unix.NsecToTimeval(int64(watchdogInterval))
	if err = errors.Join(err, pipeErr, unix.SetsockoptTimeval(p.fromProgram, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout)); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.closeChannels()
		return err
	}
	// A program that has already ended needs no limit.
	_ = unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryLimit, Max: memoryLimit}, nil)
	return nil
}

// openProgress makes a file in memory and maps it, so that reading it after each turn takes no system call.
func (p *Process) openProgress() (*os.File, error) {
	fd, err := unix.MemfdCreate("progress", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "progress")
	p.progress, err = syscall.Mmap(fd, 0, progressSize, syscall.PROT_READ, syscall.MAP_SHARED)
	return file, errors.Join(err, file.Truncate(progressSize))
}
