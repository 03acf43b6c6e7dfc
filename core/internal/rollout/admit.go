package rollout

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// startBatch bounds the nodes that one pass starts, so that status and deadlines are served meanwhile.
const startBatch = 25

// admission is the part of a rollout's reconcile that starts nodes.
type admission struct {
	*pass
	// snapshot is everything that decision.Admit needs, except the node.
	snapshot decision.Admission
	// budgets holds only the rollout's own until a claim needs the others.
	budgets    []budget
	allBudgets bool
	// refreshed is true once the nodes of a small fleet have been read live.
	refreshed bool
	// protected has, for each node that the cache shows one on, a protected pod.
	protected            map[string]*corev1.Pod
	started, refusedPods int
	warned               bool
	dependencies         []dependency
	// newNodes has the new, empty nodes, which need no window. The value is true for a spare.
	newNodes map[string]bool
	// drainRetries has, for each node whose drain timed out, the time until it may be tried again.
	drainRetries map[string]time.Duration
	// untilRetry is the time, from the start of the pass, until refused nodes are checked again.
	untilRetry time.Duration
}

// admit starts as many nodes as may start, the most urgent first. A node that cannot start does not hold up the others.
func (p *pass) admit(ctx context.Context) error {
	view := p.state.view
	if view.Done() || p.config != configSynced || !p.active() {
		return nil
	}
	if !p.ledger.Loaded() {
		// Reading or writing the slots has just failed, and that brings another pass.
		p.wakeIn(batchDelay)
		return nil
	}
	a := &admission{pass: p, budgets: []budget{p.state.budget(p.rollout)}, untilRetry: clock.Until(p.state.retry)}
	var err error
	if a.dependencies, err = p.readDependencies(ctx, p.rollout); err != nil {
		return err
	}
	if err := a.findNewNodes(ctx); err != nil {
		return err
	}
	if a.recount(); !a.snapshot.WindowOpen {
		// Every other node waits for the window, whatever becomes of the new ones.
		a.note("", &decision.Refusal{AllNodes: true, Cause: decision.OutsideWindow(), Retry: a.snapshot.OpensIn})
	}
	if a.note("", decision.Admit(a.snapshot)) {
		return nil
	}
	if a.drainRetries, err = a.readDrainRetries(ctx); err != nil {
		return err
	}
	urgent, err := a.readHints(ctx)
	if err != nil {
		return err
	}
	// The checks that filter candidates share their reads. Otherwise a blocked fleet would be read once for each of its nodes.
	sifting := quorum.WithSharedReads(ctx)
	tryEach := func(names iter.Seq[string]) error {
		for name := range names {
			before := a.started
			if more, err := a.try(ctx, sifting, name); err != nil || !more {
				return err
			}
			if a.started > before {
				sifting = quorum.WithSharedReads(ctx)
			}
		}
		return nil
	}
	// Spares are tried separately, since a rule that refuses all other nodes may not apply to them.
	spares := a.spares()
	slices.SortStableFunc(spares, func(x, y string) int { return view.PostponedAt(x).Compare(view.PostponedAt(y)) })
	if err := tryEach(slices.Values(spares)); err != nil || a.started >= startBatch || !a.ledger.Loaded() {
		return err
	}
	return tryEach(func(yield func(string) bool) {
		for candidate := range view.Candidates(urgent) {
			if !a.newNodes[candidate.Name] && !yield(candidate.Name) {
				return
			}
		}
	})
}

// try starts a node if it may start, and reports whether to go on to the next. The rules are
// applied again after each read, which may have changed the answer.
func (a *admission) try(ctx, sifting context.Context, name string) (more bool, err error) {
	v := &visit{Controller: a.Controller, name: name, rollout: a.rollout, state: a.state, revision: a.latest, dependencies: a.dependencies}
	shut := func() bool {
		refusal := a.ask(name)
		more = refusal == nil || !refusal.AllNodes
		return a.note(name, refusal)
	}
	if shut() {
		return more, nil
	}
	if err := a.readLive(ctx); err != nil || shut() {
		return more, err
	}
	v.node = a.index.Get(name).Meta
	if objection, err := a.checkBeforeClaim(sifting, v); err != nil || objection.Reason != "" {
		return a.refusedPods < maxRefusedPods, err
	}
	if edited, err := a.edited(ctx); err != nil || edited {
		return false, err
	}
	if err := v.readNode(ctx); err != nil {
		return false, err
	}
	if a.recount(); shut() {
		return more, nil
	}
	if err := a.start(ctx, v); err != nil {
		return false, err
	}
	if a.started++; a.started == startBatch || !a.ledger.Loaded() {
		a.wakeIn(time.Millisecond)
		return false, nil
	}
	a.recount()
	return true, nil
}

