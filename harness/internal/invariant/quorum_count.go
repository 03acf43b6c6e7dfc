package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// pods lists a quorum's members, without those whose teardown was asked for.
func (w *quorums) pods(world kube.Reader, q *quorum) []*corev1.Pod {
	objects := world.List(kube.PodKind, q.namespace, q.selector)
	pods := make([]*corev1.Pod, 0, len(objects))
	for _, obj := range objects {
		if !w.causes.isTornDown(obj) {
			pods = append(pods, obj.(*corev1.Pod))
		}
	}
	return pods
}

// tally counts a quorum's members as a disruption would leave them.
type tally struct {
	available, missing int
	// hit holds the serving members that the disruption takes down, and down those that were unavailable already.
	hit, down []kube.Key
	why       []string
	// unready counts the disrupted members that are running but not ready. Elsewhere counts
	// the members that the controller is disrupting on other nodes.
	unready, elsewhere int
}

func (t *tally) tooManyAtOnce(q *quorum) bool {
	return t.unready > 0 && t.elsewhere > 0 && t.unready+t.elsewhere > q.atOnce()
}

func (w *quorums) tally(world kube.Reader, q *quorum, d *disruption, since time.Time) tally {
	pods := w.pods(world, q)
	t := tally{missing: q.members - len(pods)}
	for _, pod := range pods {
		here := pod.Spec.NodeName == d.node
		hit := here && d.hits(pod) && w.interrupts.tookDown(pod) == ""
		if hit && notServing(world, pod) == "" {
			t.hit = append(t.hit, podKey(pod))
			continue
		}
		if why := w.unavailable(world, pod, d.node, since); why == "" {
			t.available++
		} else {
			t.down, t.why = append(t.down, podKey(pod)), append(t.why, why)
		}
		// Replacing a pod that has crashed is a repair, and cannot make it any worse.
		if hit && started(pod) && !w.warnings.isOff(d.node) && (!d.removes || !crashed(pod)) {
			t.unready++
		} else if !here && !w.interrupts.removed[pod.UID] && w.interrupts.interrupting(pod) {
			t.elsewhere++
		}
	}
	for _, pod := range q.evicted {
		if pod.Spec.NodeName != d.node && w.stillEvicted(pod) {
			t.elsewhere++
		}
	}
	return t
}

// stillEvicted reports whether a running member that the controller removed is still absent for that
// reason: it is terminating, or it waits for the controller to uncordon its node.
func (w *quorums) stillEvicted(pod *corev1.Pod) bool {
	present := w.run.Get(podKey(pod))
	return started(pod) && !crashed(pod) && (w.warnings.cordoned[pod.Spec.NodeName] || present != nil && present.GetUID() == pod.UID)
}

func (t *tally) explain() string {
	var parts []string
	for i, key := range t.down {
		parts = append(parts, key.Name+" was "+t.why[i])
	}
	if t.missing == 1 {
		parts = append(parts, "one was missing")
	} else if t.missing > 1 {
		parts = append(parts, fmt.Sprintf("%d were missing", t.missing))
	}
	if len(parts) == 0 {
		return ""
	}
	return ": " + listed(parts)
}

// recount updates a quorum's size, its coverage and its lane in the timeline. It also
// records a loss, which is an outage that was not the controller's doing.
func (w *quorums) recount(q *quorum) {
	if !w.started {
		return
	}
	pods := w.pods(w.run, q)
	var actual tally
	available := 0
	for _, pod := range pods {
		why, stopped := w.unavailable(w.run, pod, "", w.run.Now()), notServing(w.run, pod)
		if stopped == "" && w.warnings.isOff(pod.Spec.NodeName) {
			why, stopped = "on a machine that is down", "on a machine that is down"
		}
		if why == "" {
			available++
			why = "available"
		}
		if stopped == "" {
			actual.available++
		} else {
			actual.down, actual.why = append(actual.down, podKey(pod)), append(actual.why, stopped)
		}
		if w.run.Drawing() {
			w.run.Draw(Lane{Group: groupMember, Name: pod.Namespace + "/" + pod.Name, State: why, Bad: stopped != ""})
		}
	}
	q.members = max(q.members, min(q.target(), actual.available))
	actual.missing = q.members - len(pods)
	q.mostServing = max(q.mostServing, actual.available)
	q.checkGuess(actual.available)
	required := q.required()
	lost := q.formed && actual.available < required
	if lost && !q.lost && !q.blamed {
		w.run.RecordLoss(plugin.Finding{
			Message: fmt.Sprintf("Quorum %s fell to %d of its %d members where it needs %d, through nothing that the controller could have foreseen%s.",
				q.name, actual.available, q.members, required, actual.explain()),
			Cause:   "quorum lost",
			Objects: slices.Clone(actual.down),
		})
	}
	if available >= q.members {
		q.evicted = nil
		for _, confirm := range q.suspicions {
			confirm()
		}
		q.suspicions = nil
	}
	q.blamed = q.blamed && (lost || !q.lost) && available <= required && available < q.members
	q.lost, q.formed = lost, q.formed || actual.available >= required
	q.everFormed = q.everFormed || q.formed && q.members > 0
	if q.formed && available <= required && available < q.members {
		w.run.Tested()
	}
	w.run.Draw(Lane{Group: groupQuorum, Name: q.name, State: q.state(available), Value: available, Required: required, Bad: available < required})
}

func (q *quorum) state(available int) string {
	switch {
	case available < q.required():
		return "lost"
	case available >= q.members:
		return "whole"
	case available == q.required():
		return "at its limit"
	default:
		return "degraded"
	}
}

// unformed says which quorum could not be judged because it never formed, if any.
func (w *quorums) unformed() string {
	for _, q := range w.all {
		if q.everFormed || q.members == 0 || q.inferred {
			continue
		}
		return fmt.Sprintf("quorum %s never formed, so QuorumSafety could not judge it: it needs %d ready members and never had more than %d; its selector (%s) matches %d pods in namespace %s",
			q.name, q.required(), q.mostServing, q.selector, len(w.pods(w.run, q)), q.namespace)
	}
	return ""
}
