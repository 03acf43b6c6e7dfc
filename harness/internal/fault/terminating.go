package fault

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A fault can keep a deleted object around for longer than a story expects. An apply would then edit
// the dying object and vanish with it. So it waits, as a GitOps tool would, and later edits wait behind it.

// putOff reports whether a step has to wait, and if so carries it out when it can.
func (a *action) putOff() bool {
	key, edits := a.Edited(a.step)
	if !edits || a.releases(key) {
		return false
	}
	if len(a.waiting[key]) > 0 {
		a.waiting[key] = append(a.waiting[key], a)
		return true
	}
	dying, found := a.dying(key)
	if !found || a.step.Apply == nil {
		return false
	}
	a.waiting[key] = []*action{a}
	var stop func()
	stop = a.listen(func(e kube.Event) {
		if c, ok := e.(*kube.Change); ok && c.New == nil && c.Key == dying {
			stop()
			a.later(0, func() {
				steps := a.waiting[key]
				delete(a.waiting, key)
				for _, step := range steps {
					a.Fire(step.id, step.step)
				}
			})
		}
	})
	return true
}

// dying names the object, or else its namespace, if that is being deleted.
func (s *Stage) dying(key kube.Key) (kube.Key, bool) {
	for _, key := range []kube.Key{key, {Kind: kube.NamespaceKind, Name: key.Namespace}} {
		if obj := s.cluster.Get(key); obj != nil && obj.GetDeletionTimestamp() != nil {
			return key, true
		}
	}
	return kube.Key{}, false
}

// releases reports whether a step takes finalizers off an object, and so is meant for the dying one.
func (a *action) releases(key kube.Key) bool {
	if patch := a.step.Patch; patch != nil {
		_, found, _ := unstructured.NestedFieldNoCopy(patch.Merge, "metadata", "finalizers")
		return found
	}
	last := a.applied[key]
	return a.step.Apply != nil && last != nil && slices.ContainsFunc(last.GetFinalizers(), func(f string) bool {
		return !slices.Contains(a.step.Apply.GetFinalizers(), f)
	})
}

// Waits reports whether the step with that index is still waiting for a deleted object to go, and names what it edits.
func (s *Stage) Waits(id int) (kube.Key, bool) {
	for key, steps := range s.waiting {
		if slices.ContainsFunc(steps, func(a *action) bool { return a.id == id }) {
			return key, true
		}
	}
	return kube.Key{}, false
}
