package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// initName is the name under which this program is started again, as the first process of the namespaces.
	initName  = "quorate-sandbox"
	controlFD = 3
)

// Initialisers run on one thread, which matters since capabilities and filters belong to threads.
func init() {
	if len(os.Args) == 1 && os.Args[0] == initName && os.Getpid() == 1 {
		os.Exit(runAsInit())
	}
}

// runAsInit starts the program and returns its exit status. When the first process ends, the kernel kills the rest.
func runAsInit() int {
	unix.CloseOnExec(controlFD)
	program, handles, err := startProgram()
	if answer(advise(err), handles...); err != nil {
		return 1
	}
	go makeSockets()
	for {
		var status syscall.WaitStatus
		if ended, _ := syscall.Wait4(-1, &status, 0, nil); ended == program {
			return statusOf(status)
		}
	}
}

func answer(err error, fds ...int) {
	if err != nil {
		_, _ = unix.Write(controlFD, []byte(err.Error()))
		return
	}
	_ = unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(fds...), nil, 0)
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// makeSockets answers each request with a socket, until the parent has gone.
func makeSockets() {
	for control := os.NewFile(controlFD, "control"); ; {
		if _, err := control.Read(make([]byte, 1)); err != nil {
			os.Exit(1)
		}
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		answer(err, fd)
	}
}

func startProgram() (pid int, handles []int, err error) {
	var cfg Config
	if err := gob.NewDecoder(os.Stdin).Decode(&cfg); err != nil {
		return 0, nil, err
	}
	if err := enterRoot(&cfg); err != nil {
		return 0, nil, err
	}
	// The kernel refuses a longer name.
	if err := unix.Sethostname([]byte(cfg.Hostname[:min(len(cfg.Hostname), 63)])); err != nil {
		return 0, nil, fmt.Errorf("setting the host name: %w", err)
	}
	dns, err := setUpNetwork(&cfg)
	if err != nil {
		return 0, nil, fmt.Errorf("bringing up the network: %w", err)
	}
	err = errors.Join(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if err != nil {
		return 0, nil, fmt.Errorf("dropping privileges: %w", err)
	}
	connects, err := reportConnects()
	if err != nil {
		return 0, nil, fmt.Errorf("installing a seccomp filter: %w", err)
	}
	var pidfd int
	pid, err = syscall.ForkExec(programPath, cfg.Argv, &syscall.ProcAttr{
		Dir: cfg.Dir, Env: cfg.Environ, Files: []uintptr{0, 1, 2},
		// Container runtimes let any user listen on a low port.
		Sys: &syscall.SysProcAttr{PidFD: &pidfd, AmbientCaps: []uintptr{unix.CAP_NET_BIND_SERVICE}},
	})
	if err != nil {
		return 0, nil, fmt.Errorf("starting %s, which must be a static binary: %w", cfg.Binary, err)
	}
	return pid, []int{pidfd, connects, dns}, nil
}

// setUpNetwork puts two more addresses on the only interface, and returns the nameserver's socket.
func setUpNetwork(cfg *Config) (dns int, err error) {
	if dns, err = unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return 0, err
	}
	set := func(name string, request uint, fill func(*unix.Ifreq)) {
		var change *unix.Ifreq
		if err == nil {
			change, err = unix.NewIfreq(name)
		}
		if err == nil {
			fill(change)
			err = unix.IoctlIfreq(dns, request, change)
		}
	}
	set("lo", unix.SIOCSIFFLAGS, func(r *unix.Ifreq) { r.SetUint16(unix.IFF_UP) })
	for i, address := range []netip.Addr{cfg.Address, cfg.Nameserver} {
		alias := fmt.Sprint("lo:", i)
		set(alias, unix.SIOCSIFADDR, func(r *unix.Ifreq) { _ = r.SetInet4Addr(address.AsSlice()) })
		set(alias, unix.SIOCSIFNETMASK, func(r *unix.Ifreq) { _ = r.SetInet4Addr([]byte{255, 255, 255, 255}) })
	}
	if err != nil {
		return 0, err
	}
	return dns, unix.Bind(dns, &unix.SockaddrInet4{Addr: cfg.Nameserver.As4(), Port: 53})
}
