package requeue

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// RateLimiter spaces out the retries of failed reconciles.
type RateLimiter = workqueue.TypedRateLimiter[reconcile.Request]

// TimeLeft returns the time to a request's deadline: zero or less if it has none, or it has passed.
type TimeLeft func(reconcile.Request) time.Duration

// NewRateLimiter backs off exponentially, and never past a deadline. Its ceiling
// is ConfigRetry, so that a spell of errors delays nothing for longer than that.
func NewRateLimiter(left TimeLeft) RateLimiter {
	return cappedByDeadline(workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, ConfigRetry), left)
}

// cappedByDeadline limits the delays of a rate limiter to the time left, while there is any.
func cappedByDeadline(inner RateLimiter, left TimeLeft) RateLimiter {
	return capped{RateLimiter: inner, left: left}
}

type capped struct {
	RateLimiter
	left TimeLeft
}

func (c capped) When(req reconcile.Request) time.Duration {
	delay := c.RateLimiter.When(req)
	if left := c.left(req); left > 0 {
		return min(delay, left)
	}
	return delay
}
