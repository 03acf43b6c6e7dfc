package generate

import (
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// incident is a situation in which the cluster, a rollout and some faults
// must fit together. Independent draws would almost never produce it.
type incident struct {
	// needs is the kind of quorum that the cluster must have.
	needs quorumKind
	// setUp edits the first rollout, and adds objects and steps.
	setUp func(*builder, drawer, *rollout)
}

type quorumKind int

const (
	anyOrNoQuorum quorumKind = iota
	someQuorum
	staticQuorum
	evictableQuorum
)

// incidents lists all incidents. An incident that is listed twice is drawn twice as often.
func incidents() []incident {
	return []incident{
		{setUp: (*builder).configEdits}, {setUp: (*builder).configEdits}, {setUp: (*builder).configEdits},
		{someQuorum, (*builder).latePods},
		{staticQuorum, (*builder).longInstaller},
		{someQuorum, (*builder).deadPeer},
		{someQuorum, (*builder).peerBeingRemoved},
		{someQuorum, (*builder).allUnready},
		{staticQuorum, (*builder).slowKubelets},
		{someQuorum, (*builder).serviceRestartBreaksMembers},
		{evictableQuorum, (*builder).storageBudget},
		{setUp: (*builder).membersShareNode},
		{setUp: (*builder).nodesOut},
		{setUp: (*builder).badKernel}, {setUp: (*builder).badKernel},
		{setUp: (*builder).brokenDaemonSet},
		{setUp: (*builder).skipIfNeverRuns},
		{setUp: (*builder).nodeDiesDuringInstall},
		{setUp: (*builder).newerReleaseState}, {setUp: (*builder).newerReleaseState},
		{setUp: (*builder).budgetOnStayingPods},
		{setUp: (*builder).barePod},
		{setUp: (*builder).closingWindow}, {setUp: (*builder).closingWindow},
		{setUp: (*builder).attachedVolume},
		{setUp: (*builder).protectedPod},
		{setUp: (*builder).podsComeBack},
		{setUp: (*builder).drainTimesOut},
		{setUp: (*builder).longErrors},
		{setUp: (*builder).archivedWhenStuck},
		{setUp: (*builder).drainOnStaleCache},
		{setUp: (*builder).repeatedPatches},
		{setUp: (*builder).orderedRollouts},
		{setUp: (*builder).closedGate},
		{setUp: (*builder).newNode},
		{setUp: (*builder).taintedNodes},
		{setUp: (*builder).slowReplacements},
		{setUp: (*builder).driverDaemonSet},
		{setUp: (*builder).laterRollout},
		{setUp: (*builder).nodeQuorum},
		{evictableQuorum, (*builder).scaledQuorum},
	}
}

func (b *builder) addStep(step scenario.Step) { b.Steps = append(b.Steps, step) }

// firstNode is the node that a rollout usually starts with. otherNode draws a different node, if there is one.
func (b *builder) firstNode() string { return b.nodes[0] }

func (b *builder) otherNode(d drawer) string { return pick.One(d, b.nodes[min(1, len(b.nodes)-1):]...) }

func (r *rollout) useReboot() {
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptReboot}
}

// unreadyMembers makes the members of the first quorum unready, on one node or on all.
func (b *builder) unreadyMembers(node string, length time.Duration) *scenario.FailPods {
	q := b.Cluster.Quorums[0]
	return &scenario.FailPods{Namespace: q.Namespace, Selector: matching("app", q.Name), Node: node, Mode: kube.FailNotReady, For: length}
}

// peerFails takes down a member on another node, in one of the ways that core's quorum check must notice.
func (b *builder) peerFails(d drawer, step scenario.Step) {
	switch peer, length := b.otherNode(d), d.seconds(60, 150, 300); d.IntN(5) {
	case 0, 1:
		step.FailPods = b.unreadyMembers(peer, length)
	case 2, 3:
		step.RebootNode = &scenario.RebootNode{Node: peer, Down: length}
	default:
		step.Autoscaler = &scenario.Autoscaler{Node: peer, Like: drawAutoscaler(d), Notice: 2 * length, For: length}
	}
	b.addStep(step)
}
