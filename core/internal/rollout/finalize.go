package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// forgetBatch bounds the writes of one pass, so that other rollouts are served meanwhile.
const forgetBatch = 200

func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	if controllerutil.ContainsFinalizer(p.rollout, v1alpha1.Finalizer) == present {
		return nil
	}
	after := p.rollout.DeepCopy()
	if present {
		controllerutil.AddFinalizer(after, v1alpha1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(after, v1alpha1.Finalizer)
	}
	if err := p.Client.Patch(ctx, after, client.MergeFromWithOptions(p.rollout, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating the finalizer of rollout %s: %w", p.rollout.Name, err)
	}
	p.rollout = after
	return nil
}

// finalize removes a deleted rollout's finalizer, once its nodes are released and
// its labels, annotations and taints are gone from them.
func (p *pass) finalize(ctx context.Context) {
	name := p.rollout.Name
	p.inbox.deadlines.set(name, time.Time{})
	p.publish(false)
	if !controllerutil.ContainsFinalizer(p.rollout, v1alpha1.Finalizer) {
		return
	}
	if len(p.heldNodes(name)) > 0 {
		p.succeeded(p.syncPendingTaints(ctx))
		p.wakeIn(requeue.ConfigRetry)
		p.succeeded(p.reportRollout(ctx, p.summarize()))
		return
	}
	// A record that the cache has yet to see would be taken up by the next rollout of this name.
	if !p.succeeded(p.listAllNodes(ctx)) {
		return
	}
	if !p.succeeded(p.syncPendingTaints(ctx)) || len(p.state.view.Tainted) > 0 {
		return
	}
	var marked []string
	for node, n := range p.index.All() {
		if !nodestate.RecordByNewerRelease(n.Meta, name) && slices.Contains(nodestate.Rollouts(n.Meta), name) {
			marked = append(marked, node)
		}
	}
	slices.Sort(marked)
	for _, node := range marked[:min(len(marked), forgetBatch)] {
		if !p.succeeded(p.forgetNode(ctx, node)) {
			return
		}
	}
	if len(marked) > forgetBatch {
		p.wakeIn(time.Millisecond)
	} else if p.succeeded(p.deleteOwned(ctx)) {
		p.succeeded(client.IgnoreNotFound(p.setFinalizer(ctx, false)))
	}
}

func (p *pass) forgetNode(ctx context.Context, name string) error {
	var patch nodePatch
	patch.Metadata.Annotations = edits{nodestate.AnnotationRecordPrefix + p.rollout.Name: nil}
	patch.Metadata.Labels = edits{nodestate.LabelRevisionPrefix + p.rollout.Name: nil}
	_, err := p.patchNode(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)
	return client.IgnoreNotFound(err)
}

// deleteOwned does not leave the revisions to the garbage collector, so that a
// rollout of the same name can count from 1 at once.
func (p *pass) deleteOwned(ctx context.Context) error {
	revisions, _, err := listRevisions(ctx, p.Live, p.rollout)
	if err != nil {
		return err
	}
	for _, r := range revisions {
		if err := p.deleteExactly(ctx, r); err != nil {
			return fmt.Errorf("deleting revision %s: %w", r.Name, err)
		}
	}
	cm, _, err := p.readConfig(ctx, p.rollout)
	if err != nil || cm == nil || !metav1.IsControlledBy(cm, p.rollout) {
		return err
	}
	if err := p.deleteExactly(ctx, cm); err != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", cm.Name, err)
	}
	return nil
}
