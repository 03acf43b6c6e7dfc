package promise

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	reportTime = 5 * time.Second
	// longestBackoff is how long core may back off after the API
	// server has rejected the status write that reports the deadline.
	longestBackoff = 30 * time.Second
)

// watchDeadlines checks DeadlineReported: status shows a missed deadline within 5 s of when the
// controller could see and write it. Neither a missed deadline nor a success is taken back.
func watchDeadlines(run *observer) {
	w := &deadlines{run: run, pending: map[string]*pendingDeadline{}}
	on(run, rolloutKind, func(c *kube.Change, _, _ *v1alpha1.NodeRollout) { w.review(c.Key.Name) })
	on(run, revisionKind, func(_ *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if after == nil {
			w.review(before.Spec.Rollout)
			return
		}
		w.review(after.Spec.Rollout)
		if before != nil {
			w.judgeReversal(before, after)
		}
	})
	onEvent(run, func(c *kube.Call) {
		if c.Err != nil && !apierrors.IsNotFound(c.Err) && c.Request.Kind.Group == rolloutKind.Group && c.Request.Kind.Kind != quorumKind.Kind {
			w.lastRefusal = run.Now()
		}
	})
}

type deadlines struct {
	run     *observer
	pending map[string]*pendingDeadline
	// lastRefusal is when a call about a rollout or a revision last failed.
	lastRefusal time.Time
}

// pendingDeadline is a progress deadline that status does not show as missed yet.
type pendingDeadline struct {
	revision string
	due      time.Time
	stop     func()
}

func underWay(reason string) bool {
	return reason == "" || reason == v1alpha1.ReasonRollingOut || reason == v1alpha1.ReasonRetrying
}

func succeeded(rev *v1alpha1.NodeRolloutRevision) bool {
	return meta.IsStatusConditionTrue(rev.Status.Conditions, v1alpha1.ConditionSucceeded)
}

// unreported returns a rollout's latest revision and its deadline. The name is empty
// if status already shows the deadline as missed, or the deadline no longer matters.
func (w *deadlines) unreported(r *v1alpha1.NodeRollout) (revision string, due time.Time) {
	if goneOrDeleting(r) || durationOf(r.Spec.ProgressDeadline) <= 0 || !valid(w.run, r) {
		return "", due
	}
	rev := latestRevision(w.run, r)
	if rev == nil || archived(rev) || succeeded(rev) {
		return "", due
	}
	hidden := progressReason(rev.Status.Conditions) == v1alpha1.ReasonDeadlineExceeded && (r.Status.Phase == v1alpha1.PhaseProgressing || r.Status.Phase == v1alpha1.PhaseBlocked)
	if !underWay(progressReason(rev.Status.Conditions)) && !hidden {
		return "", due
	}
	return rev.Name, rev.CreationTimestamp.Add(r.Spec.ProgressDeadline.Duration)
}

func (w *deadlines) review(rollout string) {
	revision, due := w.unreported(getRollout(w.run, rollout))
	if d := w.pending[rollout]; d != nil {
		if d.revision == revision && d.due.Equal(due) {
			return
		}
		d.stop()
		delete(w.pending, rollout)
	}
	if revision == "" {
		return
	}
	d := &pendingDeadline{revision: revision, due: due}
	w.pending[rollout] = d
	d.stop = w.run.After(due.Sub(w.run.Now()), func() {
		w.run.Tested()
		w.await(d, reportTime)
	})
}

func (w *deadlines) await(d *pendingDeadline, within time.Duration) {
	d.stop = w.run.Await(plugin.Goal{Name: "the deadline of revision " + d.revision + " shows", Within: within, Despite: w.allowsReporting, Overdue: func() {
		if left := w.lastRefusal.Add(longestBackoff + reportTime).Sub(w.run.Now()); left > 0 && !w.lastRefusal.Before(d.due) {
			w.await(d, left)
			return
		}
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("Revision %s passed its progress deadline %s ago, and status still does not say so, though the controller could see and write it.",
				d.revision, w.run.Now().Sub(d.due).Round(time.Second)),
			Cause: "deadline shown late", Objects: []kube.Key{{Kind: revisionKind, Name: d.revision}},
		})
	}})
}

// allowsReporting reports whether a fault leaves the controller able to watch
// rollouts and revisions. Rejected writes are handled through lastRefusal.
func (w *deadlines) allowsReporting(f *kube.Fault) bool {
	if !f.HindersController {
		return true
	}
	steps := w.run.Scenario().Steps
	if f.ID < len(steps) && steps[f.ID].APIFault != nil && steps[f.ID].APIFault.Delay > 0 {
		return false // Any slow call holds up the whole reconcile.
	}
	return !f.Kind.Empty() && f.Kind != rolloutKind && f.Kind != revisionKind
}

func (w *deadlines) judgeReversal(before, after *v1alpha1.NodeRolloutRevision) {
	key := kube.KeyOf(after)
	if succeeded(before) && !succeeded(after) && w.run.Blames(func(view) bool { return true }) {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller cleared the Succeeded condition of revision %s.", after.Name),
			Cause:   "success taken back", Objects: []kube.Key{key},
		})
	}
	if progressReason(before.Status.Conditions) != v1alpha1.ReasonDeadlineExceeded || !underWay(progressReason(after.Status.Conditions)) || succeeded(after) {
		return
	}
	if w.run.Blames(func(world view) bool {
		r := getRollout(world, after.Spec.Rollout)
		return r != nil && durationOf(r.Spec.ProgressDeadline) > 0 && w.run.Now().After(after.CreationTimestamp.Add(r.Spec.ProgressDeadline.Duration))
	}) {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller took back the missed deadline of revision %s, and reported %s again.", after.Name, progressReason(after.Status.Conditions)),
			Cause:   "deadline flips", Objects: []kube.Key{key},
		})
	}
}
