package generate

import (
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// incident is a kind of trouble that needs the cluster, a rollout and some faults to fit
// together. Drawn apart they almost never would.
type incident struct {
	// needs is the quorum without which it means nothing.
	needs quorumKind
	// stage edits the first rollout, and adds objects and steps.
	stage func(*world, dice, *rollout)
}

type quorumKind int

const (
	anyOrNoQuorum quorumKind = iota
	someQuorum
	staticQuorum
	evictableQuorum
)

// incidents lists them. One that is listed twice is drawn twice as often.
func incidents() []incident {
	return []incident{
		{stage: (*world).configEdits}, {stage: (*world).configEdits}, {stage: (*world).configEdits},
		{someQuorum, (*world).latePods},
		{staticQuorum, (*world).longInstaller},
		{someQuorum, (*world).deadPeer},
		{someQuorum, (*world).peerBeingRemoved},
		{someQuorum, (*world).allUnready},
		{staticQuorum, (*world).slowKubelets},
		{someQuorum, (*world).servicesTakeMembers},
		{evictableQuorum, (*world).storageBudget},
		{stage: (*world).membersShareNode},
		{stage: (*world).nodesOut},
		{stage: (*world).badKernel}, {stage: (*world).badKernel},
		{stage: (*world).brokenDaemonSet},
		{stage: (*world).skipIfNeverRuns},
		{stage: (*world).deadUnderInstaller},
		{stage: (*world).laterVersion}, {stage: (*world).laterVersion},
		{stage: (*world).budgetOnStayingPods},
		{stage: (*world).barePod},
		{stage: (*world).closingWindow}, {stage: (*world).closingWindow},
		{stage: (*world).attachedVolume},
		{stage: (*world).protectedPod},
		{stage: (*world).podsComeBack},
		{stage: (*world).drainTimesOut},
		{stage: (*world).longErrors},
		{stage: (*world).archivedWhenStuck},
		{stage: (*world).drainOnOldView},
		{stage: (*world).standingPatches},
		{stage: (*world).orderedRollouts},
		{stage: (*world).closedGate},
		{stage: (*world).newNode},
		{stage: (*world).taintedNodes},
		{stage: (*world).slowReplacements},
		{stage: (*world).driverDaemonSet},
		{stage: (*world).laterRollout},
		{stage: (*world).embeddedQuorum},
		{evictableQuorum, (*world).scaledQuorum},
	}
}

func (w *world) then(step scenario.Step) { w.Steps = append(w.Steps, step) }

// first is the node that a rollout usually starts with, and peer is another, if there is one.
func (w *world) first() string { return w.nodes[0] }

func (w *world) peer(d dice) string { return pick(d, w.nodes[min(1, len(w.nodes)-1):]...) }

func (r *rollout) reboots() {
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptReboot}
}

// unreadyMembers makes the members of the first quorum unready, on one node or on all.
func (w *world) unreadyMembers(node string, length time.Duration) *scenario.FailPods {
	q := w.Cluster.Quorums[0]
	return &scenario.FailPods{Namespace: q.Namespace, Selector: matching("app", q.Name), Node: node, Mode: kube.FailNotReady, For: length}
}

// peerFails takes a member on another node away, in one of the ways that a check has to notice.
func (w *world) peerFails(d dice, step scenario.Step) {
	switch peer, length := w.peer(d), d.seconds(60, 150, 300); d.below(5) {
	case 0, 1:
		step.FailPods = w.unreadyMembers(peer, length)
	case 2, 3:
		step.RebootNode = &scenario.RebootNode{Node: peer, Down: length}
	default:
		step.Autoscaler = &scenario.Autoscaler{Node: peer, Like: drawAutoscaler(d), Notice: 2 * length, For: length}
	}
	w.then(step)
}
