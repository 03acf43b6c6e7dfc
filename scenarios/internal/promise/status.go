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

// mostWaiting is how many nodes status.waiting names.
const mostWaiting = 10

// watchStatus is StatusTrue: once the cluster is at rest, the status of each rollout and
// Quorum agrees with it, and a rollout that stands still says what it waits for.
func watchStatus(run *observer) {
	w := &statuses{casualties: trackCasualties(run), counts: takeCensus(run), specs: newArchive(run).specs, tampered: map[string]bool{}}
	onForget(run, func(j job, byOthers bool) {
		w.tampered[j.rollout] = w.tampered[j.rollout] || byOthers && getNode(run, j.node) != nil
	})
	w.atRest(shortRest, func() {
		w.judge(w.figures, w.phase, w.failuresShown)
		for _, q := range quorumsIn(run, "") {
			w.report(q, quorumFigures(run, q))
		}
	})
	w.atRest(longRest, func() { w.judge(w.explained, w.truthful) })
}

type statuses struct {
	*casualties
	counts map[string]*census
	specs  map[string][]*v1alpha1.NodeRolloutSpec
	// tampered holds the rollouts of which a node's label and record may disagree.
	tampered map[string]bool
}

// lie is how a status is wrong, in words that follow "The status of x". The zero value is none.
type lie struct{ cause, words string }

func lief(cause, format string, args ...any) lie { return lie{cause, fmt.Sprintf(format, args...)} }

func (w *statuses) judge(checks ...func(*v1alpha1.NodeRollout, *v1alpha1.NodeRolloutRevision) lie) {
	for _, r := range allRollouts(w.run) {
		rev := latest(w.run, r)
		switch {
		case retired(r):
		case r.Status.ObservedGeneration != r.Generation:
			w.report(r, lief("stale status", "is about generation %d, and the spec is at %d", r.Status.ObservedGeneration, r.Generation))
		case !valid(w.run, r):
			if progressReason(r.Status.Conditions) != v1alpha1.ReasonInvalidSpec || r.Status.Phase != v1alpha1.PhaseFailed {
				w.report(r, lief("wrong phase", "does not say that its spec is invalid"))
			}
		case rev != nil && !w.tampered[r.Name]:
			for _, check := range checks {
				w.report(r, check(r, rev))
			}
		}
	}
}

func (w *statuses) report(obj client.Object, l lie) {
	if w.run.Tested(); l.cause != "" {
		key := kube.KeyOf(obj)
		w.run.Fail(plugin.Finding{Message: fmt.Sprintf("With the cluster at rest, the status of %s %s.", key, l.words), Cause: l.cause, Objects: []kube.Key{key}})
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
	return count.having[rev.Spec.Revision] == count.nodes && len(heldBy(w.run, r.Name)) == 0
}

func (w *statuses) figures(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) lie {
	s, count := &r.Status, w.counts[r.Name]
	isReady := meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady)
	least, most := w.count(w.run, r, 0)
	for _, node := range timedOut(w.run, r) {
		if most++; holder(node) != r.Name {
			least++
		}
	}
	switch {
	case s.Revision != rev.Spec.Revision || int(s.Nodes) != count.nodes || int(s.UpdatedNodes) != count.having[rev.Spec.Revision]:
		return lief("wrong count", "has %d of %d nodes at revision %d, where %d of %d are at revision %d",
			s.UpdatedNodes, s.Nodes, s.Revision, count.having[rev.Spec.Revision], count.nodes, rev.Spec.Revision)
	case int(s.FailedNodes) < least || int(s.FailedNodes) > most:
		return lief("wrong count", "has %d nodes failed, where %d have", s.FailedNodes, least)
	case isReady && !w.allDone(r, rev), !isReady && s.Phase == v1alpha1.PhaseComplete:
		return lief("wrong condition", "has the condition Ready %t in the phase %s", isReady, s.Phase)
	case meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionConfigSynced) != synced(w.run, r):
		return lief("wrong condition", "has the condition ConfigSynced %t", !synced(w.run, r))
	case s.Phase == v1alpha1.PhaseComplete && count.nodes > 0 && !archived(rev) && !succeeded(rev):
		return lief("wrong condition", "is Complete, and revision %s has not succeeded", rev.Name)
	}
	return lie{}
}

