package lockstep

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// Config describes a process.
type Config struct {
	// Binary is from Build. Args begins with the name that the program knows itself by.
	Binary    string
	Args, Env []string
	// Root is the folder that it sees as /, and Dir its working directory there.
	Root, Dir string
	// Writable says of folders under its root whether it may write there. The innermost counts; the default is that it may.
	Writable map[string]bool
	Hostname string
	Seed     uint64
	// Now is when it starts, and Skew how far its wall clock is ahead.
	Now  time.Time
	Skew time.Duration
	// TurnLimit is how much processor time the program may take while its clock stands still. Zero means 20 s.
	TurnLimit time.Duration
	// Waiting, if set, is called now and then during a long turn.
	Waiting func()
	// Coverage, if set, is a folder that gets Go's coverage data of the program's own module, unless it crashes.
	Coverage string
}

// Turn is what a program did until all its goroutines were blocked, or it exited.
type Turn struct {
	Frames []Frame
	// Output is what it wrote to its standard output and error.
	Output []byte
	// Next is the time of its next timer, or zero.
	Next   time.Time
	Exited bool
	Status int
}

// Process is a program between two turns. It is not safe for concurrent use.
type Process struct {
	cfg Config
	cmd *exec.Cmd
	// These are the host's ends of the channels between the two. See frame.go.
	fromProgram, toProgram int
	// progress maps the file that the program writes when it runs ahead.
	progress []byte

	log     *os.File
	logFD   int
	logRead int64
	buffer  []byte
	// garbage estimates the garbage made since the last collection. The real
	// figure cannot be used, since it varies from run to run.
	garbage int
	// now is the program's time. turns counts its turns, and ranAhead the times that it has advanced its own clock.
	now             time.Time
	turns, ranAhead int
	// waits is set if the program finished its last turn.
	waits, ended bool
	coverage     coverage
}

const (
	// A collection is due after about 50 MB of garbage. A byte that the program receives causes more than one that it sends.
	garbagePerWake, garbagePerByteIn, garbagePerByteOut, collectAfter = 1000, 5, 1, 6_000_000

	memoryLimit = 4 << 30
)

// Start runs a program's first turn. An error is a *LimitError if the program is the cause.
func Start(cfg Config) (*Process, *Turn, error) {
	cfg.TurnLimit = cmp.Or(cfg.TurnLimit, 20*time.Second)
	log, err := openLog(cfg.Root)
	if err != nil {
		return nil, nil, err
	}
	coverage, err := openCoverage(cfg.Coverage)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	p := &Process{cfg: cfg, now: cfg.Now, coverage: coverage, log: log, logFD: int(log.Fd()), buffer: make([]byte, 1<<16)}
	p.cmd = &exec.Cmd{Path: cfg.Binary, Args: cfg.Args, Env: cfg.environment(), Dir: cfg.Root, Stdout: log, Stderr: log}
	if err := p.spawn(); err != nil {
		coverage.save(cfg.Binary, 0)
		return nil, nil, errors.Join(fmt.Errorf("starting %s: %w", cfg.Args[0], err), log.Close())
	}
	turn, err := p.receive()
	return p, turn, err
}

// openLog makes a file with no name, beside the root.
func openLog(root string) (*os.File, error) {
	name := root + ".log"
	log, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return log, os.Remove(name)
}

func (c *Config) environment() []string {
	folder := func(name string) string { return strings.TrimPrefix(path.Join("/", name, "_"), "/") }
	var access strings.Builder
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.Writable))) {
		access.WriteString(map[bool]string{true: "+", false: "-"}[c.Writable[name]] + strings.TrimSuffix(folder(name), "_") + ":")
	}
	debug := "asyncpreemptoff=1"
	for _, v := range c.Env {
		if own, found := strings.CutPrefix(v, "GODEBUG="); found {
			debug = own + "," + debug
		}
	}
	// Of a variable that is set twice, the last value counts.
	return append(slices.Clone(c.Env), "GOMAXPROCS=1", "GODEBUG="+debug,
		fmt.Sprint("LOCKSTEP_SEED=", c.Seed), fmt.Sprint("LOCKSTEP_TIME=", c.Now.UnixNano()), fmt.Sprint("LOCKSTEP_SKEW=", uint64(c.Skew)),
		"LOCKSTEP_HOSTNAME="+c.Hostname, "LOCKSTEP_DIR="+strings.TrimSuffix(folder(c.Dir), "_"), "LOCKSTEP_ACCESS="+access.String())
}

// Now is the program's time when its last turn ended, even if that was by an exit or an error.
func (p *Process) Now() time.Time { return p.now }

// Wakes counts the times that the program has been woken, by the host or by its own timers.
func (p *Process) Wakes() int { return p.turns + p.ranAhead }

