package invariant

import (
	"fmt"
	"strconv"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/history"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchOrder is Linearizable: the operations on each key can be put in an order
// that agrees with the values read and with real time.
func (w *stores) watchOrder(run Run) {
	var doubt string
	run.OnEvent(func(event kube.Event) {
		if op, ok := event.(*kube.Operation); ok && !op.Write && op.Outcome == kube.Succeeded {
			run.Tested()
		}
	})
	w.atEnd(run, func(name string, h *history.History) {
		found, undecided := h.Unordered()
		if len(undecided) > 0 {
			doubt = fmt.Sprintf("too many operations on the key %s of %s overlap for their order to be searched; give each write a value of its own", quoted(&undecided[0]), name)
		}
		if len(found) == 0 {
			return
		}
		f := plugin.Finding{
			Message: fmt.Sprintf("%s, which no order of the operations on %s explains.", describeRead(found[0].Read), name),
			Cause:   "a read fits no order", Details: []string{fmt.Sprintf("Keys with such a read: %d.", len(found))},
		}
		if write := found[0].Write; write != nil {
			f.Details = append(f.Details, fmt.Sprintf("A write of %s had been acknowledged %s before the read began.", quoted(write.Value), before(write, found[0].Read)))
		}
		run.FailAt(found[0].Read.At, f)
	})
	run.InconclusiveIf(func() string { return doubt })
}

// watchWrites is WritesKept: no acknowledged write is gone for good.
func (w *stores) watchWrites(run Run) {
	w.atEnd(run, func(name string, h *history.History) {
		lost, checked := h.Lost()
		if checked > 0 {
			run.Tested()
		}
		if len(lost) == 0 {
			return
		}
		first := lost[0]
		run.FailAt(first.Read.At, plugin.Finding{
			Message: fmt.Sprintf("%s, although %s had acknowledged a write of %s %s before. No later read found it.",
				describeRead(first.Read), name, quoted(first.Write.Value), before(first.Write, first.Read)),
			Cause: "an acknowledged write is lost", Details: []string{fmt.Sprintf("Keys that lost a write: %d of the %d that were read back.", len(lost), checked)},
		})
	})
}

func (w *stores) atEnd(run Run, check func(name string, h *history.History)) {
	run.AtEnd(func() {
		for _, s := range w.all {
			check(s.q.name, &s.history)
		}
	})
}

func describeRead(read history.Op) string {
	text := fmt.Sprintf("Client %s read %s at the key %s", read.Client.Pod, quoted(read.Value), quoted(&read.Key))
	if read.Server != "" {
		text += " from " + read.Server
	}
	return text
}

func before(write *history.Op, read history.Op) time.Duration {
	return read.Began.Sub(write.At).Round(time.Millisecond)
}

// quoted gives only the length of a long text, since part of a secret would not be recognised and hidden.
func quoted(text *string) string {
	const longest = 200
	switch {
	case text == nil:
		return "nothing"
	case len(*text) > longest:
		return "(" + strconv.Itoa(len(*text)) + " bytes)"
	}
	return `"` + *text + `"`
}
