package lockstep

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	watchdogInterval = 250 * time.Millisecond
	// tick is the unit of processor time in /proc.
	tick = 10 * time.Millisecond
)

// watchdog follows one long turn. Nothing preempts a goroutine, so a goroutine that never blocks would stall the
// simulation for ever. The watchdog measures processor time, which a busy machine does not inflate.
type watchdog struct {
	looked      bool
	ranAhead    int
	first, last time.Duration
	asleep      time.Duration
}

func (w *watchdog) check(p *Process) error {
	if p.cfg.Waiting != nil {
		p.cfg.Waiting()
	}
	used, state := usage(p.cmd.Process.Pid)
	if _, ranAhead := p.readProgress(); !w.looked || ranAhead != w.ranAhead {
		w.looked, w.ranAhead, w.first = true, ranAhead, used
	}
	if w.asleep += watchdogInterval; used != w.last || state != "S" {
		w.asleep, w.last = 0, used
	}
	switch {
	case used-w.first > p.cfg.TurnLimit:
		return &LimitError{Spins: true, Reason: fmt.Sprintf("a goroutine of %s spins: it has run for %s without waiting for anything, and simulated time passes only when all wait%s",
			p.cfg.Args[0], p.cfg.TurnLimit, busyAt(p.quit()))}
	case w.asleep > p.cfg.TurnLimit:
		return limit("a goroutine of %s waits in a system call, where simulated time cannot pass%s", p.cfg.Args[0], busyAt(p.quit()))
	}
	return nil
}

func usage(pid int) (used time.Duration, state string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 13 {
		return 0, "S"
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick, fields[0]
}

// quit ends the process with a dump of its goroutines. The signal goes to the
// thread that runs them, since no other thread can read its stack.
func (p *Process) quit() []byte {
	_ = syscall.Kill(busyThread(p.cmd.Process.Pid), syscall.SIGQUIT)
	// The socket closes when it has finished, and each read waits for watchdogInterval at most.
	for range 40 {
		if n, _ := syscall.Read(p.fromProgram, p.buffer); n == 0 {
			break
		}
	}
	_ = p.cmd.Process.Kill()
	return p.reap()
}

func busyThread(pid int) int {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", pid, id)); strings.Contains(string(stat), ") R ") {
			return id
		}
	}
	return pid
}

var (
	outOfMemory = regexp.MustCompile(`(?m)^fatal error: (runtime: )?(out of memory|cannot allocate memory)`)
	busy        = regexp.MustCompile(`(?m)^goroutine [1-9].*\[(?:running|runnable|syscall).*\n((?:.+\n)+)`)
	call        = regexp.MustCompile(`(?m)^(\S+)\(.*\n\t(\S+)`)
	library     = regexp.MustCompile(`^(runtime|syscall|internal/|sync|time\.|golang\.org/x/sys/|net\.lockstep)`)
)

// busyAt names the innermost function of the program's own code that a dump shows running.
func busyAt(dump []byte) string {
	for _, stack := range busy.FindAllSubmatch(dump, -1) {
		for _, frame := range call.FindAllSubmatch(stack[1], -1) {
			if !library.Match(frame[1]) {
				return fmt.Sprintf(". It is in %s (%s)", frame[1], frame[2])
			}
		}
	}
	return ""
}
