package judge_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// served is an ensemble whose members really run, and have a client.
type served struct {
	*ensemble
	client *kube.Client
	ops    int
}

func newServed(q scenario.Quorum) *served {
	op := &plugin.Operator{Workloads: &supervise.Binaries{Images: []supervise.Image{{Workload: true}}}, Heeds: plugin.Heeds{Cordons: true}}
	s := &served{ensemble: newEnsemble(q, op), client: &kube.Client{Pod: "client", Quorum: "data/zk", Election: 5 * time.Second}}
	for i := range q.Members {
		s.process(i, kube.ProcessStarted)
	}
	s.write(2, kube.Succeeded)
	return s
}

func (s *served) process(i int, phase kube.ProcessPhase) {
	s.emit(&kube.WorkloadState{Pod: s.member(i), Phase: phase})
}

func (s *served) ask(op kube.Operation, outcome kube.Outcome, takes time.Duration) {
	s.ops++
	op.Client, op.ID, op.Began = s.client, s.ops, s.now
	s.emit(new(op))
	s.wait(takes)
	op.Outcome = outcome
	s.emit(&op)
}

// write tries once a second.
func (s *served) write(seconds int, outcome kube.Outcome) {
	for range seconds {
		takes := map[bool]time.Duration{true: 0, false: time.Second}[outcome == kube.Succeeded]
		s.ask(kube.Operation{Write: true, Key: "k", Value: new(fmt.Sprint(s.ops))}, outcome, takes)
		s.wait(time.Second - takes)
	}
}

func (s *served) outage(seconds int) {
	s.write(seconds, kube.Unknown)
	s.write(1, kube.Succeeded)
}

func (s *served) takeDown(i int) {
	s.evict(i)
	s.process(i, kube.ProcessExited)
}

func (s *served) bringBack(i int) {
	s.process(i, kube.ProcessStarted)
	s.replace(i)
}

