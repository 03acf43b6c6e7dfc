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

// curePatience is how long a member that was broken before the work is waited for. The change
// may not be its cure, or it may need a second member. Each check still counts it as down.
const curePatience = 5 * time.Minute

func describeMember(m nodestate.Member) string {
	switch {
	case m.Quorum != "":
		return "member " + m.Pod + " of quorum " + m.Namespace + "/" + m.Quorum
	case m.DaemonSet != "":
		return "the pod of DaemonSet " + m.Namespace + "/" + m.DaemonSet
	}
	return "pod " + m.Namespace + "/" + m.Pod
}

func (t *turn) quorumOf(m nodestate.Member) (Quorum, bool) {
	quorums := t.quorums()
	if i := slices.IndexFunc(quorums, func(q Quorum) bool { return q.Has(m) }); i >= 0 {
		return quorums[i], true
	}
	return Quorum{}, false
}

// podsOf returns the pods on the node that stand for one that was disturbed.
func (t *turn) podsOf(m nodestate.Member) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(t.pods()), func(pod *corev1.Pod) bool {
		same := pod.Name == m.Pod || (m.DaemonSet != "" && kube.DaemonSet(pod) == m.DaemonSet)
		return pod.Namespace != m.Namespace || !same
	})
}

// falselyReady reports whether a restarted pod still shows the readiness that it had before.
func (t *turn) falselyReady(m nodestate.Member) bool {
	return m.Restarted && slices.ContainsFunc(t.podsOf(m), func(pod *corev1.Pod) bool { return kube.Serving(pod) && quorum.Stale(m, pod) })
}

// readsRestarted reports whether a restarted pod is ready in a newer container than it had.
func (t *turn) readsRestarted(m nodestate.Member) bool {
	return m.Restarted && slices.ContainsFunc(t.podsOf(m), func(pod *corev1.Pod) bool { return kube.Serving(pod) && !quorum.Stale(m, pod) })
}

// recovered reports whether a pod that was disturbed, or its replacement, is ready again.
func (t *turn) recovered(m nodestate.Member) bool {
	if m.Quorum != "" {
		q, declared := t.quorumOf(m)
		return !declared || t.rejoined(q, m) || t.givenUp(m)
	}
	// A pod that its owner has taken off the node is not waited for.
	here := t.podsOf(m)
	if m.DaemonSet == "" {
		here = slices.DeleteFunc(here, kube.Finished)
	}
	// A DaemonSet needs a moment to see that the taint has gone.
	awaited := m.Named || (m.DaemonSet != "" && len(t.Spec.Drain.DaemonSets) > 0 && t.Now.Sub(t.work.Uncordoned) < poll)
	return (len(here) == 0 && !awaited) || slices.ContainsFunc(here, func(pod *corev1.Pod) bool { return kube.Serving(pod) && !quorum.Stale(m, pod) })
}

func (t *turn) givenUp(m nodestate.Member) bool {
	return !m.Down.IsZero() && t.Now.Sub(m.Down) >= curePatience && t.Now.Sub(t.work.Interrupted) >= curePatience && !t.falselyReady(m)
}

func (t *turn) rejoined(q Quorum, m nodestate.Member) bool {
	if pod := q.Pod(m.Pod); pod != nil {
		spared := pod.UID == m.UID && !m.Restarted && !m.Resident && pod.DeletionTimestamp == nil
		return spared || (kube.Serving(pod) && (pod.Spec.NodeName != t.Node.Name || !quorum.Stale(m, pod)))
	}
	// A replacement under another name is told by its age. One that is still starting may be this member's.
	since, fresh := t.work.Started.Truncate(time.Second), 0
	for _, pod := range q.Pods {
		if kube.Serving(pod) && !keepsName(pod) && !pod.CreationTimestamp.Time.Before(since) {
			fresh++
		}
	}
	gone := 0
	for _, other := range t.work.Members {
		if q.Has(other) && q.Pod(other.Pod) == nil {
			gone++
		}
	}
	return fresh >= gone || q.Serving() >= int(q.Quorum.Spec.Members)
}

// keepsName reports whether the pod can only be the replacement of one with its own name.
func keepsName(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return kube.Mirror(pod) || (owner != nil && owner.Kind == "StatefulSet")
}

// away reports whether a member was evicted, and is not back.
func (t *turn) away(m nodestate.Member) bool {
	return m.Quorum != "" && !m.Restarted && !m.Resident && !t.recovered(m)
}

// homeless reports whether a member has left the node, and its quorum has a pod that no node has taken.
// That may be another member, if this one's replacement took its place.
func (t *turn) homeless(m nodestate.Member) bool {
	if m.Quorum == "" || m.UID == "" || m.Restarted || m.Resident {
		return false
	}
	q, declared := t.quorumOf(m)
	if pod := q.Pod(m.Pod); !declared || (pod != nil && pod.UID == m.UID) {
		return false
	}
	return q.Short() || slices.ContainsFunc(q.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
}

// unplaceable reports whether a member is homeless because the scheduler has found no node.
func (t *turn) unplaceable(m nodestate.Member) bool {
	if !t.homeless(m) {
		return false
	}
	q, _ := t.quorumOf(m)
	return slices.ContainsFunc(q.Pods, kube.Unschedulable)
}

// starvation is the objection to a cordon that may be all that stands between a quorum and its majority.
// It is raised before a cordon too, or that would be set and lifted for ever.
func (t *turn) starvation() nodestate.Cause {
	for _, m := range t.work.Members {
		if !m.Down.IsZero() || !t.homeless(m) {
			continue
		}
		if q, _ := t.quorumOf(m); q.Serving() < q.Required() {
			return nodestate.Cause{Reason: v1alpha1.ReasonPreconditionNotMet, Message: describeMember(m) + " has no other node to run on, and is needed"}
		}
	}
	return nodestate.Cause{}
}
