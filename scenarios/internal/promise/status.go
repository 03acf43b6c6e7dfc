package promise

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxWaitingListed is the greatest length of status.waiting.
const maxWaitingListed = 10

// watchStatus checks StatusTrue: once the cluster is quiet, the status of each rollout and
// Quorum matches the cluster, and a rollout that stands still says what it is waiting for.
func watchStatus(run *observer) {
	w := &statuses{failedNodes: trackFailedNodes(run), counts: trackNodeCounts(run), specs: trackSpecHistory(run).specs, tampered: map[string]bool{}}
	onStateLost(run, func(rn rolloutNode, byOthers bool) {
		w.tampered[rn.rollout] = w.tampered[rn.rollout] || byOthers && getNode(run, rn.node) != nil
	})
	w.whenQuiet(shortQuiet, func() {
		w.judge(w.checkCounts, w.checkPhase, w.checkFailuresListed)
		for _, q := range quorumsIn(run, "") {
			w.report(q, checkQuorumCounts(run, q))
		}
	})
	w.whenQuiet(longQuiet, func() { w.judge(w.checkWaitsListed, w.checkWaitReasons) })
}

type statuses struct {
	*failedNodes
	counts map[string]*nodeCounts
	specs  map[string][]*v1alpha1.NodeRolloutSpec
	// tampered holds the rollouts with a node whose label and
	// record may disagree, because someone else edited its state.
	tampered map[string]bool
}

// statusError says how a status is wrong, in words that follow
// "the status of x". The zero value means that it is right.
type statusError struct{ cause, text string }

func statusErrorf(cause, format string, args ...any) statusError {
	return statusError{cause, fmt.Sprintf(format, args...)}
}

func (w *statuses) judge(checks ...func(*v1alpha1.NodeRollout, *v1alpha1.NodeRolloutRevision) statusError) {
	for _, r := range allRollouts(w.run) {
		rev := latestRevision(w.run, r)
		switch {
		case goneOrDeleting(r):
		case r.Status.ObservedGeneration != r.Generation:
			w.report(r, statusErrorf("stale status", "is about generation %d, and the spec is at %d", r.Status.ObservedGeneration, r.Generation))
		case !valid(w.run, r):
			if progressReason(r.Status.Conditions) != v1alpha1.ReasonInvalidSpec || r.Status.Phase != v1alpha1.PhaseFailed {
				w.report(r, statusErrorf("wrong phase", "does not say that its spec is invalid"))
			}
		case rev != nil && !w.tampered[r.Name]:
			for _, check := range checks {
				w.report(r, check(r, rev))
			}
		}
	}
}

func (w *statuses) report(obj client.Object, wrong statusError) {
	if w.run.Tested(); wrong.cause != "" {
		key := kube.KeyOf(obj)
		w.run.Fail(plugin.Finding{Message: fmt.Sprintf("With the cluster at rest, the status of %s %s.", key, wrong.text), Cause: wrong.cause, Objects: []kube.Key{key}})
	}
}

// progressReason returns the reason of the Progressing condition of a rollout or a revision.
func progressReason(conditions []metav1.Condition) string {
	if c := meta.FindStatusCondition(conditions, v1alpha1.ConditionProgressing); c != nil {
		return c.Reason
	}
	return ""
}

func (w *statuses) allDone(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) bool {
	count := w.counts[r.Name]
	return count.atRevision[rev.Spec.Revision] == count.nodes && len(heldBy(w.run, r.Name)) == 0
}

func (w *statuses) checkCounts(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) statusError {
	s, count := &r.Status, w.counts[r.Name]
	isReady := meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady)
	least, most := w.countFailed(w.run, r, 0)
	for _, node := range timedOutNodes(w.run, r) {
		if most++; holder(node) != r.Name {
			least++
		}
	}
	switch {
	case s.Revision != rev.Spec.Revision || int(s.Nodes) != count.nodes || int(s.UpdatedNodes) != count.atRevision[rev.Spec.Revision]:
		return statusErrorf("wrong count", "has %d of %d nodes at revision %d, where %d of %d are at revision %d",
			s.UpdatedNodes, s.Nodes, s.Revision, count.atRevision[rev.Spec.Revision], count.nodes, rev.Spec.Revision)
	case int(s.FailedNodes) < least || int(s.FailedNodes) > most:
		return statusErrorf("wrong count", "has %d nodes failed, where %d have", s.FailedNodes, least)
	case isReady && !w.allDone(r, rev), !isReady && s.Phase == v1alpha1.PhaseComplete:
		return statusErrorf("wrong condition", "has the condition Ready %t in the phase %s", isReady, s.Phase)
	case meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionConfigSynced) != configSynced(w.run, r):
		return statusErrorf("wrong condition", "has the condition ConfigSynced %t", !configSynced(w.run, r))
	case s.Phase == v1alpha1.PhaseComplete && count.nodes > 0 && !archived(rev) && !succeeded(rev):
		return statusErrorf("wrong condition", "is Complete, and revision %s has not succeeded", rev.Name)
	}
	return statusError{}
}

