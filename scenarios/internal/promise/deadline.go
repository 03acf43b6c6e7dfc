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
	// longestBackoff is how long core may wait after the server has refused the very report.
	longestBackoff = 30 * time.Second
)

// watchDeadlines is DeadlineReported: a missed deadline shows within 5 s of when
// the controller could see and write it, and then stays, as a success does.
func watchDeadlines(run *observer) {
	w := &deadlines{run: run, watches: map[string]*deadline{}}
	on(run, rolloutKind, func(c *kube.Change, _, _ *v1alpha1.NodeRollout) { w.review(c.Key.Name) })
	on(run, revisionKind, func(_ *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if after == nil {
			w.review(before.Spec.Rollout)
			return
		}
		w.review(after.Spec.Rollout)
		if before != nil {
			w.judgeFlip(before, after)
		}
	})
	onEvent(run, func(c *kube.Call) {
		if c.Err != nil && !apierrors.IsNotFound(c.Err) && c.Request.Kind.Group == rolloutKind.Group && c.Request.Kind.Kind != quorumKind.Kind {
			w.refused = run.Now()
		}
	})
}

type deadlines struct {
	run     *observer
	watches map[string]*deadline
	// refused is when a call about a rollout or a revision last failed.
	refused time.Time
}

// deadline is one that has yet to show.
type deadline struct {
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

// unreported returns a rollout's revision and its deadline, unless that shows already or no longer matters.
func (w *deadlines) unreported(r *v1alpha1.NodeRollout) (revision string, due time.Time) {
	if retired(r) || length(r.Spec.ProgressDeadline) <= 0 || !valid(w.run, r) {
		return "", due
	}
	rev := latest(w.run, r)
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
	if d := w.watches[rollout]; d != nil {
		if d.revision == revision && d.due.Equal(due) {
			return
		}
		d.stop()
		delete(w.watches, rollout)
	}
	if revision == "" {
		return
	}
	d := &deadline{revision: revision, due: due}
	w.watches[rollout] = d
	d.stop = w.run.After(due.Sub(w.run.Now()), func() {
		w.run.Tested()
		w.await(d, reportTime)
	})
}

func (w *deadlines) await(d *deadline, within time.Duration) {
	d.stop = w.run.Await(plugin.Goal{Name: "the deadline of revision " + d.revision + " shows", Within: within, Despite: w.harmless, Overdue: func() {
		if left := w.refused.Add(longestBackoff + reportTime).Sub(w.run.Now()); left > 0 && !w.refused.Before(d.due) {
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

// harmless picks the faults that leave the controller able to see rollouts and
// revisions, and to write their status. A refusal to write is seen in the call.
func (w *deadlines) harmless(f *kube.Fault) bool {
	if !f.HindersController {
		return true
	}
	steps := w.run.Scenario().Steps
	if f.ID < len(steps) && steps[f.ID].APIFault != nil && steps[f.ID].APIFault.Delay > 0 {
		return false // Any slow call holds up the whole reconcile.
	}
	return !f.Kind.Empty() && f.Kind != rolloutKind && f.Kind != revisionKind
}

func (w *deadlines) judgeFlip(before, after *v1alpha1.NodeRolloutRevision) {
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
		return r != nil && length(r.Spec.ProgressDeadline) > 0 && w.run.Now().After(after.CreationTimestamp.Add(r.Spec.ProgressDeadline.Duration))
	}) {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller took back the missed deadline of revision %s, and reported %s again.", after.Name, progressReason(after.Status.Conditions)),
			Cause:   "deadline flips", Objects: []kube.Key{key},
		})
	}
}