var _ = Describe("What clients saw", func() {
	var s *served
	BeforeEach(func() { s = newServed(scenario.Quorum{Members: 3}) })
	about := func(found []trace.Violation) (messages []string) {
		for _, v := range found {
			if v.Invariant == "ClientsServed" {
				messages = append(messages, v.Message)
			}
		}
		return messages
	}
	const blamed, lost, neither = "blamed", "lost", "neither"
	cut := func(phases ...kube.FaultPhase) { s.fault(kube.Fault{Action: scenario.ActionPartition}, phases...) }

	DescribeTable("ClientsServed", func(verdict, length string, events func()) {
		events()
		found := s.end()
		want := map[string]OmegaMatcher{blamed: BeEmpty(), lost: BeEmpty()}
		want[verdict] = ConsistOf(ContainSubstring("could not write for " + length + ","))
		Expect(about(found.Violations)).To(want[blamed])
		Expect(about(found.Losses)).To(want[lost])
		Expect(found.Inconclusive).To(BeEmpty())
	},
		Entry("allows an election", neither, "", func() { s.takeDown(0); s.outage(5) }),
		Entry("blames more, though the pods that are left read ready", blamed, "6s", func() { s.takeDown(0); s.outage(6) }),
		Entry("blames what outlasts the member's return", blamed, "20s", func() {
			s.takeDown(0)
			s.write(2, kube.Unknown)
			s.bringBack(0)
			s.outage(18)
		}),
		Entry("does not blame an act that is over", lost, "20s", func() {
			s.takeDown(0)
			s.bringBack(0)
			s.write(1, kube.Succeeded)
			s.outage(20)
		}),
		Entry("reports one that has not ended", blamed, "at least 9s", func() { s.takeDown(0); s.write(9, kube.Unknown) }),
		Entry("does not count the pause before a write that succeeds", neither, "", func() {
			s.takeDown(0)
			s.write(1, kube.Unknown)
			s.wait(5 * time.Second)
			s.write(1, kube.Succeeded)
		}),
		Entry("but one between two that fail", blamed, "6s", func() {
			s.takeDown(0)
			s.write(1, kube.Unknown)
			s.wait(4 * time.Second)
			s.outage(1)
		}),
		Entry("counts one write that waits", blamed, "8s", func() {
			s.takeDown(0)
			s.ask(kube.Operation{Write: true, Key: "k"}, kube.Succeeded, 8*time.Second)
		}),
		Entry("does not blame it while a fault has a proxy down", lost, "20s", func() {
			s.emit(&kube.WorkloadState{Pod: &corev1.Pod{Spec: corev1.PodSpec{NodeName: "far"}}, Phase: kube.ProcessStarted})
			s.fault(kube.Fault{Action: scenario.ActionRebootNode, Node: "far"}, kube.FaultBegan, kube.FaultTookEffect)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("nor while a step has the Service away", lost, "1m0s", func() {
			service := &corev1.Service{TypeMeta: typed("Service")}
			s.put(byStep, service)
			s.remove(byStep, service)
			s.takeDown(0)
			s.outage(60)
		}),
		Entry("takes no excuse from a node where nothing runs", blamed, "20s", func() {
			s.fault(kube.Fault{Action: scenario.ActionNotReady, Node: "far"}, kube.FaultBegan, kube.FaultTookEffect)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("does not blame a peer's death after the act", lost, "20s", func() {
			s.takeDown(0)
			s.process(1, kube.ProcessExited)
			s.outage(20)
		}),
		Entry("nor one before it that nothing showed", lost, "20s", func() {
			s.process(1, kube.ProcessExited)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("but one that was announced", blamed, "20s", func() {
			edit(s.stream, others, node(1), cordon)
			s.takeDown(0)
			s.write(10, kube.Succeeded)
			s.process(1, kube.ProcessExited)
			s.outage(20)
		}),
		Entry("does not blame it during a partition", lost, "20s", func() {
			cut(kube.FaultBegan, kube.FaultTookEffect)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("unless it took a majority itself", blamed, "20s", func() {
			cut(kube.FaultBegan, kube.FaultTookEffect)
			s.takeDown(0)
			s.takeDown(1)
			s.outage(20)
		}),
		Entry("or the partition is long over", blamed, "20s", func() {
			cut(kube.FaultBegan, kube.FaultTookEffect, kube.FaultHealed)
			s.write(40, kube.Succeeded)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("or the peer is back", blamed, "20s", func() {
			s.process(1, kube.ProcessExited)
			s.bringBack(1)
			s.write(6, kube.Succeeded)
			s.takeDown(0)
			s.outage(20)
		}),
		Entry("does not blame what the quorum allows", lost, "20s", func() {
			s = newServed(scenario.Quorum{Members: 1, MaxUnavailable: new(1)})
			s.takeDown(0)
			s.outage(20)
		}),
	)

	tearDown := func() {
		namespace := &corev1.Namespace{TypeMeta: typed("Namespace"), ObjectMeta: metav1.ObjectMeta{Name: "data"}}
		s.put(byStep, namespace)
		s.remove(byStep, namespace)
		for i := range 3 {
			s.collect(i)
			s.process(i, kube.ProcessExited)
		}
	}
	restart := func() {
		for i := range 3 {
			s.replace(i)
			s.process(i, kube.ProcessStarted)
			s.replace(i)
		}
	}

	It("forgives a loss of data when the user has taken the store down, and no later one", func() {
		tearDown()
		s.write(20, kube.Failed)
		restart()
		s.ask(kube.Operation{Key: "k"}, kube.Succeeded, 0)
		s.write(1, kube.Succeeded)
		for i := range 3 {
			s.process(i, kube.ProcessExited)
		}
		s.wait(time.Second)
		s.ask(kube.Operation{Key: "k", Server: "second"}, kube.Succeeded, 0)
		found := s.end()
		Expect(about(found.Losses)).To(BeEmpty())
		Expect(found.Violations).To(And(HaveLen(2), HaveEach(HaveField("Message", ContainSubstring("from second")))))
	})

	DescribeTable("has no verdict if clients would have missed an outage", func(why string, events func()) {
		events()
		Expect(s.end()).To(And(HaveField("Violations", BeEmpty()), HaveField("Inconclusive", ContainSubstring(why))))
	},
		Entry("as they try too seldom", "tried to write for over 5s after the controller deleted", func() {
			s.takeDown(0)
			for range 5 {
				s.write(1, kube.Unknown)
				s.wait(6 * time.Second)
			}
			s.write(1, kube.Succeeded)
		}),
		Entry("as they have gone", "stopped before its members last changed", func() {
			s.wait(2 * time.Minute)
			s.process(0, kube.ProcessExited)
		}),
		Entry("as the store never came back", "after it was started again", func() {
			tearDown()
			restart()
			s.write(90, kube.Failed)
		}),
	)

	It("fails a store that loses its data to faults", func() {
		for i := range 3 {
			s.process(i, kube.ProcessExited)
		}
		s.ask(kube.Operation{Key: "k"}, kube.Succeeded, 0)
		Expect(s.end().Violations).To(ConsistOf(HaveField("Invariant", "Linearizable"), HaveField("Invariant", "WritesKept")))
	})

	It("has no verdict on a client of an unknown quorum", func() {
		s.client = &kube.Client{Quorum: "data/other"}
		s.write(1, kube.Succeeded)
		Expect(s.end().Inconclusive).To(ContainSubstring("data/other, which is not declared"))
	})
})
