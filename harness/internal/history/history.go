// Package history checks what the clients of a store saw. It knows only keys, each of which holds a value or none.
package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Op is an operation with its place among the others.
type Op struct {
	// Operation is its latest report.
	*kube.Operation
	// Call and Return are positions in the sequence of reports, so they order even operations that happen at the same time.
	Call, Return int64
}

// never is the Return of a write that may yet take effect.
const never = math.MaxInt64

// History holds the operations on one store. The zero value is empty.
type History struct {
	ops     []Op
	open    map[int]int
	reports int64
	// resets holds the position of each Reset in the sequence of reports.
	resets []int64
}

// Reset says that the store may rightly have lost any of its data just now.
func (h *History) Reset() {
	h.reports++
	h.resets = append(h.resets, h.reports)
}

// Add takes the next report. An operation that began before the history did is passed over.
func (h *History) Add(report *kube.Operation) {
	if h.reports++; report.Outcome == kube.Pending {
		if h.open == nil {
			h.open = map[int]int{}
		}
		h.open[report.ID], h.ops = len(h.ops), append(h.ops, Op{report, h.reports, never})
		return
	}
	i, found := h.open[report.ID]
	if !found {
		return
	}
	delete(h.open, report.ID)
	if h.ops[i].Operation = report; report.Outcome != kube.Unknown {
		h.ops[i].Return = h.reports
	}
}

// byKey returns, for each key, the writes and the reads that were answered, in the order of their calls.
func (h *History) byKey() (keys [][]Op) {
	index := map[string]int{}
	for _, op := range h.ops {
		if !op.Write && op.Outcome != kube.Succeeded {
			continue
		}
		if _, known := index[op.Key]; !known {
			index[op.Key], keys = len(keys), append(keys, nil)
		}
		keys[index[op.Key]] = append(keys[index[op.Key]], op)
	}
	return keys
}

// value is what a key holds.
type value struct {
	text    string
	present bool
}

func (op Op) value() value {
	if op.Value == nil {
		return value{}
	}
	return value{*op.Value, true}
}

// Anomaly is a read that nothing explains.
type Anomaly struct {
	Read Op
	// Write is the last write that was acknowledged before the read began, or nil.
	Write *Op
}

func anomaly(read Op, ops []Op) Anomaly {
	a := Anomaly{Read: read}
	for i, op := range ops {
		if op.Write && op.Outcome == kube.Succeeded && op.Return < read.Call && (a.Write == nil || op.Return > a.Write.Return) {
			a.Write = &ops[i]
		}
	}
	return a
}

func inOrder(found []Anomaly) []Anomaly {
	slices.SortFunc(found, func(a, b Anomaly) int { return cmp.Compare(a.Read.Return, b.Read.Return) })
	return found
}
