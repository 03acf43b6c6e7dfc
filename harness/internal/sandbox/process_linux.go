package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// user is the one that distroless images have. It is not root, so the program starts with no capabilities.
	user = 65532
	// replyTimeout is generous because the machine may be busy.
	replyTimeout = time.Minute
)

// Process is a running program. Its owner must call Route, read Output to its end and close it, and call Kill.
type Process struct {
	// Output has its standard output and error.
	Output io.ReadCloser
	// DNS gets the queries that it sends over UDP. Kill closes it.
	DNS net.PacketConn

	first  *exec.Cmd
	exited chan struct{}
	// program is a pidfd, and connects is where the kernel reports its calls to connect.
	program, connects *os.File

	// The first process ends when control is closed, so it cannot outlive this one. The lock pairs requests with answers.
	mu      sync.Mutex
	control *net.UnixConn
}

// Start returns once the program has been started.
func Start(cfg *Config) (*Process, error) {
	p := &Process{exited: make(chan struct{})}
	if err := p.spawn(cfg); err != nil {
		return nil, fmt.Errorf("making its namespaces: %w", advise(err))
	}
	files, err := p.receive()
	if err == nil {
		p.program, p.connects = files[0], files[1]
		p.DNS, err = net.FilePacketConn(files[2])
		_ = files[2].Close()
	}
	if err != nil {
		p.Kill()
		_ = p.Output.Close()
		return nil, fmt.Errorf("setting up its namespaces: %w", err)
	}
	return p, nil
}

// advise adds a remedy to an error that is caused by the machine's restrictions.
func advise(err error) error {
	if errors.Is(err, os.ErrPermission) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOSYS) {
		return fmt.Errorf("%w. Running a binary on envtest needs Linux 5.12 or later, and user namespaces that are open to this user. "+
			"Ubuntu closes them with the sysctl kernel.apparmor_restrict_unprivileged_userns, others with user.max_user_namespaces, "+
			"and most containers do too. The simulator needs none", err)
	}
	return err
}

func (p *Process) spawn(cfg *Config) error {
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(cfg); err != nil {
		return err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "control"), os.NewFile(uintptr(ends[1]), "control")
	defer closeAll(ours, theirs)
	control, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	output, writer, err := os.Pipe()
	if err != nil {
		return errors.Join(err, control.Close())
	}
	defer closeAll(writer)
	p.control, p.Output = control.(*net.UnixConn), output
	p.first = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{initName}, Env: []string{},
		Stdin: &input, Stdout: writer, Stderr: writer, ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{
			// Ctrl-C is for this process alone.
			Setsid:      true,
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getegid(), Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE},
		},
	}
	if err := p.first.Start(); err != nil {
		closeAll(control, output)
		return err
	}
	go func() {
		_ = p.first.Wait()
		close(p.exited)
	}()
	return nil
}

func closeAll(all ...io.Closer) {
	for _, c := range all {
		_ = c.Close()
	}
}

// receive reads an answer of the first process: descriptors, or else the text of an error.
func (p *Process) receive() (files []*os.File, err error) {
	text, rights := make([]byte, 4096), make([]byte, unix.CmsgSpace(3*4))
	_ = p.control.SetReadDeadline(time.Now().Add(replyTimeout))
	n, rightsSize, _, _, err := p.control.ReadMsgUnix(text, rights)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:rightsSize])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(err, errors.New(string(text[:n])))
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "sandbox"))
	}
	return files, err
}

// socket returns a new TCP socket of the program's network, which only a process inside can make.
func (p *Process) socket() (*os.File, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.control.Write([]byte{0}); err != nil {
		return nil, err
	}
	files, err := p.receive()
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Dial connects to a port at the program's own address, or on its loopback.
func (p *Process) Dial(to netip.AddrPort) (net.Conn, error) {
	socket, err := p.socket()
	if err != nil {
		return nil, err
	}
	defer closeAll(socket)
	err = use(socket, func(fd int) error {
		return connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	})
	if err != nil {
		return nil, fmt.Errorf("dial tcp %s: %w", to, err)
	}
	return net.FileConn(socket)
}

// connect waits for the handshake. Over loopback that is at once, unless the listener's queue is full.
func connect(fd int, to unix.Sockaddr) error {
	const limit = 1000 // milliseconds
	err := unix.Connect(fd, to)
	for errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EINTR) {
		var ready int
		if ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, limit); err == nil && ready == 0 {
			return unix.ETIMEDOUT
		}
	}
	if err != nil {
		return err
	}
	failure, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if failure != 0 {
		return unix.Errno(failure)
	}
	return err
}

// use calls f with a file's descriptor, unless the file is closed.
func use(file *os.File, f func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = f(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

// Wait returns the program's exit status. For a signal, that is 128 plus the signal's number.
func (p *Process) Wait() int {
	<-p.exited
	return statusOf(p.first.ProcessState.Sys().(syscall.WaitStatus))
}

func statusOf(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Terminate sends SIGTERM.
func (p *Process) Terminate() { p.signal(unix.SIGTERM) }

// Pause stops or continues the program.
func (p *Process) Pause(paused bool) {
	if paused {
		p.signal(unix.SIGSTOP)
	} else {
		p.signal(unix.SIGCONT)
	}
}

// signal can fail only for a program that has ended.
func (p *Process) signal(signal unix.Signal) {
	_ = use(p.program, func(fd int) error { return unix.PidfdSendSignal(fd, signal, nil, 0) })
}

// Kill returns once every process in the namespaces has gone. It may be called again, and after an exit.
func (p *Process) Kill() {
	_ = p.first.Process.Kill()
	<-p.exited
	if closeAll(p.control, p.program); p.DNS != nil {
		closeAll(p.DNS)
	}
}
