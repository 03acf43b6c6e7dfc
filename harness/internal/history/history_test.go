package history_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/internal/history"
	"github.com/quorate-dev/quorate/sim/kube"
)

// parse reads reports such as "1w=a" and "2r" for calls, and "1ok", "2ok=a", "1failed" and "1unknown" for their ends. A "|" is a Reset.
func parse(text string) *history.History {
	h, open := &history.History{}, map[int]kube.Operation{}
	for word := range strings.FieldsSeq(text) {
		if word == "|" {
			h.Reset()
			continue
		}
		what, value, present := strings.Cut(word[1:], "=")
		id := int(word[0] - '0')
		op, begun := open[id]
		if !begun {
			op = kube.Operation{ID: id, Key: "k", Write: what == "w"}
		} else {
			op.Outcome = kube.Outcome(what)
		}
		if present {
			op.Value = &value
		}
		open[id] = op
		h.Add(&op)
	}
	return h
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		name, reports string
		// These are the IDs of the reads that are named, or 0.
		unordered, lost int
	}{
		{"in turn", "1w=a 1ok 2r 2ok=a 3w=b 3ok 4r 4ok=b", 0, 0},
		{"a read during a write sees either", "1w=a 1ok 2w=b 3r 3ok=a 4r 4ok=b 2ok", 0, 0},
		{"but never the old after the new", "1w=a 1ok 2w=b 3r 3ok=b 4r 4ok=a 2ok", 4, 0},
		{"a stale read", "1w=a 1ok 2w=b 2ok 3r 3ok=a 4r 4ok=b", 3, 0},
		{"a write that stays away", "1w=a 1ok 2w=b 2ok 3r 3ok=b 4r 4ok=a 5r 5ok=a", 4, 4},
		{"a key that has gone", "1w=a 1ok 2r 2ok", 2, 2},
		{"a deletion", "1w=a 1ok 2w 2ok 3r 3ok", 0, 0},
		{"a write that timed out and lands late", "1w=a 1unknown 2w=b 2ok 3r 3ok=b 4r 4ok=a", 0, 0},
		{"but only once", "1w=a 1unknown 2r 2ok=a 3w=b 3ok 4r 4ok=a 5r 5ok=b", 4, 0},
		{"a write that never ends", "1w=a 2r 2ok 3r 3ok=a", 0, 0},
		{"a write that was refused", "1w=a 1failed 2r 2ok=a", 2, 0},
		{"a value from the future", "1r 1ok=a 2w=a 2ok", 1, 0},
		{"what was there before", "1r 1ok=old 2r 2ok=old 3w=a 3ok", 0, 0},
		{"but only one such thing", "1r 1ok=old 2r 2ok=other", 2, 0},
		{"a reset may lose all", "1w=a 1ok | 2r 2ok", 0, 0},
		{"or nothing", "1w=a 1ok | 2r 2ok=a", 0, 0},
		{"but not what comes after it", "1w=a 1ok | 2w=b 2ok 3r 3ok=a", 3, 3},
		{"nor twice", "1w=a 1ok | 2r 2ok=a 3r 3ok", 3, 0},
		{"a write across a reset", "1w=a | 2w=b 2ok 1ok 3r 3ok=a", 0, 0},
		{"a read that failed", "1w=a 1ok 2r 2unknown", 0, 0},
		{"an empty value is not none", "1w= 1ok 2r 2ok", 2, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, h := NewWithT(t), parse(c.reports)
			named := func(found []history.Anomaly) int {
				if len(found) == 0 {
					return 0
				}
				return found[0].Read.ID
			}
			unordered, undecided := h.Unordered()
			lost, _ := h.Lost()
			g.Expect(undecided).To(BeEmpty())
			g.Expect([]int{named(unordered), named(lost)}).To(Equal([]int{c.unordered, c.lost}))
		})
	}
}

// The check cuts a history up and leaves writes out. That must not change what the plain search finds.
func TestAgreesWithThePlainSearch(t *testing.T) {
	verdicts := map[bool]int{}
	property := func(t *rapid.T) {
		var (
			reports []string
			plain   []porcupine.Operation
			open    []int
			calls   []string
		)
		values := rapid.SampledFrom([]string{"", "=a", "=b", "=c"})
		// A first write takes away the freedom to have held anything before.
		reports, calls = []string{"0w", "0ok"}, []string{"w"}
		plain = append(plain, porcupine.Operation{Input: "w", Call: 0, Return: 1})
		for len(open) > 0 || len(calls) < 8 {
			if len(calls) < 8 && (len(open) == 0 || rapid.Bool().Draw(t, "call")) {
				call := "r"
				if rapid.Bool().Draw(t, "write") {
					call = "w" + values.Draw(t, "value")
				}
				plain = append(plain, porcupine.Operation{Input: call, Call: int64(len(reports)), Return: math.MaxInt64})
				open, reports, calls = append(open, len(calls)), append(reports, fmt.Sprint(len(calls), call)), append(calls, call)
				continue
			}
			i := rapid.IntRange(0, len(open)-1).Draw(t, "which")
			id, end := open[i], "ok"
			if open = slices.Delete(open, i, i+1); calls[id] == "r" {
				read := values.Draw(t, "read")
				end, plain[id].Output = end+read, read
			} else if rapid.Bool().Draw(t, "times out") {
				end = "unknown"
			}
			if end != "unknown" {
				plain[id].Return = int64(len(reports))
			}
			reports = append(reports, fmt.Sprint(id, end))
		}
		want := porcupine.CheckOperations(porcupine.Model{
			Init: func() any { return "" },
			Step: func(state, input, output any) (bool, any) {
				if value, writes := strings.CutPrefix(input.(string), "w"); writes {
					return true, value
				}
				return state == output, state
			},
		}, plain)
		h := parse(strings.Join(reports, " "))
		unordered, _ := h.Unordered()
		lost, _ := h.Lost()
		if verdicts[want]++; want != (len(unordered) == 0) || want && len(lost) > 0 {
			t.Fatalf("%s: the plain search says %v, but %d reads fit no order and %d writes are lost", reports, want, len(unordered), len(lost))
		}
	}
	for range 50 {
		rapid.Check(t, property)
	}
	NewWithT(t).Expect(min(verdicts[true], verdicts[false])).To(BeNumerically(">", 200))
}

func TestGivesUpOnAHistoryThatIsTooTangled(t *testing.T) {
	h := &history.History{}
	report := func(id int, write bool, value string, outcome kube.Outcome) {
		h.Add(&kube.Operation{ID: id, Key: "k", Write: write, Value: &value, Outcome: outcome})
	}
	const writers = 40
	for _, outcome := range []kube.Outcome{kube.Pending, kube.Succeeded} {
		for id := range writers {
			report(id, true, fmt.Sprint(id), outcome)
		}
	}
	report(writers, false, "", kube.Pending)
	report(writers, false, "never written", kube.Succeeded)
	found, undecided := h.Unordered()
	NewWithT(t).Expect(found).To(BeEmpty())
	NewWithT(t).Expect(undecided).To(ConsistOf("k"))
}