// readLive reads the nodes of a small fleet once in a pass, and the other rollouts as soon as they could matter.
func (a *admission) readLive(ctx context.Context) error {
	if !a.refreshed {
		if err := a.refreshSmallFleet(ctx); err != nil {
			return err
		}
		a.refreshed = true
		a.recount()
	}
	// With nothing held or out, a first claim is within any budget.
	if a.allBudgets || (a.snapshot.Slots == 0 && len(a.index.OutOfService(labels.Everything())) == 0) {
		return nil
	}
	budgets, err := a.readBudgets(ctx)
	if err == nil {
		a.budgets, a.allBudgets = budgets, true
		a.recount()
	}
	return err
}

// readHints reads, from the cache, the nodes with degraded members and the protected pods.
// They only order the candidates, or save a check that would fail.
func (a *admission) readHints(ctx context.Context) (urgent []string, err error) {
	if a.rollout.Spec.ProtectedPods != nil {
		var list corev1.PodList
		selector, _ := spec.Selector(a.rollout.Spec.ProtectedPods)
		if err := a.Client.List(ctx, &list, client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, fmt.Errorf("listing protected pods: %w", err)
		}
		a.protected = map[string]*corev1.Pod{}
		protects := decision.Protects(&a.rollout.Spec)
		for _, pod := range slices.Backward(kube.SortedPods(&list)) {
			if protects(pod) {
				a.protected[pod.Spec.NodeName] = pod
			}
		}
	}
	var list v1alpha1.QuorumList
	if err := a.Client.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing quorums: %w", err)
	}
	for i := range list.Items {
		urgent = append(urgent, list.Items[i].Status.DegradedNodes...)
	}
	slices.Sort(urgent)
	return slices.Compact(urgent), nil
}

// note passes a refusal on to status and to the next wake-up, and reports whether there was one.
func (a *admission) note(node string, refusal *decision.Refusal) bool {
	switch {
	case refusal == nil:
		return false
	case refusal.AllNodes:
		a.blocked = cmp.Or(refusal.Cause, a.blocked)
	case refusal.Cause.Reason != "" && len(a.waiting) < maxWaiting:
		a.waiting = append(a.waiting, waitingNode(node, refusal.Cause))
	}
	a.wakeIn(refusal.Retry)
	return true
}

// checkBeforeClaim checks whether the node may be disrupted, and creates the operator's pods for it in a dry run.
func (a *admission) checkBeforeClaim(ctx context.Context, v *visit) (nodestate.Cause, error) {
	target := a.state.target()
	record := fleet.Record(v.node, a.rollout.Name, target)
	plan := decision.InterruptFor(&a.rollout.Spec, record.Content, target.Content)
	o := &decision.Observation{Spec: &a.rollout.Spec, Drain: a.drainFor(&a.rollout.Spec)}
	question := decision.DisruptionFor(plan, record, target.Revision)
	question.MustBeEmpty = !a.snapshot.WindowOpen || a.newNodes[v.name]
	check, err := v.check(ctx, o, question)
	objection := check.Objection
	if err == nil && objection.Reason == "" {
		objection, err = a.tryPods(ctx, v.node, plan)
	}
	if delete(a.state.refused, v.name); err != nil || objection.Reason == "" {
		return objection, err
	}
	a.state.refuse(v.name, objection)
	a.note(v.name, &decision.Refusal{Cause: objection, Retry: max(clock.Until(a.state.retry), time.Millisecond)})
	if !a.warned {
		a.warned = true
		a.warnRefused(a.rollout, v.node, objection)
	}
	return objection, nil
}

// start claims a node's slot and takes its first steps.
func (a *admission) start(ctx context.Context, v *visit) error {
	if err := a.ledger.Claim(ctx, v.node.UID, nodestate.Slot{Rollout: a.rollout.Name, Node: v.name}); err != nil {
		return err
	}
	a.Metrics.Slots.Set(float64(a.ledger.Len()))
	v.claimed, a.state.refusedSince = true, time.Time{}
	v.work = &nodestate.Work{Rollout: a.rollout.Name, Revision: a.latest.Spec.Revision, Stage: nodestate.StageHolding, Started: now()}
	v.work.Spare, v.work.NewNode = a.newNodes[v.name]
	a.inbox.watch(v.name, nil)
	a.handOver(v.finish(a.rollout.Name, v.proceed(ctx)))
	return nil
}

// handOver queues a node's own reconcile, after a pass has taken steps on that node.
func (c *Controller) handOver(out requeue.Outcome) {
	switch result, err := c.Requeue(out); {
	case err != nil:
		c.inbox.queue.AddRateLimited(nodeRequest(out.Node))
	case result.RequeueAfter > 0:
		c.inbox.wakeNode(out.Node, result.RequeueAfter)
	}
}
