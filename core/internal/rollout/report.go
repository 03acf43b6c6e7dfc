package rollout

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/metrics"
)

const (
	maxWaiting = 10
	// maxNamed is how many nodes a message names.
	maxNamed = 3
	// maxMessage keeps a message, with the words around it, within an event's 1 kB.
	maxMessage = 700
)

// phase returns the rollout's phase, and the reason and message of its conditions.
func (p *pass) phase(s summary) (phase v1alpha1.Phase, reason, message string) {
	progress := fmt.Sprintf("%d of %d nodes updated", s.updated, s.nodes)
	detail := progress + s.detail()
	if p.blocked.Reason != "" && p.blocked.Reason != v1alpha1.ReasonTooManyFailures {
		detail += "; " + p.blocked.Message
	}
	switch {
	case p.rollout.DeletionTimestamp != nil:
		return v1alpha1.PhaseProgressing, v1alpha1.ReasonDeleting, "giving back its nodes before it is deleted" + s.detail()
	case p.state.spec.Invalid != nil:
		return v1alpha1.PhaseFailed, v1alpha1.ReasonInvalidSpec, clip(p.state.spec.Invalid.Error())
	case p.latest != nil && p.late(p.latest) && !s.complete:
		return v1alpha1.PhaseFailed, v1alpha1.ReasonDeadlineExceeded, missed(p.latest) + "; " + detail
	case p.rollout.Spec.Paused:
		return v1alpha1.PhasePaused, v1alpha1.ReasonPaused, "paused; " + detail
	case s.complete && p.config == configSynced:
		return v1alpha1.PhaseComplete, v1alpha1.ReasonSucceeded, progress
	case p.latest != nil && archived(p.latest) && !s.complete:
		return v1alpha1.PhaseFailed, v1alpha1.ReasonArchived,
			fmt.Sprintf("revision %d is archived; change the installer or the config to create a new one; %s", p.latest.Spec.Revision, detail)
	case s.halted:
		return v1alpha1.PhaseFailed, v1alpha1.ReasonTooManyFailures, decision.TooManyFailures().Message + "; " + detail
	case s.timedOut:
		return v1alpha1.PhaseFailed, v1alpha1.ReasonDrainTimeout, detail
	case s.err != nil:
		return v1alpha1.PhaseProgressing, v1alpha1.ReasonRetrying, clip(s.err.Error())
	}
	phase, reason = v1alpha1.PhaseProgressing, v1alpha1.ReasonRollingOut
	if p.config == configDeferred {
		detail += "; the ConfigMap waits for an installer to finish"
	}
	if len(s.advancing) == 0 && len(s.waiting) > 0 && (p.blocked.Reason == "" || p.blocked.Reason == v1alpha1.ReasonNodesUnavailable || p.blocked.Reason == v1alpha1.ReasonNoSlot) {
		phase, reason = v1alpha1.PhaseBlocked, s.waiting[0].Reason
	} else if len(s.advancing) == 0 && p.blocked.Reason != "" {
		phase, reason = v1alpha1.PhaseBlocked, p.blocked.Reason
	}
	if s.retrying {
		reason = v1alpha1.ReasonRetrying
	}
	return phase, knownReason(reason), detail
}

