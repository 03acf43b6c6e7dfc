// Package requeue says when the operator looks again at a rollout or a node.
package requeue

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// Idle is how long a rollout with nothing to wait for is left alone.
	Idle = 10 * time.Minute
	// ConfigRetry replaces Idle while a write to the ConfigMap is deferred.
	ConfigRetry = 30 * time.Second
	// PreconditionRetry is how soon an unmet precondition is asked again.
	PreconditionRetry = 15 * time.Second
)

// AfterRefusals is how soon to ask again about nodes that have been refused for this long. It grows
// only after an hour: by then they are waiting for a person, and each question costs live reads.
func AfterRefusals(refusedFor time.Duration) time.Duration {
	return min(max(PreconditionRetry, refusedFor/240), 2*time.Minute)
}

// Outcome is how a reconcile ended.
type Outcome struct {
	// Rollout is the one that was reconciled, or that holds the node.
	Rollout string
	// Node is empty when the rollout as a whole was reconciled.
	Node string
	// After is the time to the next thing that is due, such as a deadline. Zero means nothing is.
	After time.Duration
	// Gone says that the rollout no longer exists.
	Gone bool
	// ConfigDeferred says that the rollout's ConfigMap waits for an installer.
	ConfigDeferred bool
	// DrainTimedOut is true while the rollout has a node whose drain timed out.
	DrainTimedOut bool
	Err           error
}

// Policy turns an outcome into what Reconcile returns.
type Policy func(Outcome) (reconcile.Result, error)

// Default returns every error, for the rate limiter to retry, and otherwise wakes at the first thing that is due.
func Default(o Outcome) (reconcile.Result, error) {
	switch {
	case o.Err != nil:
		return reconcile.Result{}, o.Err
	case o.Node != "" || o.Gone:
		return reconcile.Result{RequeueAfter: o.After}, nil
	case o.ConfigDeferred:
		return reconcile.Result{RequeueAfter: Sooner(o.After, ConfigRetry)}, nil
	default:
		return reconcile.Result{RequeueAfter: Sooner(o.After, Idle)}, nil
	}
}

// Sooner returns the shorter of two waits. It ignores a wait that is not positive.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return max(b, 0)
	}
	return a
}
