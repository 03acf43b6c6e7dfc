package fault

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A fault can keep a deleted object around for longer than a scenario expects. An apply would then edit the terminating
// object, and be lost with it. So the apply waits, as a GitOps tool would, and later edits of the object wait behind it.
// They also wait behind an edit that is being retried, for example while its webhook is down.

// postpone reports whether a step has to wait. If so, it arranges for the step to be carried out later.
func (a *action) postpone() bool {
	key, edits := a.Edited(a.step)
	if !edits || a.removesFinalizers(key) {
		return false
	}
	if len(a.waiting[key]) > 0 {
		a.waiting[key] = append(a.waiting[key], a)
		return true
	}
	terminating, found := a.terminating(key)
	if !found || a.step.Apply == nil {
		return false
	}
	a.waiting[key] = []*action{a}
	var stop func()
	stop = a.listen(func(e kube.Event) {
		if c, ok := e.(*kube.Change); ok && c.New == nil && c.Key == terminating {
			stop()
			a.later(0, func() { a.fireWaiting(key, 0) })
		}
	})
	return true
}

// fireWaiting carries out the steps that wait for an object. It skips as many as are already done.
func (s *Executor) fireWaiting(key kube.Key, done int) {
	steps := s.waiting[key][done:]
	delete(s.waiting, key)
	for _, step := range steps {
		s.Fire(step.id, step.step)
	}
}

// blockLaterEdits records that an edit is being retried, and makes later edits of its object wait until release is called.
func (a *action) blockLaterEdits() (release func()) {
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
func (s *Executor) Refused() (id int, err error) {
	if len(s.repeating) == 0 {
		return 0, nil
	}
	return s.repeating[0].id, s.repeating[0].refusal
}

// terminating returns the key of the object or of its namespace, if either is being deleted.
func (s *Executor) terminating(key kube.Key) (kube.Key, bool) {
	for _, key := range []kube.Key{key, {Kind: kube.NamespaceKind, Name: key.Namespace}} {
		if obj := s.cluster.Get(key); obj != nil && obj.GetDeletionTimestamp() != nil {
			return key, true
		}
	}
	return kube.Key{}, false
}

// removesFinalizers reports whether a step takes finalizers off an object. Such a step is meant for the terminating object.
func (a *action) removesFinalizers(key kube.Key) bool {
	if patch := a.step.Patch; patch != nil {
		_, found, _ := unstructured.NestedFieldNoCopy(patch.Merge, "metadata", "finalizers")
		return found
	}
	last := a.applied[key]
	return a.step.Apply != nil && last != nil && slices.ContainsFunc(last.GetFinalizers(), func(f string) bool {
		return !slices.Contains(a.step.Apply.GetFinalizers(), f)
	})
}

// Waits reports whether the step with that index has yet to make its edit. It also returns the object, if that is known.
func (s *Executor) Waits(id int) (kube.Key, bool) {
	for key, steps := range s.waiting {
		if slices.ContainsFunc(steps, func(a *action) bool { return a.id == id }) {
			return key, true
		}
	}
	return kube.Key{}, slices.ContainsFunc(s.repeating, func(a *action) bool { return a.id == id })
}