// knownReason keeps a reason that was read off a node from making status invalid.
func knownReason(reason string) string {
	if len(reason) > 64 || strings.ContainsFunc(reason, func(r rune) bool { return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') }) {
		return v1alpha1.ReasonRollingOut
	}
	return reason
}

func (p *pass) reportRollout(ctx context.Context, s summary) error {
	before := p.rollout
	if before.Status.Phase == v1alpha1.PhaseComplete && before.Status.ObservedGeneration == before.Generation && s.complete && p.config == configUnknown {
		// A failed read is no news about a rollout that is complete.
		return nil
	}
	phase, reason, message := p.phase(s)
	after := before.DeepCopy()
	st := &after.Status
	st.Phase, st.ObservedGeneration, st.Waiting = phase, before.Generation, s.waiting
	st.Nodes, st.FailedNodes = int32(s.nodes), int32(s.failed)
	if p.latest != nil {
		st.Revision, st.UpdatedNodes = p.latest.Spec.Revision, int32(s.updated)
	}
	set := func(kind string, holds bool, reason, message string) {
		meta.SetStatusCondition(&st.Conditions, condition(kind, holds, reason, message, before.Generation))
	}
	set(v1alpha1.ConditionReady, s.complete && p.config == configSynced, reason, message)
	set(v1alpha1.ConditionProgressing, phase == v1alpha1.PhaseProgressing || phase == v1alpha1.PhaseBlocked, reason, message)
	switch {
	case p.config == configSynced:
		set(v1alpha1.ConditionConfigSynced, true, v1alpha1.ReasonSynced, "the ConfigMap equals spec.config")
	case p.config == configDeferred:
		set(v1alpha1.ConditionConfigSynced, false, v1alpha1.ReasonConfigDeferred, "the ConfigMap waits for an installer to finish")
	case p.state.spec.Invalid != nil:
		set(v1alpha1.ConditionConfigSynced, false, reason, "the ConfigMap waits for a valid spec")
	case before.DeletionTimestamp == nil:
		set(v1alpha1.ConditionConfigSynced, false, v1alpha1.ReasonRetrying, "the ConfigMap could not be brought up to date")
	}
	p.updateMetrics(s, phase, reason)
	if err := p.WriteStatus(ctx, before, after); err != nil {
		return err
	}
	p.rollout = after
	if was := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionProgressing); was == nil || was.Reason != reason || before.Status.Revision != st.Revision {
		p.emitRolloutEvent(reason, message)
	}
	return nil
}

// emitRolloutEvent emits an event for the changes of reason that no other event reports.
func (p *pass) emitRolloutEvent(reason, message string) {
	switch reason {
	case v1alpha1.ReasonSucceeded, v1alpha1.ReasonPaused:
		p.Events.Eventf(p.rollout, nil, corev1.EventTypeNormal, reason, "RollOut", "%s", clip(message))
	case v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonTooManyFailures, v1alpha1.ReasonArchived:
		p.Events.Eventf(p.rollout, nil, corev1.EventTypeWarning, reason, "RollOut", "%s", clip(message))
	}
}

func (p *pass) updateMetrics(s summary, current v1alpha1.Phase, reason string) {
	m, name := p.Metrics, p.rollout.Name
	m.Nodes.WithLabelValues(name, "pending").Set(float64(max(s.nodes-s.updated-len(s.held), 0)))
	m.Nodes.WithLabelValues(name, "working").Set(float64(s.working))
	m.Nodes.WithLabelValues(name, "failed").Set(float64(s.failed))
	m.Nodes.WithLabelValues(name, "updated").Set(float64(s.updated))
	for _, phase := range []v1alpha1.Phase{v1alpha1.PhaseProgressing, v1alpha1.PhaseBlocked, v1alpha1.PhaseFailed, v1alpha1.PhasePaused, v1alpha1.PhaseComplete} {
		m.Phase.WithLabelValues(name, string(phase)).Set(metrics.Flag(phase == current))
	}
	if s.oldest.IsZero() {
		m.OldestHold.DeleteLabelValues(name)
	} else {
		m.OldestHold.WithLabelValues(name).Set(float64(s.oldest.Unix()))
	}
	m.ConfigDeferred.WithLabelValues(name).Set(metrics.Flag(p.config == configDeferred))
	m.DeadlineExceeded.WithLabelValues(name).Set(metrics.Flag(reason == v1alpha1.ReasonDeadlineExceeded))
}

func condition(kind string, holds bool, reason, message string, generation int64) metav1.Condition {
	c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: generation}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

func clip(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage], "") + "..."
}