// Resume runs one turn. It must not be called again after an exit or an error.
//
// The host promises to have nothing more for the program before until. So the program runs ahead through its timers
// that are earlier, for as long as it has nothing to report. All that the Turn reports happened at the new Now.
func (p *Process) Resume(now, until time.Time, skew time.Duration, frames []Frame) (*Turn, error) {
	p.now, p.turns, p.waits = now, p.turns+1, false
	b := p.buffer[:downHeader]
	for _, f := range frames {
		b = f.appendTo(b)
	}
	if p.garbage += garbagePerWake + garbagePerByteIn*(len(b)-downHeader); p.garbage > collectAfter {
		b, p.garbage = Frame{Kind: collect}.appendTo(b), 0
	}
	// The program stops short of the next collection, which therefore comes at the same moment whether or not it runs ahead.
	mostAhead := p.ranAhead + (collectAfter-p.garbage)/garbagePerWake
	for i, n := range []int64{now.UnixNano(), int64(skew), until.UnixNano(), int64(mostAhead)} {
		binary.LittleEndian.PutUint64(b[4+8*i:], uint64(n))
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)))
	for len(b) > 0 {
		n, err := transfer(syscall.SYS_WRITE, p.toProgram, b)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			// The program has died, and receive reports how.
			break
		}
		b = b[max(n, 0):]
	}
	return p.receive()
}

// readProgress returns the time to which the program last ran ahead, and how often it has run ahead.
func (p *Process) readProgress() (now time.Time, ranAhead int) {
	return time.Unix(0, int64(binary.LittleEndian.Uint64(p.progress))), int(binary.LittleEndian.Uint64(p.progress[8:]))
}

// catchUp accounts for running ahead, once the program has stopped.
func (p *Process) catchUp() {
	if now, ranAhead := p.readProgress(); ranAhead > p.ranAhead {
		p.now, p.ranAhead, p.garbage = now, ranAhead, p.garbage+garbagePerWake*(ranAhead-p.ranAhead)
	}
}

func (p *Process) receive() (*Turn, error) {
	var watch watchdog
	got, size := 0, upHeader
	for got < size {
		n, err := transfer(syscall.SYS_READ, p.fromProgram, p.buffer[got:])
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case errors.Is(err, syscall.EAGAIN):
			if err := watch.check(p); err != nil {
				return nil, err
			}
			continue
		case n <= 0:
			return p.exit()
		}
		if got += n; got >= upHeader {
			size = int(binary.LittleEndian.Uint32(p.buffer))
			p.buffer = append(p.buffer, make([]byte, max(size-len(p.buffer), 0))...)
		}
	}
	p.catchUp()
	p.garbage, p.waits = p.garbage+garbagePerByteOut*(size-upHeader), true
	turn := &Turn{Frames: parseFrames(slices.Clone(p.buffer[upHeader:size]))}
	if next := int64(binary.LittleEndian.Uint64(p.buffer[4:])); next != 0 {
		turn.Next = time.Unix(0, next)
	}
	if last := len(turn.Frames) - 1; last >= 0 && turn.Frames[last].Kind == logged {
		turn.Frames, turn.Output = turn.Frames[:last], p.readLog()
	}
	return turn, nil
}

func (p *Process) readLog() []byte {
	const keptBelow = 1 << 20
	var output []byte
	for n := len(p.buffer); n == len(p.buffer); {
		n, _ = syscall.Pread(p.logFD, p.buffer, p.logRead+int64(len(output)))
		output = append(output, p.buffer[:max(n, 0)]...)
	}
	if p.logRead += int64(len(output)); p.logRead > keptBelow && p.log.Truncate(0) == nil {
		p.logRead = 0
	}
	return output
}

func (p *Process) exit() (*Turn, error) {
	turn := &Turn{Exited: true, Output: p.reap()}
	switch turn.Status = p.cmd.ProcessState.ExitCode(); {
	case turn.Status < 0:
		return nil, fmt.Errorf("%s was ended from outside the simulation (%s)", p.cfg.Args[0], p.cmd.ProcessState)
	case turn.Status == 2 && outOfMemory.Match(turn.Output):
		return nil, limit("%s took more than %d GiB of memory. Its garbage is collected only when all its goroutines wait: one may be spinning%s",
			p.cfg.Args[0], memoryLimit>>30, busyAt(turn.Output))
	}
	return turn, nil
}

// reap waits for a process that is ending, and returns its last output.
func (p *Process) reap() []byte {
	_ = p.cmd.Wait() // Its state says how it ended.
	output := p.readLog()
	p.ended = true
	p.catchUp()
	p.closeChannels()
	_ = p.log.Close()
	p.coverage.save(p.cfg.Binary, p.cmd.Process.Pid)
	return output
}

func (p *Process) closeChannels() {
	_, _, _ = syscall.Close(p.fromProgram), syscall.Close(p.toProgram), syscall.Munmap(p.progress)
}

// Kill ends the process at once, if it has not ended.
func (p *Process) Kill() {
	if p.waits && !p.ended && p.cfg.Coverage != "" {
		// Signal 0 makes the program write its coverage and exit. If that fails, it is killed anyway.
		_, _ = p.Resume(p.now, p.now, 0, []Frame{Signal(0)})
	}
	if !p.ended {
		_ = p.cmd.Process.Kill()
		p.reap()
	}
}

// transfer reads or writes a channel. It first tries without telling Go's scheduler, which would otherwise wake another
// thread at every turn. If that takes long, the runtime interrupts the call, and it is repeated in the usual way.
func transfer(trap uintptr, fd int, b []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(trap, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	if errno == syscall.EINTR {
		n, _, errno = syscall.Syscall(trap, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	}
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
