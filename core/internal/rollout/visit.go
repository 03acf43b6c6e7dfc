package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/pods"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// maxSteps keeps a decision function that never waits from blocking the worker.
const maxSteps = 1000

// visit is one reconcile of a node.
type visit struct {
	*Controller
	name string
	// node is nil if it is gone, work if nothing holds it, and rollout if that is gone.
	node    *corev1.Node
	work    *nodestate.Work
	rollout *v1alpha1.NodeRollout
	// state is nil until the rollout's present spec has been through a pass.
	state      *rolloutState
	ownPods    []*corev1.Pod
	firstAsked map[types.UID]time.Time
	// revision is the latest, once that is known. It is empty if it is gone.
	revision *v1alpha1.NodeRolloutRevision
	// archived has the numbers of the work's revision and of the latest, if they are archived.
	archived     []int64
	dependencies []dependency
	// claimed says that a pass has just claimed the node, and will report on it.
	claimed bool
	// statusChanged says that the rollout's status may have to change.
	statusChanged bool
	// warned is true once an objection has had its event.
	warned bool
	after  time.Duration
}

func (c *Controller) reconcileNode(ctx context.Context, name string) requeue.Outcome {
	v := &visit{Controller: c, name: name}
	// Watch first, so that nothing which happens after the reads is missed.
	c.inbox.watch(name, nil)
	err := v.observe(ctx)
	holder := ""
	switch {
	case err != nil:
	case v.node != nil && nodestate.HeldByNewerRelease(v.node):
		v.inbox.wakeRollouts(v.inbox.queue, batchDelay)
	case v.work == nil:
		err = v.cleanUp(ctx)
	default:
		holder = v.work.Rollout
		if err = v.holdSlot(ctx); err == nil {
			err = v.proceed(ctx)
		}
	}
	return v.finish(holder, err)
}

func (v *visit) observe(ctx context.Context) error {
	if err := v.catchUp(ctx); err != nil {
		return err
	}
	if err := v.readNode(ctx); err != nil {
		return err
	}
	if err := v.readOwnPods(ctx); err != nil || v.node == nil || nodestate.HeldByNewerRelease(v.node) {
		return err
	}
	if v.work = v.index.Get(v.name).Work; v.work == nil {
		v.work = cmp.Or(v.workFromPods(), v.guessWork())
	}
	if v.work == nil {
		return nil
	}
	return v.readRollout(ctx)
}

// workFromPods recovers work that is damaged or missing from the pod that it ordered, which may be an interrupt.
func (v *visit) workFromPods() *nodestate.Work {
	var newest *nodestate.Work
	for _, pod := range v.ownPods {
		work := pods.WorkOf(pod, v.node)
		if work == nil {
			continue
		}
		live := !kube.Finished(pod) && pod.DeletionTimestamp == nil && !work.Order.AwaitingPermit
		if (live || nodestate.Held(v.node)) && (newest == nil || work.Order.At.After(newest.Order.At)) {
			newest = work
		}
	}
	return newest
}

// lostWorkDistrust is longer than a restarted static pod takes to stop. Such a pod shows as Ready until it has stopped.
const lostWorkDistrust = 5 * time.Minute

// guessWork replaces damaged work on a node that may only just have been interrupted. The list of
// disturbed pods is lost, so no pod on the node is trusted for a while.
func (v *visit) guessWork() *nodestate.Work {
	holder := v.node.Labels[nodestate.LabelHeldBy]
	record, err := nodestate.ReadRecord(v.node, holder)
	if holder == "" || err != nil || !record.Unfinished || record.Revision == 0 || record.Staged != nil {
		return nil
	}
	return &nodestate.Work{
		Rollout: holder, Revision: record.Revision, Stage: nodestate.StageHolding, Cordoned: v.node.Spec.Unschedulable,
		Started: now(), Interrupted: now(), ReadinessStaleUntil: now().Add(lostWorkDistrust),
	}
}

// holdSlot claims the slot for a node that has work but no matching slot. Where the two disagree, the node's work is trusted.
func (v *visit) holdSlot(ctx context.Context) error {
	want := nodestate.Slot{Rollout: v.work.Rollout, Node: v.name}
	if slot, _ := v.ledger.Get(v.node.UID); slot == want {
		return nil
	}
	return v.ledger.Claim(ctx, v.node.UID, want)
}

// cleanUp clears away what is left on a node that has no work: marks that cannot be
// read, a cordon of the operator's, pods, and a slot that was claimed just before a crash.
func (v *visit) cleanUp(ctx context.Context) error {
	var opts []client.DeleteOption
	if v.node == nil {
		// No kubelet is left to finish a graceful deletion.
		opts = append(opts, client.GracePeriodSeconds(0))
	} else if nodestate.Held(v.node) {
		if err := v.clearMarks(ctx); err != nil {
			return err
		}
		v.inbox.wakeRollouts(v.inbox.queue, batchDelay)
	}
	for _, pod := range v.ownPods {
		if pod.DeletionTimestamp == nil || v.node == nil {
			if err := v.removePod(ctx, pod, opts...); err != nil {
				return err
			}
		}
	}
	return v.freeSlot(ctx)
}

