package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/clock"
)

// overdueRetry is the time allowed for the next try at reporting a deadline that has been missed.
const overdueRetry = 3 * time.Second

// Deadlines tells the rate limiter when each rollout must next be reconciled. The zero value is ready.
type Deadlines struct {
	mu  sync.Mutex
	due map[reconcile.Request]time.Time
}

// Left is a requeue.TimeLeft.
func (d *Deadlines) Left(req reconcile.Request) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	due, ok := d.due[req]
	if !ok {
		return 0
	}
	if left := clock.Until(due); left > 0 {
		return left
	}
	return overdueRetry
}

// set stores a rollout's earliest deadline that has not been reported yet. Zero means that there is none.
func (d *Deadlines) set(rollout string, due time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if due.IsZero() {
		delete(d.due, rolloutRequest(rollout))
		return
	}
	if d.due == nil {
		d.due = map[reconcile.Request]time.Time{}
	}
	d.due[rolloutRequest(rollout)] = due
}

// deadline is when a revision runs out of time, or zero if it cannot.
func deadline(rollout *v1alpha1.NodeRollout, r *v1alpha1.NodeRolloutRevision) time.Time {
	limit := rollout.Spec.ProgressDeadline
	if limit == nil || limit.Duration <= 0 || archived(r) || succeeded(r) {
		return time.Time{}
	}
	return r.CreationTimestamp.Add(limit.Duration)
}

// nextDeadline returns the earliest deadline that status does not yet show as missed, or zero.
func nextDeadline(rollout *v1alpha1.NodeRollout, revisions []*v1alpha1.NodeRolloutRevision) time.Time {
	var next time.Time
	for _, r := range revisions {
		shown := exceeded(r)
		if r.Spec.Revision >= rollout.Status.Revision {
			shown = shown && rollout.Status.Phase == v1alpha1.PhaseFailed
		}
		if due := deadline(rollout, r); !due.IsZero() && !shown && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	return next
}

// deadlineFromCache is for a reconcile that could not read enough to know the deadline itself.
func (c *Controller) deadlineFromCache(ctx context.Context, name string) {
	rollout := &v1alpha1.NodeRollout{}
	if c.Client.Get(ctx, client.ObjectKey{Name: name}, rollout) != nil {
		return
	}
	if revisions, _, err := listRevisions(ctx, c.Client, rollout); err == nil {
		if due := nextDeadline(rollout, revisions); !due.IsZero() {
			c.inbox.deadlines.set(name, due)
		}
	}
}

func archived(r *v1alpha1.NodeRolloutRevision) bool {
	return r.Spec.LifecycleState == v1alpha1.LifecycleArchived
}

func succeeded(r *v1alpha1.NodeRolloutRevision) bool {
	return meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionSucceeded)
}

func exceeded(r *v1alpha1.NodeRolloutRevision) bool {
	c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionProgressing)
	return c != nil && c.Reason == v1alpha1.ReasonDeadlineExceeded
}
