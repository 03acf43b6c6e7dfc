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

// These are the times after which the manual says that core looks at a node again.
const (
	quickLook  = 5 * time.Second
	budgetLook = 15 * time.Second
	usualLook  = 30 * time.Second
	slowLook   = 2 * time.Minute
)

// look is one reconcile of a node.
type look struct {
	node  string
	began time.Time
	// evicted is true if it tried an eviction, refused if one was turned down, and erred if any other call failed.
	evicted, refused, erred bool
}

// watchLooks is the part of NoNeedlessWait that holds even if every event is lost: each reconcile
// of a held node asks for the next in good time, and none fails unless a call has.
func watchLooks(run *observer) {
	seen, looks, edited := run.sight(), map[int64]*look{}, map[string]time.Time{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) && after != nil && stateDiffers(run, c, before, after) {
			edited[after.Name] = run.Now()
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			if e.Request.Namespace == "node" {
				looks[e.ID] = &look{node: e.Request.Name, began: e.At}
			}
		case *kube.Call:
			if l := looks[e.Request.Reconcile]; l != nil {
				l.note(e)
			}
		case *kube.ReconcileEnd:
			l := looks[e.ID]
			if delete(looks, e.ID); l != nil && edited[l.node].IsZero() && !seen.blind() && seen.clear.Before(l.began) {
				l.judge(run, e)
			}
		}
	})
}

func (l *look) note(c *kube.Call) {
	eviction := c.Request.Subresource == "eviction"
	refused := eviction && apierrors.IsTooManyRequests(c.Err)
	l.evicted = l.evicted || eviction || c.Request.Verb == kube.Delete
	l.refused, l.erred = l.refused || refused, l.erred || c.Err != nil && !refused
}

func (l *look) judge(run *observer, end *kube.ReconcileEnd) {
	node := getNode(run, l.node)
	work := workOn(run, node)
	if work.Version == 0 || heldByLater(node) || l.erred || end.At.Sub(l.began) > watchDelay {
		return
	}
	f := plugin.Finding{Objects: job{work.Rollout, l.node}.keys()}
	switch least, most := l.bounds(run, work); {
	case end.Err != nil:
		f.Cause, f.Message = "failed by itself", fmt.Sprintf("A reconcile of node %s failed, though none of its calls had: %v.", l.node, end.Err)
	case end.Result.RequeueAfter < least || end.Result.RequeueAfter > most:
		f.Cause = "looks again at the wrong time"
		f.Message = fmt.Sprintf("The controller left node %s in the stage %s for %s, where it should look again after %s to %s.", l.node, work.Stage, end.Result.RequeueAfter, least, most)
	default:
		return
	}
	run.Fail(f)
}

func (l *look) bounds(run *observer, work *nodestate.Work) (least, most time.Duration) {
	r := getRollout(run, work.Rollout)
	switch {
	case work.Order != nil && work.Order.AwaitingPermit && work.Waiting.Reason == "":
		return 1, quickLook
	case work.Order != nil:
		return 1, usualLook
	case work.NotBefore.After(l.began), work.Failure.Reason != "", work.Stage == nodestate.StageSoaking, work.Waiting.Reason == v1alpha1.ReasonPaused:
		return 1, max(slowLook, work.NotBefore.Sub(l.began))
	case work.Stage != nodestate.StageDraining || r == nil || r.Generation != r.Status.ObservedGeneration || work.DrainStart.IsZero():
		return 1, usualLook
	}
	least, most = usualLook, usualLook
	switch young, old := run.Now().Sub(work.DrainStart) < time.Minute, l.began.Sub(work.DrainStart) >= time.Minute; {
	case l.refused && work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && young:
		least, most = quickLook, quickLook
	case l.refused && work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && old:
		least, most = budgetLook, budgetLook
	case l.refused:
		least = quickLook
	case l.evicted:
		least = budgetLook
	}
	if timeout := length(r.Spec.Drain.Timeout); timeout > 0 {
		due := work.DrainStart.Add(timeout)
		if least = min(least, max(due.Sub(run.Now()), 1)); l.refused && due.After(run.Now()) {
			most = min(most, due.Sub(l.began))
		}
	}
	return least, most
}
