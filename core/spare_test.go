package core_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// snapshotOf has read everything about a quorum of these pods, on the sound nodes n0 to n4.
func snapshotOf(members ...*corev1.Pod) *quorum.Snapshot {
	s := &quorum.Snapshot{
		Now: epoch(), GroupsRead: true, HeldRead: true, Peers: map[string]quorum.Peer{},
		Groups: []quorum.Group{{Quorum: newQuorum(int32(len(members))), Pods: members}},
	}
	for i := range 5 {
		name := fmt.Sprint("n", i)
		s.Peers[name] = quorum.NewPeer(newNode(name), newLease(name, epoch()))
	}
	return s
}

func membersOn(nodes ...string) (members []*corev1.Pod) {
	for i, node := range nodes {
		members = append(members, newPod(fmt.Sprint("zk-", i), node))
	}
	return members
}

var _ = Describe("what can be spared", func() {
	DescribeTable("of a quorum with two members on the node",
		func(moves []string, want bool) {
			s := snapshotOf(membersOn("n0", "n0", "n1")...)
			s.WillEvict = func(pod *corev1.Pod) bool { return slices.Contains(moves, pod.Name) }
			Expect(quorum.CanSpare(s, "n0").Yes).To(Equal(want))
		},
		Entry("both, if the drain moves them in turn", []string{"zk-0", "zk-1"}, true),
		Entry("both, if it moves one", []string{"zk-0"}, true),
		Entry("neither, if they go down with the node", nil, false),
	)

	DescribeTable("when all members read unready",
		func(since time.Duration, want bool) {
			members := membersOn("n0", "n1", "n2")
			for _, pod := range members {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: metav1.NewTime(epoch().Add(-since))}}
			}
			Expect(quorum.CanSpare(snapshotOf(members...), "n0").Yes).To(Equal(want))
		},
		Entry("none, for a blip", 59*time.Second, false),
		Entry("one, once they are broken", time.Minute, true),
	)

	DescribeTable("when a member has been down with its node",
		func(back time.Duration, want bool) {
			member := membersOn("n0")[0]
			member.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: metav1.NewTime(epoch().Add(-time.Hour))}}
			s := snapshotOf(member)
			s.Peers["n0"].Node.Status.Conditions[0].LastTransitionTime = metav1.NewTime(epoch().Add(-back))
			Expect(quorum.CanSpare(s, "n0").Yes).To(Equal(want))
		},
		Entry("gives it time to start", 59*time.Second, false),
		Entry("takes it for broken after that", time.Minute, true),
		Entry("does not wait for a clock that was set back", -time.Hour, true),
	)

	DescribeTable("goes by the API server's time of a heartbeat",
		func(byNode, byServer time.Duration, want bool) {
			s, lease := snapshotOf(membersOn("n0", "n1", "n2")...), newLease("n1", epoch().Add(byNode))
			lease.ManagedFields = []metav1.ManagedFieldsEntry{{
				Time: new(metav1.NewTime(epoch().Add(byServer))), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:renewTime":{}}}`),
			}}
			s.Peers["n1"] = quorum.NewPeer(newNode("n1"), lease)
			Expect(quorum.CanSpare(s, "n0").Yes).To(Equal(want))
		},
		Entry("for a live node whose clock is behind", -time.Hour, -20*time.Second, true),
		Entry("for a dead node whose clock was ahead", time.Duration(0), -21*time.Second, false),
	)

	DescribeTable("beside a peer that was restarted, and whose pod now shows",
		func(newPod bool, restarts int32, started, ready time.Duration, want bool) {
			members, before := membersOn("n0", "n1", "n2"), epoch().Add(-time.Hour)
			s, peer := snapshotOf(members...), members[1]
			s.Peers["n1"] = quorum.Peer{Node: newNode("n1"), Heartbeat: epoch(), Work: &nodestate.Work{Members: []nodestate.Member{
				{Namespace: peer.Namespace, Pod: peer.Name, UID: peer.UID, ReadinessChanged: before, ContainerStarted: before.Add(-time.Second), Restarts: new(int32(0)), Restarted: true},
			}}}
			if newPod {
				peer.UID = "new"
			}
			peer.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(before.Add(ready))}}
			peer.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: restarts, State: corev1.ContainerState{
				Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(before.Add(started))},
			}}}
			Expect(quorum.CanSpare(s, "n0").Yes).To(Equal(want))
		},
		Entry("nothing new", false, int32(0), -time.Second, time.Duration(0), false),
		Entry("newer readiness in the old container", false, int32(0), -time.Second, time.Minute, false),
		Entry("a new mirror of the old container", true, int32(0), -time.Second, time.Minute, false),
		Entry("a new mirror of a new container", true, int32(0), time.Minute, time.Minute, true),
		Entry("a new mirror, by a clock that has stepped back", true, int32(0), -time.Minute, -time.Minute, true),
		Entry("a new mirror of the old container, by such a clock", true, int32(0), -time.Second, -time.Minute, false),
		Entry("a restart within the same second", false, int32(1), time.Duration(0), time.Duration(0), true),
	)

	DescribeTable("of a disruption budget",
		func(want bool, edit func(*quorum.Snapshot, *policyv1.PodDisruptionBudget)) {
			dns := membersOn("n0", "n1")
			s, pdb := snapshotOf(), &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1, DesiredHealthy: 1}}
			edit(s, pdb)
			Expect(quorum.WithinBudgets(s, []quorum.Budget{{Budget: pdb, Pods: dns, Affected: dns[:1]}}, "n0").Yes).To(Equal(want))
		},
		Entry("what it allows", true, func(*quorum.Snapshot, *policyv1.PodDisruptionBudget) {}),
		Entry("nothing, if it allows nothing", false, func(_ *quorum.Snapshot, b *policyv1.PodDisruptionBudget) { b.Status.DisruptionsAllowed = 0 }),
		Entry("nothing, until its status is current", false, func(_ *quorum.Snapshot, b *policyv1.PodDisruptionBudget) { b.Generation = 1 }),
		Entry("nothing, while the other pod's node is being worked on", false, func(s *quorum.Snapshot, _ *policyv1.PodDisruptionBudget) {
			s.Peers["n1"] = quorum.Peer{Node: newNode("n1"), Heartbeat: epoch(), Work: &nodestate.Work{Cordoned: true}}
		}),
	)

	It("is a serving member exactly when a majority of sound ones is left, and nothing that was not read", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			nodes := append([]string{"n0"}, rapid.SliceOfN(rapid.SampledFrom([]string{"n0", "n1", "n2", "n3", "n4"}), 0, 6).Draw(t, "nodes")...)
			members := membersOn(nodes...)
			s, sound := snapshotOf(members...), map[string]bool{}
			for _, name := range []string{"n1", "n2", "n3", "n4"} {
				p := s.Peers[name]
				switch rapid.IntRange(0, 12).Draw(t, name) {
				case 8:
					p.Node.Spec.Unschedulable = true
				case 9:
					p.Heartbeat = epoch().Add(-time.Minute)
				case 10:
					taint(p.Node, "karpenter.sh/disrupted")
				case 11:
					p.Node.Status.Conditions = nil
				case 12:
					p.Work = &nodestate.Work{ReadinessStaleUntil: epoch().Add(time.Second)}
				default:
					sound[name] = true
				}
				s.Peers[name] = p
			}
			left := 0
			for _, pod := range members[1:] {
				if rapid.IntRange(0, 5).Draw(t, pod.Name) == 5 {
					unready(pod)
				} else if sound[pod.Spec.NodeName] {
					left++
				}
			}
			answer := quorum.CanSpare(s, "n0")
			g.Expect(answer.Yes).To(Equal(2*left > len(members)), answer.Objection)

			unread := rapid.SampledFrom(nodes).Draw(t, "unread")
			delete(s.Peers, unread)
			g.Expect(quorum.CanSpare(s, "n0")).To(Or(Equal(answer), Equal(quorum.Answer{Need: quorum.Need{Peer: unread}})))
			s.GroupsRead = false
			g.Expect(quorum.CanSpare(s, "n0")).To(Equal(quorum.Answer{Need: quorum.Need{Groups: true}}))
		})
	})
})
