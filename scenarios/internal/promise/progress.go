package promise

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// nodeAllowance is how long a node may take beyond the time of its pods, its reboot and its soak.
	nodeAllowance = 6 * time.Minute
	// retryAllowance is added when core is waiting for a backoff
	// or an expired interrupt. Each takes at most ten minutes.
	retryAllowance = 12 * time.Minute
	// checkEvery is how often a stalled rollout is checked for obstacles, and finished nodes for an overdue repeat.
	checkEvery = time.Minute
	// maxEvictions is how many evictions count as progress before some node has to finish.
	maxEvictions = 250
)

// watchProgress checks RolloutCompletes: while nothing blocks it, a rollout finishes one node
// after another until it is complete. A paused rollout removes its cordons, and a deleted
// rollout goes away. Rollouts share slots, so progress by any rollout counts for all.
func watchProgress(run *observer) {
	counts := trackNodeCounts(run)
	w := &progress{run: run, counts: counts, obstacles: trackObstacles(run, counts), goals: map[string]*progressGoal{}, reached: map[rolloutNode]int64{}}
	on(run, rolloutKind, func(c *kube.Change, _, _ *v1alpha1.NodeRollout) { w.review(c.Key.Name) })
	run.OnChange(revisionKind, func(*kube.Change) { w.reviewAll() })
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !diffOf(run, c).sameLabels || cordoned(before) != cordoned(after) {
			w.reviewAll()
		}
		if after == nil {
			w.advanced()
		}
	})
	onDueAgain(run, func(rn rolloutNode) { delete(w.reached, rn) })
	onFinish(run, func(rn rolloutNode, n int64, _ *corev1.Node) {
		if w.reached[rn] != n {
			w.reached[rn], w.evictions = n, 0
			w.advanced()
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if byController(c) && removes(before, after) && stageOf(before) == "" && w.evictions < maxEvictions {
			w.evictions++
			w.advanced()
		}
	})
	// A step or a fault may rightly make core redo some work.
	onStepOrFault(run, func() {
		clear(w.reached)
		w.advanced()
	})
}

type progress struct {
	run       *observer
	counts    map[string]*nodeCounts
	obstacles *obstacles
	goals     map[string]*progressGoal
	reached   map[rolloutNode]int64
	evictions int
}

// progressGoal times a rollout that still has something to do.
type progressGoal struct {
	// met is nil while obstacles explain why the rollout stands still.
	met, stopChecking func()
	retrying          bool
}

func (d *progressGoal) pause() {
	if d.met != nil {
		d.met()
		d.met = nil
	}
}

func (w *progress) reviewAll() {
	for _, name := range slices.Sorted(maps.Keys(w.counts)) {
		w.review(name)
	}
}

func (w *progress) review(name string) {
	r, d := getRollout(w.run, name), w.goals[name]
	switch lacks := r != nil && w.whatIsMissing(r) != ""; {
	case lacks && d == nil:
		d = &progressGoal{}
		w.goals[name] = d
		w.restart(name, d)
	case !lacks && d != nil:
		if r == nil || complete(r) {
			w.run.Tested()
		}
		d.pause()
		d.stopChecking()
		delete(w.goals, name)
	}
}

// whatIsMissing says what the controller has yet to do for a rollout, or returns "".
func (w *progress) whatIsMissing(r *v1alpha1.NodeRollout) string {
	if r.DeletionTimestamp != nil {
		// The controller is not responsible for other finalizers.
		if finalizing(r) {
			return "it is deleted, and has not gone"
		}
		return ""
	}
	if r.Spec.Paused || !valid(w.run, r) {
		if r.Spec.Paused && slices.ContainsFunc(heldBy(w.run, r.Name), ownCordon) {
			return "it is paused, and keeps a node cordoned"
		}
		return ""
	}
	rev, count := latestRevision(w.run, r), w.counts[r.Name]
	switch {
	case rev == nil:
		return "its spec has no revision"
	case archived(rev):
		return ""
	case count.atRevision[rev.Spec.Revision] < count.nodes:
		return "not all of its nodes have the latest revision"
	case !complete(r):
		return "its status does not say that it is complete"
	}
	all := revisionsOf(w.run, r.Name)
	if count.nodes > 0 && slices.ContainsFunc(all, func(o *v1alpha1.NodeRolloutRevision) bool { return o != rev && !archived(o) }) {
		return "an earlier revision is not archived"
	}
	if limit := r.Spec.RevisionHistoryLimit; count.nodes > 0 && limit != nil && len(all)-1 > int(*limit) {
		return "it has more revisions than revisionHistoryLimit allows"
	}
	return ""
}