func (w *statuses) checkPhase(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) statusError {
	is, reason, done := r.Status.Phase, progressReason(r.Status.Conditions), w.allDone(r, rev)
	least, most := w.countFailed(w.run, r, 0)
	limit := maxFailuresOf(r, w.counts[r.Name].nodes)
	stalled := len(timedOutNodes(w.run, r)) > 0
	var right bool
	switch {
	case reason == v1alpha1.ReasonDeadlineExceeded:
		// A missed deadline stays in status, even if progressDeadline is raised or removed afterwards.
		right = is == v1alpha1.PhaseFailed && slices.ContainsFunc(w.specs[r.Name], func(s *v1alpha1.NodeRolloutSpec) bool {
			return durationOf(s.ProgressDeadline) > 0 && w.run.Now().Sub(rev.CreationTimestamp.Time) >= durationOf(s.ProgressDeadline)
		})
	case r.Spec.Paused:
		right = is == v1alpha1.PhasePaused
	case is == v1alpha1.PhaseComplete:
		right = done && least < limit
	case is == v1alpha1.PhaseFailed:
		right = reason == v1alpha1.ReasonArchived && archived(rev) || reason == v1alpha1.ReasonDrainTimeout && stalled ||
			reason == v1alpha1.ReasonTooManyFailures && most >= limit
	default:
		right = is != v1alpha1.PhasePaused && (done || !archived(rev)) && !stalled && least < limit
	}
	if right {
		return statusError{}
	}
	return statusErrorf("wrong phase", "has the phase %s (%s), which does not match its spec and its nodes", is, reason)
}

func waitOf(r *v1alpha1.NodeRollout, node string) (v1alpha1.WaitingNode, bool) {
	i := slices.IndexFunc(r.Status.Waiting, func(n v1alpha1.WaitingNode) bool { return n.Node == node })
	if i < 0 {
		return v1alpha1.WaitingNode{}, len(r.Status.Waiting) >= maxWaitingListed
	}
	return r.Status.Waiting[i], true
}

func (w *statuses) checkFailuresListed(r *v1alpha1.NodeRollout, _ *v1alpha1.NodeRolloutRevision) statusError {
	for _, node := range slices.Concat(slices.DeleteFunc(heldBy(w.run, r.Name), func(n *corev1.Node) bool { return !hasFailure(n) }), timedOutNodes(w.run, r)) {
		if _, shown := waitOf(r, node.Name); !shown {
			return statusErrorf("failure not shown", "does not name node %s, which has failed", node.Name)
		}
	}
	return statusError{}
}

// checkWaitsListed checks that status.waiting lists each node that stands still, with the pod that blocks its drain.
func (w *statuses) checkWaitsListed(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) statusError {
	held, moving := heldBy(w.run, r.Name), false
	for _, node := range held {
		work := workOn(w.run, node)
		wait, shown := waitOf(r, node.Name)
		left := podsToDrain(w.run, rolloutNode{r.Name, node.Name})
		named := func(p *corev1.Pod) bool { return strings.Contains(wait.Message, p.Namespace+"/"+p.Name) }
		switch {
		case !shown && w.overdue(node, work, left):
			return statusErrorf("wait not explained", "does not say what node %s has long been waiting for", node.Name)
		case work.Order != nil, work.Stage == nodestate.StageSoaking, w.run.Now().Before(work.ReadinessStaleUntil), awaitsRestartedMembers(work, w.run.Now()), awaitsBalancers(r, node, work, w.run.Now()),
			slices.ContainsFunc(left, terminating), !configSynced(w.run, r):
			moving = moving || !shown
		case !shown:
			return statusErrorf("wait not explained", "does not say what node %s waits for", node.Name)
		case wait.Reason == v1alpha1.ReasonDrainBlocked && !slices.ContainsFunc(left, named):
			return statusErrorf("wait not explained", "names no pod that is in the way of the drain of node %s", node.Name)
		}
	}
	phase := r.Status.Phase
	if phase == v1alpha1.PhaseProgressing && !moving && configSynced(w.run, r) && !w.allDone(r, rev) {
		return statusErrorf("wrong phase", "has the phase Progressing, and no node is moving")
	}
	holdsAll := []string{
		v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonNoSlot, v1alpha1.ReasonGateClosed,
		v1alpha1.ReasonDependencyNotReady, v1alpha1.ReasonDependencyNotFound, v1alpha1.ReasonDependencyCycle,
	}
	if phase == v1alpha1.PhaseBlocked && len(r.Status.Waiting) == 0 && !slices.Contains(holdsAll, progressReason(r.Status.Conditions)) {
		return statusErrorf("wait not explained", "has the phase Blocked, and names no node")
	}
	return statusError{}
}

