package engine

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Watch lets a person follow a scenario's run. It does not see the clean runs or the confirming replay. It needs a
// trace, and does not change the run. Everything passed to it is redacted.
type Watch struct {
	// Line, if set, gets the operator's log and what it prints, and the steps and faults, as they happen.
	Line func(string)
	// Printed, if set, returns what the operator's code has printed since the last call.
	Printed func() []byte
	// Until, if set, stops the run that long after time zero, with no verdict. No other run is then made.
	Until *time.Duration
	// Keep, if set, gets the cluster as it was when the run ended.
	Keep func(*sim.Snapshot)
}

var errStopped = errors.New("the run was stopped")

// printPoll is how often printed output is collected while nothing else happens, and so the largest error in its timestamps.
const printPoll = 100 * time.Millisecond

// watcher implements a Watch for one attempt.
type watcher struct {
	*Watch
	// writing is set while Line has not returned, as when a pager waits for a key.
	writing atomic.Bool

	// mu guards the rest, since the operator's goroutines log too.
	mu        sync.Mutex
	redactor  *record.Redactor
	zero, now time.Time
	partial   []byte
	lines     []sim.SnapshotLine
	// step is held back until it is known not to be a fault. A fault has its own line, so the step would be shown twice.
	step   *kube.Step
	closed bool
}

func newWatcher(req *Request) *watcher {
	if req.Watch.Printed != nil {
		// This discards what earlier runs printed.
		req.Watch.Printed()
	}
	return &watcher{Watch: req.Watch, redactor: record.NewRedactor(req.Private)}
}

// at advances the time and shows what has been printed so far, before it calls show. That keeps the output in order.
func (f *watcher) at(now time.Time, show func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	if now.After(f.now) {
		f.now = now
	}
	if f.Printed != nil {
		f.partial = append(f.partial, f.Printed()...)
		end := bytes.LastIndexByte(f.partial, '\n') + 1
		f.print(string(f.partial[:end]))
		f.partial = f.partial[end:]
	}
	if show != nil {
		show()
	}
}

func (f *watcher) print(text string) {
	// The text is redacted before it is split, since a value may span lines.
	for line := range strings.Lines(f.redactor.Text(text)) {
		line = strings.TrimRight(line, "\r\n")
		f.keep(sim.SnapshotLine{Text: line})
		f.show("print", line)
	}
}

func (f *watcher) keep(line sim.SnapshotLine) {
	if line.At = f.now; f.Keep != nil {
		f.lines = append(f.lines, line)
	}
}

func (f *watcher) show(tag, text string) {
	if f.Line == nil {
		return
	}
	if step := f.step; step != nil {
		f.step = nil
		f.write(step.At, "step", step.Detail)
	}
	if tag != "" {
		f.write(f.now, tag, text)
	}
}

func (f *watcher) write(at time.Time, tag, text string) {
	seconds := -1.0
	if !f.zero.IsZero() {
		seconds = at.Sub(f.zero).Round(time.Microsecond).Seconds()
	}
	f.writing.Store(true)
	defer f.writing.Store(false)
	f.Line(explain.Line(seconds, tag, f.redactor.Text(text)))
}

func (f *watcher) logged(l *kube.Log) {
	f.at(l.At, func() {
		// Fields are redacted one by one, as some values are hidden only where they fill one.
		line := trace.Log{IsError: l.IsError, Message: f.redactor.Text(l.Message)}
		for _, field := range l.Fields {
			line.Fields = append(line.Fields, f.redactor.Text(field))
		}
		tag, text := explain.LogWords(l.Process, &line)
		if s := l.Source; s != nil {
			f.keep(sim.SnapshotLine{Pod: s.Pod, Container: s.Container, Restarts: s.Restarts, Text: s.Text})
		} else {
			f.keep(sim.SnapshotLine{Text: text})
		}
		if l.Reconcile != 0 {
			text = fmt.Sprintf("#%d %s", l.Reconcile, text)
		}
		f.show(tag, text)
	})
}

func (f *watcher) observe(event kube.Event) {
	f.mu.Lock()
	f.redactor.Observe(event)
	f.mu.Unlock()
	f.at(event.When().At, func() {
		switch e := event.(type) {
		case *kube.TimeZero:
			f.zero = e.At
		case *kube.Step:
			f.show("", "")
			f.step = e
		case *kube.Fault:
			if f.step != nil && f.step.ID == e.ID {
				f.step = nil
			}
			f.show(map[kube.FaultPhase]string{kube.FaultBegan: "fault", kube.FaultHealed: "healed"}[e.Phase], e.Detail)
		case *kube.ProcessState:
			f.show("replica", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", e.Process, e.Phase, e.Detail), ": "))
		case *kube.ControllerState:
			f.show("process", map[bool]string{true: "the operator is up", false: "the operator is down"}[e.Up])
		}
	})
}

// close shows the remaining output. Output from goroutines that outlive the run is dropped.
func (f *watcher) close() {
	f.at(time.Time{}, func() {
		f.print(string(f.partial))
		f.show("", "")
		f.closed = true
	})
}
