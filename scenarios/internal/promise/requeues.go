package promise

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// These are the times after which the manual says that core reconciles a node again.
const (
	quickRequeue  = 5 * time.Second
	budgetRequeue = 15 * time.Second
	usualRequeue  = 30 * time.Second
	slowRequeue   = 2 * time.Minute
)

// nodeReconcile is one reconcile of a node.
type nodeReconcile struct {
	node  string
	began time.Time
	// evicted is true if the reconcile tried to evict or delete a pod, refused
	// if an eviction was refused, and callFailed if any other call failed.
	evicted, refused, callFailed bool
}

// watchRequeues checks the part of NoNeedlessWait that holds even if every watch event is lost: each
// reconcile of a held node requeues it in good time, and no reconcile fails unless an API call has failed.
func watchRequeues(run *observer) {
	seen, running, edited := run.visibility(), map[int64]*nodeReconcile{}, map[string]time.Time{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) && after != nil && stateDiffers(run, c, before, after) {
			edited[after.Name] = run.Now()
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			if e.Request.Namespace == "node" {
				running[e.ID] = &nodeReconcile{node: e.Request.Name, began: e.At}
			}
		case *kube.Call:
			if l := running[e.Request.Reconcile]; l != nil {
				l.note(e)
			}
		case *kube.ReconcileEnd:
			l := running[e.ID]
			if delete(running, e.ID); l != nil && edited[l.node].IsZero() && !seen.hindered() && seen.restoredAt.Before(l.began) {
				l.judge(run, e)
			}
		}
	})
}

func (l *nodeReconcile) note(c *kube.Call) {
	eviction := c.Request.Subresource == "eviction"
	refused := eviction && apierrors.IsTooManyRequests(c.Err)
	l.evicted = l.evicted || eviction || c.Request.Verb == kube.Delete
	l.refused, l.callFailed = l.refused || refused, l.callFailed || c.Err != nil && !refused
}

func (l *nodeReconcile) judge(run *observer, end *kube.ReconcileEnd) {
	node := getNode(run, l.node)
	work := workOn(run, node)
	if work.Version == 0 || heldByNewerRelease(node) || l.callFailed || end.At.Sub(l.began) > watchDelay {
		return
	}
	f := plugin.Finding{Objects: rolloutNode{work.Rollout, l.node}.keys()}
	switch least, most := l.requeueBounds(run, work); {
	case end.Err != nil:
		f.Cause, f.Message = "reconcile failed without a failed call", fmt.Sprintf("A reconcile of node %s failed, though none of its calls had: %v.", l.node, end.Err)
	case end.Result.RequeueAfter < least || end.Result.RequeueAfter > most:
		f.Cause = "requeued at the wrong time"
		f.Message = fmt.Sprintf("The controller left node %s in the stage %s for %s, where it should look again after %s to %s.", l.node, work.Stage, end.Result.RequeueAfter, least, most)
	default:
		return
	}
	run.Fail(f)
}

func (l *nodeReconcile) requeueBounds(run *observer, work *nodestate.Work) (least, most time.Duration) {
	r := getRollout(run, work.Rollout)
	switch {
	case work.Order != nil && work.Order.AwaitingPermit && work.Waiting.Reason == "":
		return 1, quickRequeue
	case work.Order != nil:
		return 1, usualRequeue
	case work.NotBefore.After(l.began), work.Failure.Reason != "", work.Stage == nodestate.StageSoaking, work.Waiting.Reason == v1alpha1.ReasonPaused:
		return 1, max(slowRequeue, work.NotBefore.Sub(l.began))
	case work.Stage != nodestate.StageDraining || r == nil || r.Generation != r.Status.ObservedGeneration || work.DrainStart.IsZero():
		return 1, usualRequeue
	}
	least, most = usualRequeue, usualRequeue
	switch young, old := run.Now().Sub(work.DrainStart) < time.Minute, l.began.Sub(work.DrainStart) >= time.Minute; {
	case l.refused && work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && young:
		least, most = quickRequeue, quickRequeue
	case l.refused && work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && old:
		least, most = budgetRequeue, budgetRequeue
	case l.refused:
		least = quickRequeue
	case l.evicted:
		least = budgetRequeue
	}
	if timeout := durationOf(r.Spec.Drain.Timeout); timeout > 0 {
		due := work.DrainStart.Add(timeout)
		if least = min(least, max(due.Sub(run.Now()), 1)); l.refused && due.After(run.Now()) {
			most = min(most, due.Sub(l.began))
		}
	}
	return least, most
}
