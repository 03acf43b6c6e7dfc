package fault

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A fault can keep a deleted object around for longer than a story expects. An apply would then edit
// the dying object and vanish with it. So it waits, as a GitOps tool would, and later edits wait behind it.
// They also wait behind an edit that is being repeated, as while its webhook is down.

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
			a.later(0, func() { a.fireWaiting(key, 0) })
		}
	})
	return true
}

// fireWaiting carries out the steps that wait on an object, but for the first few.
func (s *Stage) fireWaiting(key kube.Key, done int) {
	steps := s.waiting[key][done:]
	delete(s.waiting, key)
	for _, step := range steps {
		s.Fire(step.id, step.step)
	}
}

// holdUp notes that an edit is being repeated, and has later edits of its object wait until release.
func (a *action) holdUp() (release func()) {
	if !a.step.Edits() {
		return func() {}
	}
	a.repeating = append(a.repeating, a)
	key, leads := a.Edited(a.step)
	if leads = leads && len(a.waiting[key]) == 0; leads {
		a.waiting[key] = []*action{a}
	}
	return func() {
		i := slices.Index(a.repeating, a)
		if a.repeating = slices.Delete(a.repeating, i, i+1); leads {
			a.fireWaiting(key, 1)
		}
	}
}

// Refused returns the index of the first step whose edit is still being repeated, and its last error, or nil.
func (s *Stage) Refused() (id int, err error) {
	if len(s.repeating) == 0 {
		return 0, nil
	}
	return s.repeating[0].id, s.repeating[0].refusal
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

// Waits reports whether the step with that index has yet to make its edit, and names what that is to.
func (s *Stage) Waits(id int) (kube.Key, bool) {
	for key, steps := range s.waiting {
		if slices.ContainsFunc(steps, func(a *action) bool { return a.id == id }) {
			return key, true
		}
	}
	return kube.Key{}, slices.ContainsFunc(s.repeating, func(a *action) bool { return a.id == id })
}
