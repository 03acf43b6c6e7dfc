package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// dump is the state of a bubble's goroutines, read from the runtime's stack dump.
type dump struct {
	inside      []goroutine
	busyOutside bool
}

type goroutine struct {
	state  string
	frames []frame
}

type frame struct{ function, position string }

const bubbleTag = ", synctest bubble "

func currentBubble() int64 {
	var buf [96]byte
	header, _, _ := strings.Cut(string(buf[:runtime.Stack(buf[:], false)]), "\n")
	_, id := parseHeader(header)
	return id
}

// parseHeader reads "goroutine 7 [sync.Mutex.Lock, 2 minutes, synctest bubble 3]:".
func parseHeader(header string) (state string, bubble int64) {
	_, inner, _ := strings.Cut(header, "[")
	state = inner[:max(strings.IndexAny(inner, ",]"), 0)]
	if _, tail, found := strings.Cut(inner, bubbleTag); found {
		_, _ = fmt.Sscanf(tail, "%d", &bubble)
	}
	return state, bubble
}

func takeDump(bubble int64) dump {
	buf := make([]byte, 256<<10)
	for {
		if n := runtime.Stack(buf, true); n < len(buf) {
			buf = buf[:n]
			break
		}
		buf = make([]byte, 4*len(buf))
	}
	var d dump
	// The first goroutine is the caller.
	for _, text := range strings.Split(string(buf), "\n\n")[1:] {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		state, id := parseHeader(lines[0])
		g := goroutine{state: state}
		for i := 1; i+1 < len(lines) && !strings.HasPrefix(lines[i], "created by "); i += 2 {
			position, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
			g.frames = append(g.frames, frame{lines[i][:max(strings.LastIndex(lines[i], "("), 0)], position})
		}
		switch {
		case id == bubble:
			d.inside = append(d.inside, g)
		case g.active() && !g.within("os/signal."):
			d.busyOutside = true
		}
	}
	return d
}

func (g goroutine) active() bool {
	return g.state == "running" || g.state == "runnable" || g.state == "syscall" || strings.HasPrefix(g.state, "GC ")
}

func (g goroutine) durablyBlocked() bool { return strings.HasSuffix(g.state, "(durable)") }

func (g goroutine) waitsForLock() bool {
	return strings.HasPrefix(g.state, "sync.Mutex.") || strings.HasPrefix(g.state, "sync.RWMutex.")
}

func (g goroutine) within(prefix string) bool {
	return slices.ContainsFunc(g.frames, func(f frame) bool { return strings.HasPrefix(f.function, prefix) })
}

const simulator = "github.com/quorate-dev/quorate/sim/internal/"

// operatorFrame returns the innermost frame that belongs to neither the simulator nor a library, and whether there is one.
func (g goroutine) operatorFrame() (frame, bool) {
	libraries := []string{"runtime.", "internal/", "sync.", "sync/", "time.", "net.", "net/", "testing", "context.", simulator, "k8s.io/", "sigs.k8s.io/controller-runtime/"}
	for _, f := range g.frames {
		if !slices.ContainsFunc(libraries, func(p string) bool { return strings.HasPrefix(f.function, p) }) {
			return f, true
		}
	}
	if i := slices.IndexFunc(g.frames, func(f frame) bool { return strings.HasPrefix(f.function, simulator) }); i >= 0 {
		return g.frames[i], false
	}
	if len(g.frames) == 0 {
		return frame{}, false
	}
	return g.frames[0], false
}

func (d dump) stuckOnLock() *LockError {
	i := slices.IndexFunc(d.inside, goroutine.waitsForLock)
	if i < 0 || slices.ContainsFunc(d.inside, func(g goroutine) bool { return !g.durablyBlocked() && !g.waitsForLock() }) {
		return nil
	}
	waiter := d.inside[i]
	at, _ := waiter.operatorFrame()
	err := &LockError{
		Lock:   "the " + waiter.state[:strings.LastIndex(waiter.state, ".")] + " " + at.describe(),
		Holder: "by a goroutine that is blocked",
	}
	for _, g := range d.inside {
		at, own := g.operatorFrame()
		switch {
		case !own || g.waitsForLock():
		case g.within(simulator + "manager.(*process).call"):
			err.Holder = "across the API call " + at.describe()
			return err
		case strings.HasPrefix(g.state, "sleep"):
			err.Holder = "across the sleep " + at.describe()
		}
	}
	return err
}

func (d dump) busy() string {
	for _, g := range d.inside {
		if at, _ := g.operatorFrame(); !g.durablyBlocked() {
			return fmt.Sprintf("a goroutine is in the state %q %s", g.state, at.describe())
		}
	}
	return "its goroutines keep waking each other"
}

func (f frame) describe() string {
	where := fmt.Sprintf("in %s (%s)", f.function[strings.LastIndex(f.function, "/")+1:], f.position)
	if line := f.source(); line != "" {
		return fmt.Sprintf("at `%s` %s", line, where)
	}
	return where
}

// source returns the frame's line of code, which names the lock, if the file can be read. A path from -trimpath begins
// with the module's name, so shorter and shorter suffixes are tried.
func (f frame) source() string {
	colon := strings.LastIndex(f.position, ":")
	if colon < 0 {
		return ""
	}
	number, _ := strconv.Atoi(f.position[colon+1:])
	for path, more := f.position[:colon], true; more; _, path, more = strings.Cut(path, "/") {
		if data, err := os.ReadFile(filepath.FromSlash(path)); err == nil {
			if lines := strings.Split(string(data), "\n"); number >= 1 && number <= len(lines) {
				return strings.TrimSpace(lines[number-1])
			}
		}
	}
	return ""
}
