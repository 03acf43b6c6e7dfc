package rollout

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// emitEvents turns a step that has been stored into events and metrics, and notes whether status must follow.
func (v *visit) emitEvents(o *decision.Observation, step decision.Step, stored *corev1.Node) {
	was, is := &o.Work, step.Work
	if is == nil {
		is = &nodestate.Work{}
	}
	ended := was.Order != nil && (is.Order == nil || is.Order.Pod != was.Order.Pod)
	_, hadWork := o.Node.Annotations[nodestate.AnnotationWork]
	v.statusChanged = v.statusChanged || !hadWork || is.Revision != was.Revision || is.Failure != was.Failure || is.Waiting != was.Waiting || step.Record.Postponed != o.Record.Postponed ||
		(is.Cordoned && !was.Cordoned) ||
		(ended && v.state != nil && v.state.configDeferred)
	if v.rollout == nil {
		return
	}
	say := func(kind, reason, action, note string) {
		v.Events.Eventf(v.rollout, stored, kind, reason, action, "Node %s: %s", v.name, clip(note))
	}
	if stored.Spec.Unschedulable && !o.Node.Spec.Unschedulable {
		say(corev1.EventTypeNormal, "Cordoned", "Cordon", "cordoned")
	}
	if is.Failure.Reason != "" && is.Failure != was.Failure {
		say(corev1.EventTypeWarning, knownReason(is.Failure.Reason), string(is.Stage), is.Failure.Message)
	}
	if s := step.Record.Postponed; s != nil && s != o.Record.Postponed {
		say(corev1.EventTypeWarning, knownReason(s.Reason), string(was.Stage), s.Message)
	}
	if is.Waiting.Reason != was.Waiting.Reason && is.Waiting.Reason != "" && !v.warned {
		say(corev1.EventTypeWarning, knownReason(is.Waiting.Reason), string(is.Stage), is.Waiting.Message)
	}
	if step.Permit != nil && was.Order != nil && was.Order.AwaitingPermit && is.Order.Stage == v1alpha1.PodStageInterrupt {
		say(corev1.EventTypeNormal, "InterruptOrdered", "Interrupt", describe(is.Order.Interrupt))
	}
	if !was.DrainStart.IsZero() && is.Order != nil {
		v.Metrics.Drains.WithLabelValues(was.Rollout).Observe(o.Now.Sub(was.DrainStart).Seconds())
	}
	if ended && was.Order.Stage == v1alpha1.PodStageInterrupt && step.Record.Revision == was.Revision {
		v.Metrics.Interrupts.WithLabelValues(was.Rollout).Observe(o.Now.Sub(was.Order.At).Seconds())
	}
	switch finished := step.Record.Has(o.Target.Revision, o.Target.Content) && o.Target.Revision > 0; {
	case step.Work != nil:
	case finished && step.Record.Skipped:
		say(corev1.EventTypeNormal, "NodeSkipped", "Release", "skipIf says that it needs nothing")
	case finished:
		say(corev1.EventTypeNormal, "NodeUpdated", "Release", "updated")
	default:
		say(corev1.EventTypeNormal, "NodeReleased", "Release", "given back before it was updated")
	}
}

func describe(i nodestate.Interrupt) string {
	if i.Reboot {
		return "rebooting"
	}
	return "restarting " + strings.Join(slices.Concat(i.Services, i.StaticPods), ", ")
}
