package lockstep

import (
	"fmt"
	"strings"
)

// edit changes one file of the standard library. It replaces old, or else makes
// first the first statement of the function whose header begins with function.
type edit struct {
	file            string
	old, new        string
	function, first string
}

func swap(file, old, replacement string) edit { return edit{file: file, old: old, new: replacement} }

func prepend(file, function, statement string) edit {
	return edit{file: file, function: function, first: statement}
}

// divert makes a function return at once. The condition keeps the rest of it from being unreachable.
func divert(file, function, results string) edit {
	return prepend(file, function, "if true { return "+results+" }")
}

// added maps each file that the library gains to its source in guest/.
var added = map[string]string{
	"runtime/lockstep.go":       "runtime",
	"syscall/lockstep.go":       "syscall",
	"syscall/lockstep_paths.go": "paths",
	"os/signal/lockstep.go":     "signal",
	"net/lockstep.go":           "bridge",
	"net/lockstep_conn.go":      "conn",

	"internal/coverage/cfile/lockstep.go": "coverage",
}

var edits = []edit{
	// One goroutine runs at a time, until it blocks. When none can, the bridge does.
	swap("runtime/proc.go", `haveSysmon = GOARCH != "wasm"`, "haveSysmon = false"),
	prepend("runtime/lock_futex.go", "func beforeIdle(", "if gp := lockstepIdle.ptr(); gp != nil { lockstepIdle = 0; return gp, false }"),
	divert("runtime/debug.go", "func GOMAXPROCS(", "1"),
	divert("runtime/debug.go", "func SetDefaultGOMAXPROCS(", ""),
	divert("runtime/debug.go", "func NumCPU(", "1"),
	prepend("runtime/mgc.go", "func (t gcTrigger) test(", "if t.kind != gcTriggerCycle { return false }"),
	divert("runtime/mgcscavenge.go", "func (s *scavengerState) wake(", ""),

	// Huge pages save most of a young process's page faults.
	swap("runtime/mem_linux.go", "if debug.disablethp != 0 {", "if sysHugePageOS(v, n); debug.disablethp != 0 {"),

	// A panic shows even if nothing logs it.
	prepend("runtime/mprof.go", "func Stack(", "lockstepTraced(sys.GetCallerPC())"),

	// Its coverage goes to the host, even if it is killed.
	prepend("internal/coverage/cfile/hooks.go", "func InitHook(", "if true { lockstepHook(); return }"),

	// Time and chance are the host's.
	divert("runtime/time_fake.go", "func time_now(", "lockstepNow()"),
	divert("runtime/time_fake.go", "func write(", "write1(fd, p, n)"),
	swap("syscall/time_fake.go", "const faketime = true", "const faketime = false"),
	swap("runtime/rand.go", "globalRand.state.Init(*seed)", "lockstepBegin(seed); globalRand.state.Init(*seed)"),
	prepend("runtime/rand.go", "func rand(", "if gp := getg(); gp == gp.m.curg { return lockstepMapRand() }"),
	swap("runtime/select.go", "cheaprandn(uint32(norder + 1))", "uint32(lockstepNext(&lockstepSelects) % uint64(norder+1))"),
	swap("math/rand/rand.go", "runtime_rand runtime.rand", "runtime_rand runtime.lockstepRand"),
	swap("math/rand/v2/rand.go", "runtime_rand runtime.rand", "runtime_rand runtime.lockstepRand"),
	swap("os/tempfile.go", "runtime_rand runtime.rand", "runtime_rand runtime.lockstepRand"),
	swap("internal/syscall/unix/getrandom.go", "vgetrandom(p, uint32(flags))", "0, false"),

	// The process sees a container.
	swap("syscall/syscall_linux.go", "linux.Syscall6(trap, a1, a2, a3, a4, a5, a6)", "lockstepCall(trap, a1, a2, a3, a4, a5, a6); _ = linux.Syscall6"),
	divert("syscall/zsyscall_linux_amd64.go", "func Getpid(", "1"),
	divert("os/sys_linux.go", "func hostname(", "syscall.LockstepHostname, nil"),
	divert("os/executable_procfs.go", "func executable(", "Args[0], nil"),
	prepend("os/exec/exec.go", "func (c *Cmd) Start(",
		`if tell := syscall.LockstepUnmodelled; tell != nil { tell("starts the program " + c.Path); return &Error{c.Path, ErrNotFound} }`),
	swap("os/signal/signal_unix.go", "watchSignalLoop = loop", "lockstepListen()"),
	swap("os/signal/signal.go", "\tsignalWaitUntilIdle()\n", "\n"),
	divert("os/signal/signal_unix.go", "func enableSignal(", ""),
	divert("os/signal/signal_unix.go", "func disableSignal(", ""),

	// Its network is the host's.
	divert("net/sock_posix.go", "func socket(", "lockstepSocket(ctx, net, laddr, raddr, ctrlCtxFn)"),
	divert("net/lookup.go", "func (r *Resolver) lookupIPAddr(", "lockstepResolveIP(ctx, host)"),
	divert("net/lookup_unix.go", "func (r *Resolver) lookupHost(", "lockstepResolveHost(ctx, host)"),
	swap("net/fd_posix.go", "pfd poll.FD", "pfd poll.FD; lockstep *lockstepConn"),
	divert("net/fd_posix.go", "func (fd *netFD) Read(", "fd.lockstep.read(p)"),
	divert("net/fd_posix.go", "func (fd *netFD) Write(", "fd.lockstep.write(p)"),
	divert("net/fd_posix.go", "func (fd *netFD) Close(", "fd.lockstep.close()"),
	divert("net/fd_posix.go", "func (fd *netFD) shutdown(", "fd.lockstep.shutdown(how)"),
	divert("net/fd_posix.go", "func (fd *netFD) SetDeadline(", "fd.lockstep.setDeadline(t)"),
	divert("net/fd_posix.go", "func (fd *netFD) SetReadDeadline(", "fd.lockstep.setDeadline(t)"),
	divert("net/fd_posix.go", "func (fd *netFD) SetWriteDeadline(", "nil"),
	divert("net/fd_unix.go", "func (fd *netFD) accept(", "fd.lockstep.accept()"),
	divert("net/writev_unix.go", "func (fd *netFD) writeBuffers(", "fd.lockstep.writeAll(v)"),
	divert("net/rawconn.go", "func (c *rawConn) Control(", "c.fd.lockstep.control(f)"),
	divert("net/rawconn.go", "func (c *rawConn) Read(", "c.fd.lockstep.rawRead(f)"),
}

// apply keeps every line where it is, so that stack traces match the installed source.
func (e edit) apply(source string) (string, error) {
	old, replacement := e.old, e.new
	if e.function != "" {
		_, rest, _ := strings.Cut(source, "\n"+e.function)
		header, _, _ := strings.Cut(rest, "\n")
		parameters, _, _ := strings.Cut(header, " {")
		old = "\n" + e.function + parameters + " {"
		replacement = old + " " + e.first + ";"
	}
	if n := strings.Count(source, old); n != 1 {
		return "", fmt.Errorf("%s has %q %d times, and should have it once", e.file, strings.TrimSpace(old), n)
	}
	return strings.Replace(source, old, replacement, 1), nil
}