// clearMarks removes the labels, annotations and cordon of a hold. If a reset was requested, it also ends the node's postponements.
func (v *visit) clearMarks(ctx context.Context) error {
	patch, err := holdPatch(v.node, "", nil, decision.LiftCordon)
	if err != nil {
		return err
	}
	if _, reset := v.node.Annotations[nodestate.AnnotationReset]; reset {
		for _, rollout := range nodestate.Rollouts(v.node) {
			if record, ok := nodestate.WithoutPostponement(v.node, rollout); ok {
				patch.Metadata.Annotations[nodestate.AnnotationRecordPrefix+rollout] = &record
			}
		}
	}
	_, err = v.patchNode(ctx, v.node, patch)
	return err
}

func (v *visit) freeSlot(ctx context.Context) error {
	if err := v.recordDeletedNodes(ctx); err != nil {
		return err
	}
	freed, err := v.ledger.Free(ctx, v.name)
	if freed {
		v.slotFreedAt = now()
		v.Metrics.Slots.Set(float64(v.ledger.Len()))
		v.inbox.wakeRollouts(v.inbox.queue, 0)
	}
	return err
}

// proceed takes steps until the node has to wait.
func (v *visit) proceed(ctx context.Context) error {
	o, windows := v.observation(), v.windows()
	var refused []error
	for range maxSteps {
		o.Now, o.Node, o.Work, o.OwnPods, o.Archived = now(), v.node, *v.work, v.ownPods, slices.Contains(v.archived, v.work.Revision)
		o.WindowOpen = open(windows, o.Now)
		step := v.Decide(o)
		if step.Need != 0 {
			if err := v.readFact(ctx, &o, step); err != nil {
				return err
			}
			continue
		}
		if err := decision.Authorize(&o, step); err != nil {
			return fmt.Errorf("node %s: %w", v.name, err)
		}
		if step.Work != nil && step.Work.Order == nil {
			v.inbox.watch(v.name, step.Work)
		}
		if err := v.act(ctx, &o, step); err != nil {
			return err
		}
		if len(step.Evict) > 0 && o.Evictions == nil {
			o.Evictions = map[types.UID]string{}
		}
		check, _ := o.Check.Get()
		refused = append(refused, v.evict(ctx, step.Evict, o.Evictions, check.Began.Add(agent.PermitValidity)))
		if v.after = step.After; !step.Again || step.Work == nil {
			return errors.Join(refused...)
		}
		// After a cordon or an eviction every fact is read again. Only the pods are kept after evictions, since their results are known.
		before := o.Pods
		if o.Record, o.JustChecked, o.Facts = step.Record, false, (decision.Facts{}); len(step.Evict) > 0 {
			o.Pods = before
		}
	}
	return fmt.Errorf("node %s took %d steps in one reconcile, which is the limit", v.name, maxSteps)
}

// act stores a step's state and then carries the step out, except for its evictions.
func (v *visit) act(ctx context.Context, o *decision.Observation, step decision.Step) error {
	if err := v.store(ctx, o, step); err != nil {
		return err
	}
	if step.Create {
		if err := v.createPod(ctx, step.Record); err != nil {
			return err
		}
	}
	if step.Permit != nil {
		if err := v.permit(ctx, *step.Permit); err != nil {
			return err
		}
	}
	for _, pod := range step.Remove {
		if err := v.removePod(ctx, pod); err != nil {
			return err
		}
	}
	if step.Work == nil {
		return v.freeSlot(ctx)
	}
	return nil
}

// finish queues the rollout if its status has to change, and returns the outcome of the visit.
func (v *visit) finish(holder string, err error) requeue.Outcome {
	trouble := ""
	if err != nil && holder != "" && !apierrors.IsConflict(err) {
		trouble = clip(err.Error())
	}
	if trouble != v.lastErrors[v.name] && (holder != "" || err == nil) {
		if v.statusChanged, v.lastErrors[v.name] = true, trouble; trouble == "" {
			delete(v.lastErrors, v.name)
		}
	}
	if v.statusChanged && holder != "" && !v.claimed {
		v.inbox.wakeRollout(holder, batchDelay)
	}
	out := requeue.Outcome{Rollout: holder, Node: v.name, Err: err}
	if v.work != nil {
		out.After = v.after
	} else if err == nil {
		v.inbox.unwatch(v.name)
	}
	return out
}
