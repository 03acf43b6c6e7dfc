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
	// slack is what a node may take beyond the time of its pods, its reboot and its soak.
	slack = 6 * time.Minute
	// retrySlack is added once core is seen to wait out a backoff or a lapsed interrupt, each ten minutes at most.
	retrySlack = 12 * time.Minute
	// lookEvery is how often a stalled fleet is searched for a reason that is not the controller.
	lookEvery = time.Minute
	// maxEvictions is how many evictions count as progress before some node has to finish.
	maxEvictions = 250
)

// watchProgress is the first half of RolloutCompletes: while nothing stands in
// its way, a rollout finishes one node after another until it is complete, a
// paused one lifts its cordons, and a deleted one goes away. Rollouts share slots, so one's progress counts for all.
func watchProgress(run *observer) {
	counts := takeCensus(run)
	w := &progress{run: run, counts: counts, excuses: newExcuses(run, counts), owed: map[string]*debt{}, reached: map[job]int64{}}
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
	onDue(run, func(j job) { delete(w.reached, j) })
	onFinish(run, func(j job, n int64, _ *corev1.Node) {
		if w.reached[j] != n {
			w.reached[j], w.evictions = n, 0
			w.advanced()
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if own(c) && removes(before, after) && stageOf(before) == "" && w.evictions < maxEvictions {
			w.evictions++
			w.advanced()
		}
	})
	// What others do may rightly set the work back.
	onStepOrFault(run, func() {
		clear(w.reached)
		w.advanced()
	})
}

type progress struct {
	run       *observer
	counts    map[string]*census
	excuses   *excuses
	owed      map[string]*debt
	reached   map[job]int64
	evictions int
}

// debt is a rollout that is not where it should be.
type debt struct {
	// met is nil while the rollout has an excuse.
	met, stopLooking func()
	retrying         bool
}

func (d *debt) pause() {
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
	r, d := getRollout(w.run, name), w.owed[name]
	switch lacks := r != nil && w.lacking(r) != ""; {
	case lacks && d == nil:
		d = &debt{}
		w.owed[name] = d
		w.restart(name, d)
	case !lacks && d != nil:
		if r == nil || complete(r) {
			w.run.Tested()
		}
		d.pause()
		d.stopLooking()
		delete(w.owed, name)
	}
}

// lacking says what the controller still owes a rollout, or is empty.
func (w *progress) lacking(r *v1alpha1.NodeRollout) string {
	if r.DeletionTimestamp != nil {
		// Other finalizers are their owners' business.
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
	rev, count := latest(w.run, r), w.counts[r.Name]
	switch {
	case rev == nil:
		return "its spec has no revision"
	case archived(rev):
		return ""
	case count.having[rev.Spec.Revision] < count.nodes:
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
	for _, name := range slices.Sorted(maps.Keys(w.owed)) {
		w.owed[name].retrying = false
		w.restart(name, w.owed[name])
	}
}

func (w *progress) restart(name string, d *debt) {
	d.pause()
	bound := w.bound()
	if d.retrying {
		bound += retrySlack
	}
	d.met = w.run.Await(plugin.Goal{Name: "rollout " + name + " completes", Within: bound, Needs: w.needs(), Despite: w.showsInState, Overdue: func() {
		if r := getRollout(w.run, name); !w.excuses.cover(r) {
			w.fail(r, bound)
		}
	}})
	w.lookLater(name, d)
}

// needs picks the nodes that a rollout waits for: those that are held, and those whose members the others rely on.
func (w *progress) needs() *plugin.Needs {
	return &plugin.Needs{Node: func(name string) bool {
		node := getNode(w.run, name)
		for _, count := range w.counts {
			if selects(count.selector, node) {
				return true
			}
		}
		return holder(node) != "" || hostsMember(w.run, node) || runsMember(w.run, name)
	}}
}

// showsInState picks the faults whose every effect is there to be read in the API. They suspend
// nothing: the excuses see what they block, and the rest of the rollout must go on meanwhile.
func (*progress) showsInState(f *kube.Fault) bool {
	return slices.Contains([]string{scenario.ActionCordon, scenario.ActionPDBStall, scenario.ActionRebootNode, scenario.ActionDrain, scenario.ActionAutoscaler, scenario.ActionClockSkew, scenario.ActionNotReady}, f.Action)
}

func (w *progress) lookLater(name string, d *debt) {
	if d.stopLooking != nil {
		d.stopLooking()
	}
	d.stopLooking = w.run.After(lookEvery, func() {
		w.lookLater(name, d)
		switch retrying := !d.retrying && waitsToRetry(w.run); {
		case w.excuses.cover(getRollout(w.run, name)):
			d.pause()
		case retrying || d.met == nil:
			d.retrying = d.retrying || retrying
			w.restart(name, d)
		}
	})
}

// bound is the longest that one node should take.
func (w *progress) bound() time.Duration {
	t := w.run.Scenario().Timing.WithDefaults()
	var soak time.Duration
	for name := range w.counts {
		spec := &getRollout(w.run, name).Spec
		soak = max(soak, length(spec.Soak)+2*length(spec.Drain.LoadBalancerDelay))
	}
	work := 9*t.PodStart + 4*t.PodRun + 4*t.PodStop + t.Reboot
	return (slack + soak + work*5/4).Round(time.Second)
}

func (w *progress) fail(r *v1alpha1.NodeRollout, bound time.Duration) {
	lacks := w.lacking(r)
	f := plugin.Finding{
		Message: fmt.Sprintf("Rollout %s has made no progress for %s with nothing in its way: %s.", r.Name, bound, lacks),
		Cause:   lacks, Objects: []kube.Key{rolloutKey(r.Name)},
	}
	if c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionProgressing); c != nil {
		f.Details = append(f.Details, fmt.Sprintf("Its phase is %s (%s: %s).", r.Status.Phase, c.Reason, c.Message))
	}
	for _, node := range pending(w.run, r) {
		if len(f.Objects) <= 5 {
			f.Objects = append(f.Objects, nodeKey(node.Name))
		}
	}
	w.run.Fail(f)
}