// overdue reports whether a node whose work looks under way has waited so long that status must list it.
func (w *statuses) overdue(node *corev1.Node, work *nodestate.Work, left []*corev1.Pod) bool {
	switch pod := orderedPod(w.run, work.Order); {
	case whyMustRelease(w.run, rolloutNode{work.Rollout, node.Name}, work.Revision) != "":
		return false
	case pod != nil:
		return pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil &&
			(work.Order.Stage == v1alpha1.PodStageSkipIf || work.Order.Stage == v1alpha1.PodStageGate || work.Order.Stage == v1alpha1.PodStageVerify)
	case work.Stage == nodestate.StageDraining:
		return slices.ContainsFunc(left, func(p *corev1.Pod) bool {
			return p.DeletionTimestamp != nil && w.run.Now().Sub(p.DeletionTimestamp.Time) > 2*usualRequeue+watchDelay
		})
	}
	return work.Stage == nodestate.StageSoaking && !kube.NodeReady(node)
}

// checkWaitReasons checks that each reason in status.waiting is true.
func (w *statuses) checkWaitReasons(r *v1alpha1.NodeRollout, _ *v1alpha1.NodeRolloutRevision) statusError {
	for _, wait := range r.Status.Waiting {
		node, holds := getNode(w.run, wait.Node), true
		switch {
		case node == nil:
			holds = wait.Node != ""
		case holder(node) == r.Name:
			holds = w.reasonMayHold(r, node, wait.Reason)
		case nodestate.Held(node):
		case wait.Reason == v1alpha1.ReasonNodeNotReady:
			holds = !kube.NodeReady(node)
		case wait.Reason == v1alpha1.ReasonNodeCordoned:
			holds = whyOutOfService(node) != ""
		case wait.Reason == v1alpha1.ReasonProtectedPods:
			holds = protectedPodOn(w.run, r, node) != ""
		case wait.Reason == v1alpha1.ReasonNoSlot:
			// A rollout's own limits block all of its nodes alike, so status lists no single node for them.
			holds = len(w.counts) > 1 || len(slotsIn(w.run)) != len(heldBy(w.run, r.Name)) || len(slotsIn(w.run)) >= nodestate.MaxSlots
		case wait.Reason == v1alpha1.ReasonDependencyNotReady:
			holds = dependencyMayBlock(w.run, r, node)
		case wait.Reason == v1alpha1.ReasonNewerState:
			holds = recordFromNewerRelease(node, r.Name)
		}
		if !holds {
			return statusErrorf("wrong reason", "gives %s as the reason why node %s waits, which is not true", wait.Reason, wait.Node)
		}
	}
	return statusError{}
}

// reasonMayHold reports whether a held node could be waiting for this reason.
func (w *statuses) reasonMayHold(r *v1alpha1.NodeRollout, node *corev1.Node, reason string) bool {
	work := workOn(w.run, node)
	switch {
	case w.run.Now().Before(work.NotBefore):
		// A node in a backoff keeps the reason from its last try.
		return true
	case reason == v1alpha1.ReasonNodeNotReady:
		return !kube.NodeReady(node) || work.Order != nil && work.Order.Stage == v1alpha1.PodStageInterrupt || node.Status.NodeInfo.BootID == ""
	case reason == v1alpha1.ReasonPaused:
		return r.Spec.Paused
	case reason == v1alpha1.ReasonOutsideWindow:
		return len(r.Spec.Windows) > 0
	case reason == v1alpha1.ReasonPodNotStarted:
		pod := orderedPod(w.run, work.Order)
		return pod == nil || pod.Status.Phase == corev1.PodPending
	}
	return true
}

func checkQuorumCounts(world view, q *v1alpha1.Quorum) statusError {
	pods := membersOf(world, q)
	available := countFunc(pods, kube.PodServing)
	s, found := &q.Status, len(pods) >= int(q.Spec.Members)
	switch {
	case q.Spec.StatefulSetName != "" && followedStatefulSet(world, q) == nil && !meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionMembersFound):
	case int(s.Members) != len(pods) || int(s.AvailableMembers) != available || int(s.RequiredMembers) != requiredMembers(q, pods):
		return statusErrorf("wrong count", "has %d members, %d available and %d required, where there are %d, %d and %d",
			s.Members, s.AvailableMembers, s.RequiredMembers, len(pods), available, requiredMembers(q, pods))
	case meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionMembersFound) != found:
		return statusErrorf("wrong condition", "has the condition MembersFound %t", !found)
	}
	return statusError{}
}

// Explains reports whether the rollout that holds a node lists it in status.waiting, or that list is full.
func Explains(world kube.Reader, node string) bool {
	r := getRollout(world, holder(getNode(world, node)))
	if r == nil {
		return false
	}
	_, explained := waitOf(r, node)
	return explained
}
