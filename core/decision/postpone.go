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
	// gateRetry is how long no node starts after the gate was closed to one.
	gateRetry = time.Minute
	// Every drain evicts pods again, so a drain that timed out is retried only after firstDrainRetry. The delay doubles each time.
	firstDrainRetry = 30 * time.Minute
	maxDrainRetry   = 8 * time.Hour
	// maxGateMessage bounds what is quoted of a gate's termination message.
	maxGateMessage = 200
)

// GateMessagePrefix comes before the gate's own words in a message.
const GateMessagePrefix = "; it says: "

// RetryIn is how much longer a postponed node must wait, under this generation of the rollout.
func RetryIn(s *nodestate.Postponement, generation int64, now time.Time) time.Duration {
	// A time in the future would keep the node waiting for ever.
	if s == nil || s.Generation != generation || s.At.Sub(now) > poll {
		return 0
	}
	return max(s.At.Add(retryDelay(s)).Sub(now), 0)
}

func retryDelay(s *nodestate.Postponement) time.Duration {
	if s.Reason == v1alpha1.ReasonGateClosed {
		return gateRetry
	}
	return min(firstDrainRetry<<min(max(s.Tries-1, 0), 8), maxDrainRetry)
}

func (t *transition) postponement(reason, message string) *nodestate.Postponement {
	return &nodestate.Postponement{Cause: nodestate.Cause{Reason: reason, Message: message}, Revision: t.Work.Revision, At: t.Now, Generation: t.Generation}
}

// timedOut releases a node whose drain has timed out, so that it serves again and other nodes can go on.
func (t *transition) timedOut() Step {
	s, pod := t.postponement(v1alpha1.ReasonDrainTimeout, ""), t.blockingPod()
	if s.Tries = 1; t.Record.Postponed != nil && t.Record.Postponed.Revision == s.Revision {
		s.Tries += t.Record.Postponed.Tries
	}
	if pod.DeletionTimestamp == nil {
		s.Pod = &nodestate.PodRef{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	}
	s.Message = fmt.Sprintf("the drain timed out after %s, with pod %s still there; attempt %d is due at %s",
		t.Spec.Drain.Timeout.Duration, kube.PodName(pod), s.Tries+1, s.At.Add(retryDelay(s)).Format(time.RFC3339))
	if t.Record.Postponed = s; t.memberUnscheduledFor(t.drainState(), 0) {
		t.Record.UnschedulableRevision = t.Work.Revision
	}
	return t.giveBack(poll)
}

// blockingPod returns the pod that has most likely held up the drain. Members and
// DaemonSet pods come last, since they only wait for the others.
func (t *transition) blockingPod() *corev1.Pod {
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

func (t *transition) gating() Step {
	// A node that was refused, and keeps its slot until its pods recover, would otherwise run one gate pod after another.
	if !t.Work.UncordonedAt.IsZero() {
		if objection := t.finalObjection(t.neededInterrupt()); objection.Reason != "" {
			return t.refused(objection)
		}
	}
	return t.orderCheck(v1alpha1.PodStageGate, nodestate.StageGating)
}

func (t *transition) gateOpened() {
	if t.Work.GatePassed = true; t.Record.Postponed != nil && t.Record.Postponed.Reason == v1alpha1.ReasonGateClosed {
		t.Record.Postponed = nil
	}
}

// gateClosed records a refusal by the gate. Every result but success is one, since a gate that could not run has checked nothing.
func (t *transition) gateClosed(why string) {
	message := "the gate is closed: " + why
	if pod := t.orderedPod(); pod != nil && len(pod.Status.ContainerStatuses) > 0 {
		if end := pod.Status.ContainerStatuses[0].State.Terminated; end != nil && strings.TrimSpace(end.Message) != "" {
			said := strings.Join(strings.Fields(end.Message), " ")
			message += GateMessagePrefix + strings.ToValidUTF8(said[:min(len(said), maxGateMessage)], "")
		}
	}
	t.clearFailure()
	t.Record.Postponed = t.postponement(v1alpha1.ReasonGateClosed, message)
}