func (w *progress) advanced() {
	for _, name := range slices.Sorted(maps.Keys(w.goals)) {
		w.goals[name].retrying = false
		w.restart(name, w.goals[name])
	}
}

func (w *progress) restart(name string, d *progressGoal) {
	d.pause()
	bound := w.timePerNode()
	if d.retrying {
		bound += retryAllowance
	}
	d.met = w.run.Await(plugin.Goal{Name: "rollout " + name + " completes", Within: bound, Needs: w.needs(), Despite: w.showsInState, Overdue: func() {
		if r := getRollout(w.run, name); !w.obstacles.explainStall(r) {
			w.fail(r, bound)
		}
	}})
	w.checkLater(name, d)
}

// needs picks the nodes that a rollout depends on: those that are
// selected or held, and those that run members or are members.
func (w *progress) needs() *plugin.Needs {
	return &plugin.Needs{Node: func(name string) bool {
		node := getNode(w.run, name)
		for _, count := range w.counts {
			if selects(count.selector, node) {
				return true
			}
		}
		return holder(node) != "" || isMemberNode(w.run, node) || runsMember(w.run, name)
	}}
}

// showsInState reports whether every effect of a fault is visible in the API. Such a fault does not
// stop the goal's clock: obstacles accounts for what it blocks, and the rest of the rollout must go on.
func (*progress) showsInState(f *kube.Fault) bool {
	return slices.Contains([]string{scenario.ActionCordon, scenario.ActionPDBStall, scenario.ActionRebootNode, scenario.ActionDrain, scenario.ActionAutoscaler, scenario.ActionClockSkew, scenario.ActionNotReady}, f.Action)
}

func (w *progress) checkLater(name string, d *progressGoal) {
	if d.stopChecking != nil {
		d.stopChecking()
	}
	d.stopChecking = w.run.After(checkEvery, func() {
		w.checkLater(name, d)
		switch retrying := !d.retrying && waitsToRetry(w.run); {
		case w.obstacles.explainStall(getRollout(w.run, name)):
			d.pause()
		case retrying || d.met == nil:
			d.retrying = d.retrying || retrying
			w.restart(name, d)
		}
	})
}

// timePerNode is the longest that one node should take.
func (w *progress) timePerNode() time.Duration {
	t := w.run.Scenario().Timing.WithDefaults()
	var soak time.Duration
	for name := range w.counts {
		spec := &getRollout(w.run, name).Spec
		soak = max(soak, durationOf(spec.Soak)+2*durationOf(spec.Drain.LoadBalancerDelay))
	}
	work := 9*t.PodStart + 4*t.PodRun + 4*t.PodStop + t.Reboot
	return (nodeAllowance + soak + work*5/4).Round(time.Second)
}

func (w *progress) fail(r *v1alpha1.NodeRollout, bound time.Duration) {
	lacks := w.whatIsMissing(r)
	f := plugin.Finding{
		Message: fmt.Sprintf("Rollout %s has made no progress for %s although nothing blocks it: %s.", r.Name, bound, lacks),
		Cause:   lacks, Objects: []kube.Key{rolloutKey(r.Name)},
	}
	if c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionProgressing); c != nil {
		f.Details = append(f.Details, fmt.Sprintf("Its phase is %s (%s: %s).", r.Status.Phase, c.Reason, c.Message))
	}
	for _, node := range pendingNodes(w.run, r) {
		if len(f.Objects) <= 5 {
			f.Objects = append(f.Objects, nodeKey(node.Name))
		}
	}
	w.run.Fail(f)
}
