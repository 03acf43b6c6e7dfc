package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// deadInstaller is how long a node must have been down before its installer may be deleted for the ConfigMap's sake.
const deadInstaller = 2 * time.Minute

// watchRetreats is SeenThrough: the controller gives a node back, stops a program or forgets
// a failure only for a cause, and a new revision takes over a held node as the manual says.
func watchRetreats(run *observer) {
	w := &retreats{run: run, drains: logDrains(run)}
	onEvent(run, func(*kube.Step) { w.stepped = run.Now() })
	onEvent(run, func(*kube.Fault) { w.faulted = true })
	edits := trackMeddling(run)
	onRewrite(run, func(e *rewrite) {
		if e.was.Version == 0 {
			return
		}
		judge := func(applies bool, did verb, cause string, objection func(*rewrite, view, *v1alpha1.NodeRollout) string) {
			if applies {
				run.Tested()
				e.blame(did, cause, func(world view, r *v1alpha1.NodeRollout) string { return objection(e, world, r) })
			}
		}
		givesBack := e.released() || e.uncordons() && e.is.Stage == nodestate.StageHolding
		judge(givesBack, "gave back", "given back without a cause", needlessReturn)
		judge(givesBack && e.was.Stage == nodestate.StageDraining, "broke off the drain of", "drain broken off", w.needlessUncordon)
		judge(broken(e.was.Failure) && e.was.Order == nil, "eased its hold on", "failure forgotten", forgottenFailure)
		judge(e.released() && e.was.Order != nil && e.was.Order.BootID != "" && !edits.since(e.node, e.was.Order.At.Add(-watchDelay)), "let go of", "let go at its reboot", hastyFinish)
		judge(e.recalls(), "stopped a program on", "stopped without a cause", needlessRecall)
		judge(!e.released() && e.is.Revision != e.was.Revision, "turned to a new revision on", "wrong turn to a new revision", wrongTurn)
	})
}

type retreats struct {
	run     *observer
	drains  *drainLog
	stepped time.Time
	faulted bool
}

// broken reports whether a failure is one after which a node may be unfit.
func broken(failure nodestate.Cause) bool {
	return !slices.Contains([]string{"", v1alpha1.ReasonDrainTimeout, v1alpha1.ReasonSkipIfFailed}, failure.Reason)
}

// queues reports whether a new revision makes a healthy node wait its turn.
func queues(r *v1alpha1.NodeRollout) bool { return r.Spec.Canary > 0 || len(r.Spec.Windows) > 0 }

// needlessReturn takes a rest as the sign that a check has failed. Without one, the node would be cordoned again at once.
func needlessReturn(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	revision := e.wanted(world, r)
	switch {
	case revision == 0, finishedRevision(e.after, e.rollout) == revision:
	case e.has.Postponed != nil && e.has.Postponed.At.After(e.was.Started):
	case revision != e.was.Revision && queues(r) && (e.was.Stage == nodestate.StageSoaking || !e.has.Unfinished):
	case e.released() && e.has.NotBefore.After(e.began), !e.released() && (e.is.NotBefore.After(e.began) || !e.was.Cordoned):
	default:
		return "nothing stood in its way, or else it was given no rest before the next try"
	}
	return ""
}

// needlessUncordon objects where all that is amiss is the absence of a member that this drain has evicted.
func (w *retreats) needlessUncordon(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	if e.setsBack(v1alpha1.ReasonDrainTimeout) {
		return ""
	}
	if e.has.UnschedulableRevision != e.had.UnschedulableRevision && e.has.UnschedulableRevision != 0 {
		limit := homelessTime
		if timeout := length(r.Spec.Drain.Timeout); timeout > 0 {
			limit = min(limit, timeout/2)
		}
		return when(w.run.Now().Sub(e.was.Started) < limit, fmt.Sprintf("no member can have been without a node for %s", limit))
	}
	if w.faulted || !w.stepped.Before(e.was.Started) || len(w.drains.of(e.job).members) == 0 || e.wanted(world, r) != e.was.Revision ||
		len(world.List(quorumKind, "", nil)) != 1 || e.has.UnschedulableRevision != 0 {
		return ""
	}
	others := slices.ContainsFunc(allNodes(world), func(n *corev1.Node) bool {
		return n.Name != e.node && (nodestate.Held(n) || out(n) != "")
	})
	stays := slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return protected(world, pod, &r.Spec) || len(budgetsLeftOver(world, pod, &r.Spec)) > 0 || member(world, pod) && (mayStay(pod, &r.Spec) || pinned(world, pod, &r.Spec) != "")
	})
	return when(!others && !stays && !runsMember(world, ""), "it had only to wait for an evicted member's replacement")
}

// hastyFinish objects to a node that is finished at its new boot ID, with a member down.
// The reboot may be someone else's, which SlotKept does not follow.
func hastyFinish(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	return when(e.wanted(world, r) == e.was.Revision && finishedRevision(e.after, e.rollout) == e.was.Revision && slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return mirror(pod) && member(world, pod) && !kube.PodServing(pod) && pod.CreationTimestamp.Time.Before(e.was.Started)
	}), "a member there was not ready again")
}

func forgottenFailure(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	// A node that is past its interrupt may recover by itself.
	if !e.kept(world, r) || e.has.Revision == e.was.Revision {
		return ""
	}
	return when(e.is.Failure.Reason == "" || e.uncordons() && r.Spec.Paused, "it had failed with "+e.was.Failure.Reason+", and nothing had succeeded there since")
}

func needlessRecall(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	order, now := e.was.Order, e.run.Now()
	switch installer := order.Stage == v1alpha1.PodStageInstall; {
	case withdrawn(world, e.job, e.was.Revision) != "", latest(world, r) == nil, archived(latest(world, r)):
	case now.Sub(order.At) >= timeoutOf(&r.Spec, order.Stage):
	case !order.RefusedSince.IsZero() && now.Sub(order.RefusedSince) >= heldTime:
	case !installer && (!valid(world, r) || !e.kept(world, r)):
	case installer && !kube.NodeReady(e.before) && now.Sub(downSince(e.before)) >= deadInstaller && !synced(world, r):
	case installer && len(order.Guarded) == 0 && slices.ContainsFunc(world.PodsOn(e.node), func(p *corev1.Pod) bool { return mirror(p) && member(world, p) }) &&
		len(order.Interrupt.StaticPods) > 0:
		// Its quorum was declared after it began, so it cannot be held.
	default:
		return "pod " + order.Pod + " had time left, and was still wanted"
	}
	return ""
}

func wrongTurn(e *rewrite, _ view, r *v1alpha1.NodeRollout) string {
	idle := e.was.Stage == nodestate.StageSoaking || !e.had.Unfinished && len(e.was.Members) == 0
	switch {
	case queues(r) && idle && e.was.Order == nil && e.was.Failure.Reason == "" && kube.NodeReady(e.before):
		return "the node was in good health, and had to wait its turn under canary or windows"
	case e.is.Retries > 0:
		return "it kept the old revision's backoff"
	}
	return ""
}
