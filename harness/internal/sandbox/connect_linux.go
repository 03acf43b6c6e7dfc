package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// No listener can take every address and still leave the program its own ports. So the kernel holds each call to connect, and the
// parent completes it. This only gives connections a way in. The network namespace keeps them from getting out.

// reportConnects applies to the calling thread and its children, and returns the descriptor on which they are reported.
func reportConnects() (int, error) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // The call's number.
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_CONNECT, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// heldCall and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	heldCall struct {
		id     uint64
		thread uint32
		_      [5]uint32
		args   [6]uint64
	}
	verdict struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

func ioctl[T heldCall | verdict](fd int, request uintptr, arg *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg))); errno != 0 {
		return errno
	}
	return nil
}

// Route passes the program's connections to a router, one at a time, until the program has ended.
func (p *Process) Route(router Router) error {
	defer closeAll(p.connects)
	return use(p.connects, func(fd int) error {
		for {
			events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			_, err := unix.Poll(events, -1)
			if err == nil && events[0].Revents&unix.POLLHUP != 0 {
				return nil
			}
			var call heldCall
			if err == nil {
				err = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &call)
			}
			if err == nil {
				v, failure := p.decide(&call, router)
				v.id = call.id
				if err = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, &v); err == nil {
					err = failure
				}
			}
			// A call is withdrawn when its thread dies, or gets a signal after which it calls again.
			if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) && !p.isEnding() {
				return fmt.Errorf("serving its connections: %w", err)
			}
		}
	})
}

// isEnding reports whether the program is exiting, which explains a failure in the middle of a call.
func (p *Process) isEnding() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(5 * time.Second):
		return false
	}
}

func (p *Process) decide(call *heldCall, router Router) (verdict, error) {
	proceed, refuse := verdict{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}, verdict{errno: -int32(unix.ECONNREFUSED)}
	to, err := call.destination()
	if err != nil || !to.IsValid() {
		return proceed, err
	}
	socket, err := call.socket()
	if err != nil {
		return refuse, err
	}
	defer func() { _ = unix.Close(socket) }()
	if kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_STREAM {
		return proceed, nil
	}
	if _, err := unix.Getpeername(socket); err == nil {
		// This repeats a call that was withdrawn while it was being served.
		return verdict{}, nil
	}
	serve := router(to)
	if serve == nil {
		return refuse, nil
	}
	conn, err := p.join(socket)
	if err != nil {
		return refuse, err
	}
	go serve(conn)
	return verdict{}, nil
}

// destination is the zero value for an address that is not IPv4.
func (c *heldCall) destination() (netip.AddrPort, error) {
	var raw [8]byte
	if c.args[2] < uint64(len(raw)) {
		return netip.AddrPort{}, nil
	}
	local := unix.Iovec{Base: &raw[0]}
	local.SetLen(len(raw))
	_, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(c.args[1]), Len: len(raw)}}, 0)
	if err != nil || binary.NativeEndian.Uint16(raw[:]) != unix.AF_INET {
		return netip.AddrPort{}, os.NewSyscallError("process_vm_readv", err)
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:])), nil
}

var threadGroup = regexp.MustCompile(`(?m)^Tgid:\s*(\d+)`)

// socket duplicates the calling program's socket into this process.
func (c *heldCall) socket() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.thread))
	found := threadGroup.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(unix.ESRCH, err)
	}
	pid, _ := strconv.Atoi(string(found[1]))
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, os.NewSyscallError("pidfd_open", err)
	}
	defer func() { _ = unix.Close(process) }()
	socket, err := unix.PidfdGetfd(process, int(c.args[0]), 0)
	return socket, os.NewSyscallError("pidfd_getfd", err)
}

// join connects one of the program's sockets over its own loopback, and returns the other end.
func (p *Process) join(theirs int) (net.Conn, error) {
	socket, err := p.socket()
	if err != nil {
		return nil, err
	}
	defer closeAll(socket)
	err = use(socket, func(fd int) error {
		if err := errors.Join(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(fd, 1)); err != nil {
			return err
		}
		address, err := unix.Getsockname(fd)
		if err != nil {
			return err
		}
		return connect(theirs, address)
	})
	if err != nil {
		return nil, err
	}
	listener, err := net.FileListener(socket)
	if err != nil {
		return nil, err
	}
	defer closeAll(listener)
	return listener.Accept()
}
