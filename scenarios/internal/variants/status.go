package variants

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/requeue"
)

// Seen in operator-controller 2643. There the dropped event was the only way to
// learn of the archival. Core also reads revisions live, so that way is shut too.
func dropsUpdatesPastDeadline(o *core.Options) func(*core.Parts) {
	stuck := func(obj client.Object) bool {
		r, ok := obj.(*v1alpha1.NodeRolloutRevision)
		if !ok {
			return false
		}
		c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionProgressing)
		return c != nil && c.Reason == v1alpha1.ReasonDeadlineExceeded
	}
	hide := func(obj client.Object) {
		if r, ok := obj.(*v1alpha1.NodeRolloutRevision); ok && stuck(r) {
			r.Spec.LifecycleState = v1alpha1.LifecycleActive
		}
	}
	o.APIReader = editingReader{Reader: o.APIReader, get: hide, list: eachItem(hide)}
	return func(p *core.Parts) {
		p.Predicates.Revision = predicate.And[client.Object](p.Predicates.Revision, predicate.Funcs{
			UpdateFunc: func(e event.UpdateEvent) bool { return !stuck(e.ObjectNew) },
		})
	}
}

// Seen in operator-controller 2643. This is controller-runtime's default rate limiter.
func uncappedBackoff(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, 1000*time.Second)
	}
}

// Seen in numaresources-operator 4083.
func swallowsTransientError(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Requeue = func(o requeue.Outcome) (reconcile.Result, error) {
			if o.Err != nil {
				return reconcile.Result{}, nil
			}
			return requeue.Default(o)
		}
	}
}

// Seen in rabbitmq/messaging-topology-operator 251. Each write wakes it for the next.
func timestampInStatus(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		write := p.WriteStatus
		p.WriteStatus = func(ctx context.Context, before, after client.Object) error {
			if r, ok := after.(*v1alpha1.NodeRollout); ok {
				for i := range r.Status.Conditions {
					r.Status.Conditions[i].LastTransitionTime = metav1.Now()
				}
			}
			return write(ctx, before, after)
		}
		p.Predicates.Rollout = predicate.ResourceVersionChangedPredicate{}
	}
}
