package trial_test

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/mutate"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/trial"
)

func TestTrial(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Trial")
}

// script is a worker that gives these results. With no verdict in one, it dies.
type script []trace.Result

func (script) Close() {}

func (s script) Do(_ context.Context, task trial.Task, _ time.Duration) (*trial.Reply, error) {
	if s[task.Run].Verdict == "" {
		return nil, errors.New("it died")
	}
	return &trial.Reply{Result: s[task.Run], Library: len(s)}, nil
}

func (s script) bench(mark toggle.Mark) *trial.Bench {
	b := &trial.Bench{Workers: 1, NewWorker: func(int) trial.Worker { return s }}
	for i := range s {
		b.Runs = append(b.Runs, trial.Run{Name: string(rune('a' + i)), Digest: "same", Events: 100, Marks: map[int]toggle.Mark{1: mark}})
	}
	return b
}

func failing(invariants ...string) trace.Result {
	r := trace.Result{Verdict: trace.Fail, Digest: "other"}
	for _, name := range invariants {
		r.Violations = append(r.Violations, trace.Violation{Invariant: name})
	}
	return r
}

var _ = Describe("A trial", func() {
	same, other := trace.Result{Verdict: trace.Pass, Digest: "same"}, trace.Result{Verdict: trace.Pass, Digest: "other"}
	mutant := mutate.Mutant{Number: 1}

	DescribeTable("classes a mutant", func(ctx context.Context, mark toggle.Mark, s script, class trial.Class, tried int) {
		Expect(s.bench(mark).Try(ctx, mutant)).To(And(HaveField("Class", class), HaveField("Tried", tried)))
	},
		Entry("that no run reaches", toggle.Unreached, script{other}, trial.Unreached, 0),
		Entry("whose value never differs", toggle.Reached, script{other}, trial.NoDifference, 0),
		Entry("with equal digests", toggle.MayDiffer, script{same, same}, trial.NoDifference, 2),
		Entry("with another digest", toggle.MayDiffer, script{other, same}, trial.Survived, 2),
		Entry("that only misses an expectation", toggle.MayDiffer, script{failing(trace.Expect)}, trial.Survived, 1),
		Entry("that keeps a step from firing", toggle.MayDiffer, script{{Verdict: trace.Inconclusive, Digest: "other"}}, trial.Survived, 1),
		Entry("at its first kill", toggle.MayDiffer, script{{}, failing(trace.Expect, "QuorumSafety"), same}, trial.Killed, 2),
		Entry("that panics", toggle.MayDiffer, script{failing("Progress", "NoPanic")}, trial.Panicked, 1),
		Entry("that keeps hanging", toggle.MayDiffer, make(script, 9), trial.NoVerdict, 5),
	)

	It("starts with a run that has killed before", func(ctx context.Context) {
		b := script{same, same, failing("QuorumSafety")}.bench(toggle.MayDiffer)
		first, err := b.Try(ctx, mutant)
		Expect(err).NotTo(HaveOccurred())
		Expect(first.Tried).To(Equal(3))
		b.Learn(first)
		Expect(b.Try(ctx, mutant)).To(HaveField("Tried", 1))
	})

	It("needs a baseline that passes", func(ctx context.Context) {
		Expect(script{same, other}.bench(0).Baseline(ctx, 0)).To(HaveLen(2))
		Expect(script{same, failing(trace.Expect)}.bench(0).Baseline(ctx, 0)).Error().To(MatchError(ContainSubstring("does not pass without a mutant")))
	})

	DescribeTable("is scored", func(s trial.Score, passes bool) { Expect(s.Passes()).To(Equal(passes)) },
		Entry("without those that make no difference", trial.Score{trial.Killed: 84, trial.Panicked: 1, trial.Survived: 15, trial.NoDifference: 50}, true),
		Entry("with those never reached", trial.Score{trial.Killed: 84, trial.Unreached: 16}, false),
		Entry("with those that hang", trial.Score{trial.Killed: 84, trial.NoVerdict: 16}, false),
		Entry("as a failure if nothing counts", trial.Score{trial.NoDifference: 3}, false),
	)
})
