package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// repairTimeout is how long to wait for a member that was already broken before the work. The change may not fix
// it, or it may need a second member to recover. Every check still counts it as down.
const repairTimeout = 5 * time.Minute

func describeMember(m nodestate.Member) string {
	switch {
	case m.Quorum != "":
		return "member " + m.Pod + " of quorum " + m.Namespace + "/" + m.Quorum
	case m.DaemonSet != "":
		return "the pod of DaemonSet " + m.Namespace + "/" + m.DaemonSet
	}
	return "pod " + m.Namespace + "/" + m.Pod
}

func (t *transition) quorumOf(m nodestate.Member) (Quorum, bool) {
	quorums := t.quorums()
	if i := slices.IndexFunc(quorums, func(q Quorum) bool { return q.Has(m) }); i >= 0 {
		return quorums[i], true
	}
	return Quorum{}, false
}

// podsOf returns a tracked pod, or its replacements, among the pods on the node.
func (t *transition) podsOf(m nodestate.Member) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(t.pods()), func(pod *corev1.Pod) bool {
		same := pod.Name == m.Pod || (m.DaemonSet != "" && kube.DaemonSet(pod) == m.DaemonSet)
		return pod.Namespace != m.Namespace || !same
	})
}

// readyFromBeforeRestart reports whether a restarted pod still shows the readiness that it had before.
func (t *transition) readyFromBeforeRestart(m nodestate.Member) bool {
	return m.Restarted && slices.ContainsFunc(t.podsOf(m), func(pod *corev1.Pod) bool { return kube.Serving(pod) && quorum.StatusPredatesRestart(m, pod) })
}

// readyAgain matches a pod that is ready, and whose status is newer than any restart of the member.
func readyAgain(m nodestate.Member) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return kube.Serving(pod) && !quorum.StatusPredatesRestart(m, pod) }
}

// readyAfterRestart reports whether a restarted pod is ready in a newer container than it had.
func (t *transition) readyAfterRestart(m nodestate.Member) bool {
	return m.Restarted && slices.ContainsFunc(t.podsOf(m), readyAgain(m))
}

// recovered reports whether a pod that was disturbed, or its replacement, is ready again.
func (t *transition) recovered(m nodestate.Member) bool {
	if m.Quorum != "" {
		q, declared := t.quorumOf(m)
		return !declared || t.rejoined(q, m) || t.repairTimedOut(m)
	}
	// A pod that its owner has taken off the node is not waited for.
	here := t.podsOf(m)
	if m.DaemonSet == "" {
		here = slices.DeleteFunc(here, kube.Finished)
	}
	// A DaemonSet needs a moment to see that the taint has gone.
	awaited := m.NamedByInterrupt || (m.DaemonSet != "" && len(t.Spec.Drain.DaemonSets) > 0 && t.Now.Sub(t.Work.UncordonedAt) < poll)
	return (len(here) == 0 && !awaited) || slices.ContainsFunc(here, readyAgain(m))
}

func (t *transition) repairTimedOut(m nodestate.Member) bool {
	return !m.DownSince.IsZero() && t.Now.Sub(m.DownSince) >= repairTimeout && t.Now.Sub(t.Work.Interrupted) >= repairTimeout && !t.readyFromBeforeRestart(m)
}

// rejoined reports whether a quorum member was never disturbed, or it or its replacement is ready again.
func (t *transition) rejoined(q Quorum, m nodestate.Member) bool {
	if pod := q.Pod(m.Pod); pod != nil {
		spared := pod.UID == m.UID && !m.Restarted && !m.StaysOnNode && pod.DeletionTimestamp == nil
		return spared || (kube.Serving(pod) && (pod.Spec.NodeName != t.Node.Name || !quorum.StatusPredatesRestart(m, pod)))
	}
	// A replacement with another name is recognized by its age. Any pod that is still starting may be this member's replacement.
	since, fresh := t.Work.Started.Truncate(time.Second), 0
	for _, pod := range q.Pods {
		if kube.Serving(pod) && !hasStableName(pod) && !pod.CreationTimestamp.Time.Before(since) {
			fresh++
		}
	}
	gone := 0
	for _, other := range t.Work.Members {
		if q.Has(other) && q.Pod(other.Pod) == nil {
			gone++
		}
	}
	return fresh >= gone || q.Serving() >= int(q.Quorum.Spec.Members)
}

// hasStableName reports whether the pod can only be the replacement of one with its own name.
func hasStableName(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return kube.Mirror(pod) || (owner != nil && owner.Kind == "StatefulSet")
}

// evictedAndNotBack reports whether a member was evicted, and is not back.
func (t *transition) evictedAndNotBack(m nodestate.Member) bool {
	return m.Quorum != "" && !m.Restarted && !m.StaysOnNode && !t.recovered(m)
}

// unscheduled reports whether a member has left the node, and its quorum has a pod that no node has taken.
// That may be another member, if this one's replacement took its place.
func (t *transition) unscheduled(m nodestate.Member) bool {
	if m.Quorum == "" || m.UID == "" || m.Restarted || m.StaysOnNode {
		return false
	}
	q, declared := t.quorumOf(m)
	if pod := q.Pod(m.Pod); !declared || (pod != nil && pod.UID == m.UID) {
		return false
	}
	return q.TooFewPods() || slices.ContainsFunc(q.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
}

// unschedulable reports whether a member is unscheduled because the scheduler has found no node for it.
func (t *transition) unschedulable(m nodestate.Member) bool {
	if !t.unscheduled(m) {
		return false
	}
	q, _ := t.quorumOf(m)
	return slices.ContainsFunc(q.Pods, kube.Unschedulable)
}

// unscheduledMemberObjection objects to the cordon if a quorum is below its minimum and its evicted member has no other
// node. It is also asked before cordoning. Otherwise the cordon would be set and lifted for ever.
func (t *transition) unscheduledMemberObjection() nodestate.Cause {
	for _, m := range t.Work.Members {
		if !m.DownSince.IsZero() || !t.unscheduled(m) {
			continue
		}
		if q, _ := t.quorumOf(m); q.Serving() < q.Required() {
			return nodestate.Cause{Reason: v1alpha1.ReasonPreconditionNotMet, Message: describeMember(m) + " has no other node to run on, and is needed"}
		}
	}
	return nodestate.Cause{}
}
