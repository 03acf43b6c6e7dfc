package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// Filters are the predicates of the watches.
type Filters struct {
	Rollout, Revision, Node, Pod, ConfigMap predicate.Predicate
}

// Setup registers the controller with a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager, filters Filters, limiter requeue.RateLimiter) error {
	byNode := func(o client.Object) []string { return []string{o.(*storagev1.VolumeAttachment).Spec.NodeName} }
	podByNode := func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }
	indexer := mgr.GetFieldIndexer()
	if err := errors.Join(
		indexer.IndexField(ctx, &storagev1.VolumeAttachment{}, nodeNameField, byNode),
		indexer.IndexField(ctx, &corev1.Pod{}, nodeNameField, podByNode),
		indexer.IndexField(ctx, &corev1.Pod{}, unreadyOfField, unreadyOf),
	); err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}
	skipped := predicate.NewPredicateFuncs(func(client.Object) bool { return false })
	skipped.UpdateFunc = c.inbox.skipsIndexedVersion
	return builder.ControllerManagedBy(mgr).Named("noderollout").
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			c.inbox.attach(q)
			return nil
		})).
		Watches(&v1alpha1.NodeRollout{}, on(c.onRollout), builder.WithPredicates(filters.Rollout)).
		Watches(&v1alpha1.NodeRolloutRevision{}, on(onRevision), builder.WithPredicates(filters.Revision)).
		Watches(&corev1.Node{}, on(c.onNode), builder.WithPredicates(predicate.Or[client.Object](filters.Node, skipped))).
		Watches(&corev1.Pod{}, on(c.onPod), builder.WithPredicates(filters.Pod)).
		Watches(&corev1.ConfigMap{}, on(c.onConfigMap), builder.WithPredicates(filters.ConfigMap)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 1, RateLimiter: limiter}).
		Complete(c)
}

// change is an event on an object. Old is nil for a creation; for a deletion both are its last state.
type change[T client.Object] struct {
	old, latest T
	deleted     bool
}

func on[T client.Object](handle func(queue, change[T])) handler.Funcs {
	send := func(q queue, old, latest client.Object, deleted bool) {
		c := change[T]{deleted: deleted}
		c.old, _ = old.(T)
		var ok bool
		if c.latest, ok = latest.(T); ok {
			handle(q, c)
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { send(q, nil, e.Object, false) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { send(q, e.ObjectOld, e.ObjectNew, false) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { send(q, e.Object, e.Object, true) },
	}
}

func (c *Controller) onRollout(q queue, e change[*v1alpha1.NodeRollout]) {
	c.inbox.track(e.latest.Name, !e.deleted)
	q.Add(rolloutRequest(e.latest.Name))
	if e.old != nil {
		// Its budget may have been what held the others back.
		c.inbox.wakeRollouts(q, batchDelay)
	}
}

func onRevision(q queue, e change[*v1alpha1.NodeRolloutRevision]) {
	q.Add(rolloutRequest(e.latest.Spec.Rollout))
}

func (c *Controller) onNode(q queue, e change[*corev1.Node]) {
	node := e.latest
	c.inbox.transitions.Node(e.old, node, e.deleted)
	if e.deleted {
		c.inbox.locked(func() {
			delete(c.inbox.written, node.Name)
			delete(c.inbox.indexed, node.Name)
		})
	}
	c.inbox.changed(node.Name)
	updated := e.old != nil && !e.deleted
	// The worker may have seen this change in a node's own reconcile, which tells no rollout of it.
	if updated && othersChanged(e.old, node) {
		c.inbox.wakeRollouts(q, batchDelay)
	}
	if updated && c.inbox.isOwnUpdate(e.old, node) {
		return
	}
	held := nodestate.Held(node) || (e.old != nil && nodestate.Held(e.old))
	if held || c.inbox.isWatched(node.Name) {
		q.Add(nodeRequest(node.Name))
	}
	// A held node's own reconcile wakes its rollout when there is something to report.
	if !held || !updated || !nodestate.Held(node) || !maps.Equal(e.old.Labels, node.Labels) {
		c.inbox.wakeRollouts(q, batchDelay)
	}
}

func (c *Controller) onPod(q queue, e change[*corev1.Pod]) {
	pod, node := e.latest, e.latest.Spec.NodeName
	c.inbox.transitions.Pod(e.old, pod, e.deleted)
	if e.deleted && c.isOwn(pod) {
		c.inbox.sawDeletion(pod)
	}
	gone := e.deleted || (kube.Finished(pod) && (e.old == nil || !kube.Finished(e.old)))
	switch {
	case node == "":
	case c.isOwn(pod) && isRecheck(pod):
		if gone || e.old == nil {
			q.AddAfter(rolloutRequest(pod.Labels[v1alpha1.LabelRollout]), batchDelay)
		}
		return
	case c.isOwn(pod):
		asks := !gone && agent.Asking(pod) && (e.old == nil || e.old.UID != pod.UID || !agent.Asking(e.old))
		if asks {
			c.inbox.sawAsking(pod.UID)
		} else if gone {
			c.inbox.locked(func() { delete(c.inbox.asking, pod.UID) })
		}
		// An own pod on a node that nobody holds is a leftover, or the trace of damaged work.
		if watched := c.inbox.isWatched(node); asks || (watched && gone) || (!watched && e.old == nil) {
			q.Add(nodeRequest(node))
		}
		return
	case c.inbox.isWatched(node) && (gone || (e.old != nil && !maps.Equal(e.old.Labels, pod.Labels))):
		q.AddAfter(nodeRequest(node), batchDelay)
	}
	if e.deleted || kube.Serving(pod) || (e.old != nil && kube.Serving(e.old) && pod.DeletionTimestamp == nil) {
		for _, waiting := range c.inbox.awaiting(pod) {
			q.AddAfter(nodeRequest(waiting), batchDelay)
		}
	}
}

func (c *Controller) isOwn(pod *corev1.Pod) bool {
	return pod.Namespace == c.Namespace && decision.OwnPod(pod)
}

func (c *Controller) onConfigMap(q queue, e change[*corev1.ConfigMap]) {
	cm := e.latest
	if cm.Namespace != c.Namespace {
		return
	}
	if cm.Name == nodestate.SlotsConfigMap {
		c.inbox.locked(func() {
			c.inbox.updates.slotsVersion = cm.ResourceVersion
			c.inbox.updates.slotsDeleted = c.inbox.updates.slotsDeleted || e.deleted
		})
		c.inbox.wakeRollouts(q, batchDelay)
	} else if rollout, ok := rolloutOfConfigMap(cm.Name); ok {
		q.Add(rolloutRequest(rollout))
	}
}
