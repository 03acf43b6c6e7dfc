package promise

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// onFinish calls f when the controller labels a node as having finished a revision.
func onFinish(run *observer, f func(rn rolloutNode, revision int64, node *corev1.Node)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || before == nil || after == nil {
			return
		}
		for _, rollout := range diffOf(run, c).revisions {
			if n := finishedRevision(after, rollout); n > 0 && !cancelsRepeat(run, before, after, rollout) {
				f(rolloutNode{rollout, after.Name}, n, after)
			}
		}
	})
}

// cancelsRepeat reports whether a write cancels a repeat that had not begun.
func cancelsRepeat(world view, before, after *corev1.Node, rollout string) bool {
	had := recordOn(world, before, rollout)
	return had.RepeatedRevision > 0 && had.RepeatedRevision == finishedRevision(after, rollout) && !had.Unfinished && holder(before) == ""
}

// onStateLost calls f when a node's record or work is removed, or is edited by
// someone else. Core may then rightly do the work again, or take it as done.
func onStateLost(run *observer, f func(rn rolloutNode, byOthers bool)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		for _, rollout := range diffOf(run, c).records {
			if !byController(c) || annotation(after, nodestate.AnnotationRecordPrefix+rollout) == "" && goneOrDeleting(getRollout(run, rollout)) {
				f(rolloutNode{rollout, c.Key.Name}, !byController(c))
			}
		}
		if !byController(c) && holder(before) != "" && annotation(before, nodestate.AnnotationWork) != annotation(after, nodestate.AnnotationWork) {
			f(rolloutNode{holder(before), c.Key.Name}, true)
		}
	})
}

// onDueAgain calls f when the controller marks a finished node as due for a repeat.
func onDueAgain(run *observer, f func(rolloutNode)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || before == nil || after == nil || holder(before) != "" || holder(after) != "" {
			return
		}
		for _, rollout := range diffOf(run, c).records {
			if record := recordOn(run, after, rollout); !record.unreadable && record.Revision == 0 && !record.Checked.IsZero() && finishedRevision(before, rollout) > 0 {
				f(rolloutNode{rollout, after.Name})
			}
		}
	})
}

func goneOrDeleting(r *v1alpha1.NodeRollout) bool { return r == nil || r.DeletionTimestamp != nil }

// changedKeys returns the keys with this prefix that were added,
// changed or removed. They are sorted, and the prefix is cut off.
func changedKeys(prefix string, before, after map[string]string) []string {
	var names []string
	for key, value := range after {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			if was, had := before[key]; !had || was != value {
				names = append(names, name)
			}
		}
	}
	for key := range before {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			if _, kept := after[key]; !kept {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// specHistory remembers every revision and spec that each rollout has had, even after it is deleted or edited.
type specHistory struct {
	revisions map[string]*v1alpha1.NodeRolloutRevisionSpec
	specs     map[string][]*v1alpha1.NodeRolloutSpec
}

func trackSpecHistory(run *observer) *specHistory {
	a := &specHistory{revisions: map[string]*v1alpha1.NodeRolloutRevisionSpec{}, specs: map[string][]*v1alpha1.NodeRolloutSpec{}}
	on(run, revisionKind, func(c *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if before == nil {
			a.revisions[c.Key.Name] = &after.Spec
		}
	})
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if after != nil && (before == nil || before.Generation != after.Generation) {
			a.specs[c.Key.Name] = append(a.specs[c.Key.Name], &after.Spec)
		}
	})
	return a
}

func (a *specHistory) revision(rollout string, n int64) *v1alpha1.NodeRolloutRevisionSpec {
	return a.revisions[v1alpha1.RevisionName(rollout, n)]
}

// revisionDiff is how two revisions differ.
type revisionDiff struct {
	installer bool
	keys      map[string]bool
}

// add adds the differences between two revisions. from is nil for a first install.
func (d *revisionDiff) add(from, to *v1alpha1.NodeRolloutRevisionSpec) {
	if d.keys == nil {
		d.keys = map[string]bool{}
	}
	if to == nil {
		return
	}
	if from == nil {
		from, d.installer = &v1alpha1.NodeRolloutRevisionSpec{}, true
	}
	d.installer = d.installer || !sameProgram(&from.Installer, &to.Installer)
	for _, key := range changedKeys("", from.Config, to.Config) {
		d.keys[key] = true
	}
}

func (d *revisionDiff) String() string {
	changes := slices.Sorted(maps.Keys(d.keys))
	if d.installer {
		changes = append(changes, "the installer")
	}
	if len(changes) == 0 {
		return "nothing"
	}
	return strings.Join(changes, ", ")
}

// podTimedOut reports whether a pod is at or near its timeout under any spec that
// the rollout has had. Core may then delete the pod, even if it has just ended.
func (a *specHistory) podTimedOut(pod *corev1.Pod, now time.Time) bool {
	return slices.ContainsFunc(a.specs[rolloutNodeOf(pod).rollout], func(spec *v1alpha1.NodeRolloutSpec) bool {
		return now.Sub(pod.CreationTimestamp.Time) >= timeoutOf(spec, stageOf(pod))-2*clockMargin
	})
}
