package decision

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// gateRest is how long no node starts after the gate was closed to one.
	gateRest = time.Minute
	// Each drain evicts pods anew, so one that has timed out rests for firstDrainRest, and twice as long each further time.
	firstDrainRest = 30 * time.Minute
	maxDrainRest   = 8 * time.Hour
	// maxSaid bounds what is quoted of a gate's termination message.
	maxSaid = 200
)

// GateSays comes before the gate's own words in a message.
const GateSays = "; it says: "

// Rest is how much longer a setback keeps its node from starting, under this generation of the rollout.
func Rest(s *nodestate.Setback, generation int64, now time.Time) time.Duration {
	// A time that is yet to come would strand the node.
	if s == nil || s.Generation != generation || s.At.Sub(now) > poll {
		return 0
	}
	return max(s.At.Add(restAfter(s)).Sub(now), 0)
}

func restAfter(s *nodestate.Setback) time.Duration {
	if s.Reason == v1alpha1.ReasonGateClosed {
		return gateRest
	}
	return min(firstDrainRest<<min(max(s.Tries-1, 0), 8), maxDrainRest)
}

func (t *turn) setback(reason, message string) *nodestate.Setback {
	return &nodestate.Setback{Cause: nodestate.Cause{Reason: reason, Message: message}, Revision: t.work.Revision, At: t.Now, Generation: t.Generation}
}

// timedOut gives the node back, so that it serves again and the others go on.
func (t *turn) timedOut() Step {
	s, pod := t.setback(v1alpha1.ReasonDrainTimeout, ""), t.culprit()
	if s.Tries = 1; t.record.Setback != nil && t.record.Setback.Revision == s.Revision {
		s.Tries += t.record.Setback.Tries
	}
	if pod.DeletionTimestamp == nil {
		s.Pod = &nodestate.PodRef{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	}
	s.Message = fmt.Sprintf("the drain timed out after %s, with pod %s still there; attempt %d is due at %s",
		t.Spec.Drain.Timeout.Duration, kube.PodName(pod), s.Tries+1, s.At.Add(restAfter(s)).Format(time.RFC3339))
	if t.record.Setback = s; t.strands(t.survey(), 0) {
		t.record.Stranded = t.work.Revision
	}
	return t.giveBack(poll)
}

// culprit is the pod that has most likely held the drain up. Members and DaemonSets stay behind for the others.
func (t *turn) culprit() *corev1.Pod {
	var blocked, refused, leaving, behind *corev1.Pod
	decide := t.drainOrProtect()
	for _, pod := range t.pods() {
		switch action := decide(pod).Action; {
		case action == drain.Ignore:
		case action == drain.Block:
			blocked = cmp.Or(blocked, pod)
		case action == drain.Wait:
			leaving = cmp.Or(leaving, pod)
		case kube.DaemonSet(pod) == "" && len(t.membersOf(pod)) == 0:
			refused = cmp.Or(refused, pod)
		case behind == nil || kube.DaemonSet(behind) != "":
			behind = pod
		}
	}
	return cmp.Or(blocked, refused, leaving, behind)
}

func (t *turn) gating() Step {
	// A node that was refused, and is kept for its pods, would otherwise run one gate after another.
	if !t.work.Uncordoned.IsZero() {
		if objection := t.finalObjection(t.plan()); objection.Reason != "" {
			return t.refused(objection)
		}
	}
	return t.orderCheck(v1alpha1.PodStageGate, nodestate.StageGating)
}

func (t *turn) gateOpened() {
	if t.work.GatePassed = true; t.record.Setback != nil && t.record.Setback.Reason == v1alpha1.ReasonGateClosed {
		t.record.Setback = nil
	}
}

// gateClosed takes any end but success for a no, since a gate that cannot run has vouched for nothing.
func (t *turn) gateClosed(why string) {
	message := "the gate is closed: " + why
	if pod := t.orderedPod(); pod != nil && len(pod.Status.ContainerStatuses) > 0 {
		if end := pod.Status.ContainerStatuses[0].State.Terminated; end != nil && strings.TrimSpace(end.Message) != "" {
			said := strings.Join(strings.Fields(end.Message), " ")
			message += GateSays + strings.ToValidUTF8(said[:min(len(said), maxSaid)], "")
		}
	}
	t.succeed()
	t.record.Setback = t.setback(v1alpha1.ReasonGateClosed, message)
}