func (w *statuses) phase(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) lie {
	is, reason, done := r.Status.Phase, progressReason(r.Status.Conditions), w.allDone(r, rev)
	least, most := w.count(w.run, r, 0)
	limit := tolerated(r, w.counts[r.Name].nodes)
	stalled := len(timedOut(w.run, r)) > 0
	var right bool
	switch {
	case reason == v1alpha1.ReasonDeadlineExceeded:
		// A deadline that was missed stays so, though it is lifted afterwards.
		right = is == v1alpha1.PhaseFailed && slices.ContainsFunc(w.specs[r.Name], func(s *v1alpha1.NodeRolloutSpec) bool {
			return length(s.ProgressDeadline) > 0 && w.run.Now().Sub(rev.CreationTimestamp.Time) >= length(s.ProgressDeadline)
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
		return lie{}
	}
	return lief("wrong phase", "has the phase %s (%s), which its spec and its nodes do not bear out", is, reason)
}

func waitOf(r *v1alpha1.NodeRollout, node string) (v1alpha1.WaitingNode, bool) {
	i := slices.IndexFunc(r.Status.Waiting, func(n v1alpha1.WaitingNode) bool { return n.Node == node })
	if i < 0 {
		return v1alpha1.WaitingNode{}, len(r.Status.Waiting) >= mostWaiting
	}
	return r.Status.Waiting[i], true
}

func (w *statuses) failuresShown(r *v1alpha1.NodeRollout, _ *v1alpha1.NodeRolloutRevision) lie {
	for _, node := range slices.Concat(slices.DeleteFunc(heldBy(w.run, r.Name), func(n *corev1.Node) bool { return !hasFailure(n) }), timedOut(w.run, r)) {
		if _, shown := waitOf(r, node.Name); !shown {
			return lief("failure not shown", "does not name node %s, which has failed", node.Name)
		}
	}
	return lie{}
}

// explained sees that a node which stands still is named, with the pod that blocks its drain.
func (w *statuses) explained(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) lie {
	held, moving := heldBy(w.run, r.Name), false
	for _, node := range held {
		work := workOn(w.run, node)
		wait, shown := waitOf(r, node.Name)
		left := undrained(w.run, job{r.Name, node.Name})
		named := func(p *corev1.Pod) bool { return strings.Contains(wait.Message, p.Namespace+"/"+p.Name) }
		switch {
		case !shown && w.overdue(node, work, left):
			return lief("wait not explained", "does not say what node %s has long been waiting for", node.Name)
		case work.Order != nil, work.Stage == nodestate.StageSoaking, w.run.Now().Before(work.ReadinessStaleUntil), settling(work, w.run.Now()), awaitsBalancers(r, node, work, w.run.Now()),
			slices.ContainsFunc(left, terminating), !synced(w.run, r):
			moving = moving || !shown
		case !shown:
			return lief("wait not explained", "does not say what node %s waits for", node.Name)
		case wait.Reason == v1alpha1.ReasonDrainBlocked && !slices.ContainsFunc(left, named):
			return lief("wait not explained", "names no pod that is in the way of the drain of node %s", node.Name)
		}
	}
	phase := r.Status.Phase
	if phase == v1alpha1.PhaseProgressing && !moving && synced(w.run, r) && !w.allDone(r, rev) {
		return lief("wrong phase", "has the phase Progressing, and no node is moving")
	}
	holdsAll := []string{
		v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonNoSlot, v1alpha1.ReasonGateClosed,
		v1alpha1.ReasonDependencyNotReady, v1alpha1.ReasonDependencyNotFound, v1alpha1.ReasonDependencyCycle,
	}
	if phase == v1alpha1.PhaseBlocked && len(r.Status.Waiting) == 0 && !slices.Contains(holdsAll, progressReason(r.Status.Conditions)) {
		return lief("wait not explained", "has the phase Blocked, and names no node")
	}
	return lie{}
}

// overdue reports whether a node whose work looks under way has waited too long for that to be ordinary.
func (w *statuses) overdue(node *corev1.Node, work *nodestate.Work, left []*corev1.Pod) bool {
	switch pod := orderedPod(w.run, work.Order); {
	case withdrawn(w.run, job{work.Rollout, node.Name}, work.Revision) != "":
		return false
	case pod != nil:
		return pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil &&
			(work.Order.Stage == v1alpha1.PodStageSkipIf || work.Order.Stage == v1alpha1.PodStageGate || work.Order.Stage == v1alpha1.PodStageVerify)
	case work.Stage == nodestate.StageDraining:
		return slices.ContainsFunc(left, func(p *corev1.Pod) bool {
			return p.DeletionTimestamp != nil && w.run.Now().Sub(p.DeletionTimestamp.Time) > 2*usualLook+watchDelay
		})
	}
	return work.Stage == nodestate.StageSoaking && !kube.NodeReady(node)
}

// truthful sees that what a node is said to wait for is so.
func (w *statuses) truthful(r *v1alpha1.NodeRollout, _ *v1alpha1.NodeRolloutRevision) lie {
	for _, wait := range r.Status.Waiting {
		node, so := getNode(w.run, wait.Node), true
		switch {
		case node == nil:
			so = wait.Node != ""
		case holder(node) == r.Name:
			so = w.stillSo(r, node, wait.Reason)
		case nodestate.Held(node):
		case wait.Reason == v1alpha1.ReasonNodeNotReady:
			so = !kube.NodeReady(node)
		case wait.Reason == v1alpha1.ReasonNodeCordoned:
			so = out(node) != ""
		case wait.Reason == v1alpha1.ReasonProtectedPods:
			so = protects(w.run, r, node) != ""
		case wait.Reason == v1alpha1.ReasonNoSlot:
			// A rollout's own limits hold all of its nodes alike, and name none.
			so = len(w.counts) > 1 || len(slotsIn(w.run)) != len(heldBy(w.run, r.Name)) || len(slotsIn(w.run)) >= nodestate.MaxSlots
		case wait.Reason == v1alpha1.ReasonDependencyNotReady:
			so = mayAwait(w.run, r, node)
		case wait.Reason == v1alpha1.ReasonNewerState:
			so = recordFromLater(node, r.Name)
		}
		if !so {
			return lief("wrong reason", "gives %s as the reason why node %s waits, which is not so", wait.Reason, wait.Node)
		}
	}
	return lie{}
}

// stillSo reports whether a held node may be waiting for this reason.
func (w *statuses) stillSo(r *v1alpha1.NodeRollout, node *corev1.Node, reason string) bool {
	work := workOn(w.run, node)
	switch {
	case w.run.Now().Before(work.NotBefore):
		// A node that backs off keeps the reason of its last try.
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

func quorumFigures(world view, q *v1alpha1.Quorum) lie {
	pods := membersOf(world, q)
	available := countFunc(pods, kube.PodServing)
	s, found := &q.Status, len(pods) >= int(q.Spec.Members)
	switch {
	case q.Spec.StatefulSetName != "" && followed(world, q) == nil && !meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionMembersFound):
	case int(s.Members) != len(pods) || int(s.AvailableMembers) != available || int(s.RequiredMembers) != required(q, pods):
		return lief("wrong count", "has %d members, %d available and %d required, where there are %d, %d and %d",
			s.Members, s.AvailableMembers, s.RequiredMembers, len(pods), available, required(q, pods))
	case meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionMembersFound) != found:
		return lief("wrong condition", "has the condition MembersFound %t", !found)
	}
	return lie{}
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
