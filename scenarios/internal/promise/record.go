package promise

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// onFinish calls f when the controller labels a node as having finished a revision.
func onFinish(run *observer, f func(j job, revision int64, node *corev1.Node)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || before == nil || after == nil {
			return
		}
		for _, rollout := range diffOf(run, c).revisions {
			if n := finishedRevision(after, rollout); n > 0 && !callsOff(run, before, after, rollout) {
				f(job{rollout, after.Name}, n, after)
			}
		}
	})
}

// callsOff reports whether a write takes back a repeat that had not begun.
func callsOff(world view, before, after *corev1.Node, rollout string) bool {
	had := recordOn(world, before, rollout)
	return had.RepeatedRevision > 0 && had.RepeatedRevision == finishedRevision(after, rollout) && !had.Unfinished && holder(before) == ""
}

// onForget calls f when what core knew of a job is lost or rewritten, so that
// it may rightly do the job again, or take it as done.
func onForget(run *observer, f func(j job, byOthers bool)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		for _, rollout := range diffOf(run, c).records {
			if !own(c) || annotation(after, nodestate.AnnotationRecordPrefix+rollout) == "" && retired(getRollout(run, rollout)) {
				f(job{rollout, c.Key.Name}, !own(c))
			}
		}
		if !own(c) && holder(before) != "" && annotation(before, nodestate.AnnotationWork) != annotation(after, nodestate.AnnotationWork) {
			f(job{holder(before), c.Key.Name}, true)
		}
	})
}

// onDue calls f when the controller makes a node that has finished due again.
func onDue(run *observer, f func(job)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || before == nil || after == nil || holder(before) != "" || holder(after) != "" {
			return
		}
		for _, rollout := range diffOf(run, c).records {
			if record := recordOn(run, after, rollout); !record.unreadable && record.Revision == 0 && !record.Checked.IsZero() && finishedRevision(before, rollout) > 0 {
				f(job{rollout, after.Name})
			}
		}
	})
}

func retired(r *v1alpha1.NodeRollout) bool { return r == nil || r.DeletionTimestamp != nil }

// changedUnder lists, in order and without the prefix, the keys whose values differ.
func changedUnder(prefix string, before, after map[string]string) []string {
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

// archive remembers every revision and spec of each rollout, pruned or edited since.
type archive struct {
	revisions map[string]*v1alpha1.NodeRolloutRevisionSpec
	specs     map[string][]*v1alpha1.NodeRolloutSpec
}

func newArchive(run *observer) *archive {
	a := &archive{revisions: map[string]*v1alpha1.NodeRolloutRevisionSpec{}, specs: map[string][]*v1alpha1.NodeRolloutSpec{}}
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

func (a *archive) revision(rollout string, n int64) *v1alpha1.NodeRolloutRevisionSpec {
	return a.revisions[v1alpha1.RevisionName(rollout, n)]
}

// delta is how two revisions differ.
type delta struct {
	installer bool
	keys      map[string]bool
}

// add takes in the changes from one revision, or from nothing, to another.
func (d *delta) add(from, to *v1alpha1.NodeRolloutRevisionSpec) {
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
	for _, key := range changedUnder("", from.Config, to.Config) {
		d.keys[key] = true
	}
}

func (d *delta) String() string {
	changes := slices.Sorted(maps.Keys(d.keys))
	if d.installer {
		changes = append(changes, "the installer")
	}
	if len(changes) == 0 {
		return "nothing"
	}
	return strings.Join(changes, ", ")
}
