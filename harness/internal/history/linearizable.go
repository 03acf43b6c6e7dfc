package history

import (
	"cmp"
	"slices"
	"sort"

	"github.com/anishathalye/porcupine"

	"github.com/quorate-dev/quorate/sim/kube"
)

// maxSteps bounds the search of one segment of a history. Unlike a time limit, it gives the same answer on any machine.
const maxSteps = 2_000_000

// Unordered returns, for each key whose operations cannot be put in one order, the first read that rules all orders out.
// Undecided names the keys on which too much overlapped for the search to end.
func (h *History) Unordered() (found []Anomaly, undecided []string) {
	for _, ops := range h.byKey() {
		c := &search{written: map[value]int64{}}
		read, ordered := c.key(ops, h.resets)
		if c.gaveUp {
			undecided = append(undecided, ops[0].Key)
		} else if !ordered {
			found = append(found, anomaly(read, ops))
		}
	}
	return inOrder(found), undecided
}

// search looks for an order of the operations on one key.
type search struct {
	// written holds each value that anyone tried to write, with the first Call.
	written map[value]int64
	gaveUp  bool
}

// state is what a key holds. While it is not known, the key may hold any value except one that was first written after since.
type state struct {
	value
	known bool
	since int64
}

// reset stands for a Reset among the operations.
var reset = &kube.Operation{Write: true}

// after returns the state after an operation, assuming that the operation was possible.
func after(op Op) state {
	if op.Operation == reset {
		return state{since: op.Call}
	}
	return state{value: op.value(), known: true}
}

func (c *search) key(ops []Op, resets []int64) (culprit Op, ordered bool) {
	for _, op := range ops {
		if op.Write {
			c.written[op.value()] = cmp.Or(c.written[op.value()], op.Call)
		}
	}
	ops = simplify(ops)
	for _, at := range resets {
		ops = append(ops, Op{reset, at, at})
	}
	slices.SortFunc(ops, func(a, b Op) int { return cmp.Compare(a.Call, b.Call) })
	// An operation that overlaps no other fixes the state, so the segments between such operations can be searched separately.
	var (
		from  state
		start int
		busy  int64
	)
	for i, op := range ops {
		last := i == len(ops)-1
		if alone := op.Call > busy && (last || op.Return < ops[i+1].Call); alone || last {
			if segment := ops[start : i+1]; !c.hasOrder(from, segment) {
				return c.firstImpossibleRead(from, segment), false
			}
			from, start = after(op), i+1
		}
		busy = max(busy, op.Return)
	}
	return Op{}, true
}

// simplify drops the writes that failed, and the unfinished writes whose value nobody read. Any other
// unfinished write with a unique value is taken to have ended when that value was first read.
func simplify(ops []Op) (kept []Op) {
	writes, firstRead := map[value]int{}, map[value]int64{}
	for _, op := range ops {
		if v := op.value(); op.Write {
			writes[v]++
		} else {
			firstRead[v] = min(cmp.Or(firstRead[v], never), op.Return)
		}
	}
	for _, op := range ops {
		v := op.value()
		if op.Outcome == kube.Failed || op.Return == never && firstRead[v] == 0 {
			continue
		}
		// A key can be absent without any write, so a read of nothing does not show that a deletion took effect.
		if op.Return == never && writes[v] == 1 && v.present {
			op.Return = max(firstRead[v], op.Call)
		}
		kept = append(kept, op)
	}
	return kept
}

func (c *search) hasOrder(from state, ops []Op) bool {
	history := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		history[i] = porcupine.Operation{Input: op, Call: op.Call, Return: op.Return}
	}
	steps := 0
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return from },
		Step: func(before, input, _ any) (bool, any) {
			s, op := before.(state), input.(Op)
			if steps++; steps > maxSteps {
				c.gaveUp = true
			}
			v := op.value()
			fits := op.Write || s.known && s.value == v || !s.known && (!v.present || c.written[v] <= s.since)
			return fits && !c.gaveUp, after(op)
		},
	}, history)
}

// firstImpossibleRead finds the earliest read whose answer leaves a segment with no valid order.
func (c *search) firstImpossibleRead(from state, ops []Op) Op {
	reads := slices.DeleteFunc(slices.Clone(ops), func(op Op) bool { return op.Write })
	if c.gaveUp {
		return Op{}
	}
	slices.SortFunc(reads, func(a, b Op) int { return cmp.Compare(a.Return, b.Return) })
	i := sort.Search(len(reads)-1, func(i int) bool {
		return !c.hasOrder(from, slices.DeleteFunc(slices.Clone(ops), func(op Op) bool { return !op.Write && op.Return > reads[i].Return }))
	})
	// The whole segment is known to have no order, even if the search of a part of it gave up.
	c.gaveUp = false
	return reads[i]
}
