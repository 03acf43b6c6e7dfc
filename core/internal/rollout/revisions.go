package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/pods"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// listRevisions returns a rollout's revisions, oldest first, and the highest number
// that is taken, which may be by what an earlier rollout of its name left behind.
func listRevisions(ctx context.Context, reader client.Reader, rollout *v1alpha1.NodeRollout) ([]*v1alpha1.NodeRolloutRevision, int64, error) {
	var list v1alpha1.NodeRolloutRevisionList
	if err := reader.List(ctx, &list, client.MatchingLabels{v1alpha1.LabelRollout: rollout.Name}); err != nil {
		return nil, 0, fmt.Errorf("listing the revisions of rollout %s: %w", rollout.Name, err)
	}
	var revisions []*v1alpha1.NodeRolloutRevision
	highest := rollout.Status.Revision
	for i := range list.Items {
		r := &list.Items[i]
		if highest = max(highest, r.Spec.Revision); metav1.IsControlledBy(r, rollout) {
			revisions = append(revisions, r)
		}
	}
	slices.SortFunc(revisions, func(a, b *v1alpha1.NodeRolloutRevision) int { return cmp.Compare(a.Spec.Revision, b.Spec.Revision) })
	return revisions, highest, nil
}

// ensureRevision finds or makes the revision of the spec. Numbers are never used twice, so a revert is a new revision.
func (p *pass) ensureRevision(ctx context.Context, highest int64) error {
	if n := len(p.revisions); n > 0 && p.revisions[n-1].Spec.Revision == highest {
		last := p.revisions[n-1]
		if p.state.published.revision == highest || p.state.content.Equal(nodestate.ContentOf(last.Spec.Installer, last.Spec.Config)) {
			p.latest = last
			return nil
		}
	}
	spec := p.rollout.Spec.DeepCopy()
	r := &v1alpha1.NodeRolloutRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name:            v1alpha1.RevisionName(p.rollout.Name, highest+1),
			Labels:          map[string]string{v1alpha1.LabelRollout: p.rollout.Name},
			OwnerReferences: pods.OwnedBy(p.rollout),
		},
		Spec: v1alpha1.NodeRolloutRevisionSpec{
			Rollout: p.rollout.Name, Revision: highest + 1, LifecycleState: v1alpha1.LifecycleActive,
			Installer: spec.Installer.Program, Config: spec.Config,
		},
	}
	if err := p.Client.Create(ctx, r); err != nil {
		return fmt.Errorf("creating revision %s: %w", r.Name, err)
	}
	p.Events.Eventf(p.rollout, r, corev1.EventTypeNormal, "RevisionCreated", "CreateRevision", "Created revision %d", r.Spec.Revision)
	p.revisions, p.latest = append(p.revisions, r), r
	return nil
}

// reportRevisions goes newest first, since one that has succeeded archives those before it.
func (p *pass) reportRevisions(ctx context.Context, s summary) error {
	var errs []error
	obsolete := false
	for _, r := range slices.Backward(p.revisions) {
		if obsolete && !archived(r) {
			errs = append(errs, p.archive(ctx, r))
		}
		after := r.DeepCopy()
		p.describeRevision(after, r == p.latest, s)
		err := p.WriteStatus(ctx, r, after)
		if errs = append(errs, client.IgnoreNotFound(err)); err == nil {
			if exceeded(after) && !exceeded(r) {
				p.Events.Eventf(p.rollout, after, corev1.EventTypeWarning, v1alpha1.ReasonDeadlineExceeded, "RollOut", "%s", missed(r))
			}
			*r = *after
		}
		obsolete = obsolete || succeeded(r)
	}
	return errors.Join(errs...)
}

func (p *pass) archive(ctx context.Context, r *v1alpha1.NodeRolloutRevision) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"lifecycleState":"Archived"}}`))
	if err := p.Client.Patch(ctx, r, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("archiving revision %s: %w", r.Name, err)
	}
	return nil
}

// late reports whether a revision has missed its deadline. Once it has, raising the deadline changes nothing.
func (p *pass) late(r *v1alpha1.NodeRolloutRevision) bool {
	due := deadline(p.rollout, r)
	return !succeeded(r) && (exceeded(r) || (!due.IsZero() && !clock.Now().Before(due)))
}

func missed(r *v1alpha1.NodeRolloutRevision) string {
	return fmt.Sprintf("revision %d did not succeed within its progress deadline", r.Spec.Revision)
}

func (p *pass) describeRevision(r *v1alpha1.NodeRolloutRevision, latest bool, s summary) {
	set := func(kind string, holds bool, reason, message string) {
		meta.SetStatusCondition(&r.Status.Conditions, condition(kind, holds, reason, message, r.Generation))
	}
	const done = "every selected node has had this revision"
	available, late := latest && s.complete && !archived(r), p.late(r)
	if !latest && p.latest == nil && !archived(r) && !late {
		// Whether it is superseded is not known until the spec has a revision.
		return
	}
	if latest && p.nodesListed {
		r.Status.FailedNodes = s.failures
	}
	reason, message := v1alpha1.ReasonRollingOut, "nodes are being updated"
	switch {
	case archived(r):
		reason, message = v1alpha1.ReasonArchived, "the revision is archived"
	case !latest:
		reason, message = v1alpha1.ReasonSuperseded, "a later revision has taken its place"
	case available:
		reason, message = v1alpha1.ReasonSucceeded, done
	case s.retrying:
		reason, message = v1alpha1.ReasonRetrying, "a step has failed, and is being retried; the rollout's status has the cause"
	}
	set(v1alpha1.ConditionAvailable, available, reason, message)
	if available || succeeded(r) {
		set(v1alpha1.ConditionSucceeded, true, v1alpha1.ReasonSucceeded, done)
	} else {
		set(v1alpha1.ConditionSucceeded, false, reason, message)
	}
	if late && !available {
		set(v1alpha1.ConditionProgressing, false, v1alpha1.ReasonDeadlineExceeded, missed(r))
	} else {
		set(v1alpha1.ConditionProgressing, latest && !available && !archived(r), reason, message)
	}
}

// prune deletes the oldest revisions beyond the history limit, but none that a node is working on.
func (p *pass) prune(ctx context.Context) error {
	excess := len(p.revisions) - 1 - int(ptr.Deref(p.rollout.Spec.RevisionHistoryLimit, 5))
	if p.latest == nil || excess <= 0 {
		return nil
	}
	held := p.index.HeldBy(p.rollout.Name)
	for _, r := range p.revisions[:excess] {
		if slices.ContainsFunc(held, func(n *fleet.Node) bool { return n.Work == nil || n.Work.Revision == r.Spec.Revision }) {
			continue
		}
		if err := p.deleteExactly(ctx, r); err != nil {
			return fmt.Errorf("pruning revision %s: %w", r.Name, err)
		}
	}
	return nil
}

// deleteExactly deletes this very object, and never another that has taken its name.
func (c *Controller) deleteExactly(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return client.IgnoreNotFound(c.Client.Delete(ctx, obj, append(opts, client.Preconditions{UID: new(obj.GetUID())})...))
}
