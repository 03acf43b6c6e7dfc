package core_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

var _ = Describe("a postponed node", func() {
	overdue := func(pods ...*corev1.Pod) decision.Observation {
		o := cordonedNode()
		o.Now, o.Work.DrainStart, o.Spec.Drain.Timeout, o.Pods = epoch().Add(time.Hour), epoch(), &metav1.Duration{Duration: time.Minute}, podsHere(pods...)
		return o
	}

	DescribeTable("rests a drain for longer each time",
		func(tries int, want time.Duration) {
			o := overdue(newPod("db", "n"))
			o.Record.Postponed = &nodestate.Postponement{Revision: 2, Tries: tries}
			step := decide(o)
			Expect(step.Work).To(BeNil())
			Expect(decision.RetryIn(step.Record.Postponed, o.Generation, o.Now)).To(Equal(want))
			Expect(decision.RetryIn(step.Record.Postponed, o.Generation+1, o.Now)).To(BeZero())
		},
		Entry(nil, 0, 30*time.Minute),
		Entry(nil, 1, time.Hour),
		Entry(nil, 5000, 8*time.Hour),
	)

	It("names the pod that blocks a drain, and not one that waits behind it", func() {
		step := decide(overdue(newPod("a", "n"), newPod("b", "n", terminating), newPod("c", "n", bare)))
		Expect(step.Record.Postponed.Pod.Name).To(Equal("c"))
	})

	It("frees a node that the last release held after its drain timed out", func() {
		o := overdue(newPod("db", "n"))
		o.Work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonDrainTimeout}
		step := decide(o)
		Expect(step.Work).To(BeNil())
		Expect(step.Cordon).To(Equal(decision.LiftCordon))
	})

	It("is not for a node that its installer may have broken", func() {
		o := overdue(newPod("db", "n", bare))
		o.Work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonInstallerFailed}
		step := decide(o)
		Expect(step.Work.Failure).To(Equal(o.Work.Failure))
		Expect(step.Cordon).To(Equal(decision.KeepCordon))
	})

	It("quotes a closed gate on one line", func() {
		o := ordered(v1alpha1.PodStageGate, corev1.PodFailed)
		o.Now, o.Work.Cordoned = epoch().Add(time.Second), false
		o.OwnPods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "firing:\nDiskFull\n"},
		}}}
		step := decide(o)
		Expect(step.Work).To(BeNil())
		Expect(step.Record.Postponed.Message).To(HaveSuffix("exit code 1; it says: firing: DiskFull"))
	})
})
