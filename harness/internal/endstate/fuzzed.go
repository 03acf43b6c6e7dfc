package endstate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A fuzzed value may pause a resource, or the operator may reject it. The operator then rightly repairs nothing
// that belongs to the resource. The only sign of this is that it does not act on the edit.

// fuzzedEdit is the last edit that an optional step made to a resource.
type fuzzedEdit struct {
	uid     types.UID
	actedOn bool
}

func (h *History) followFuzzed(c *kube.Change) {
	switch last := len(h.edits) - 1; {
	case c.New == nil:
		delete(h.fuzzed, c.Key)
	case c.Actor == kube.ActorScenario && c.Old != nil && c.Verb == kube.Patch && last >= 0 && h.steps.Drawn != nil && h.steps.Drawn(h.edits[last].step):
		h.fuzzed[c.Key] = fuzzedEdit{uid: c.New.GetUID()}
	}
	for key, edit := range h.fuzzed {
		if c.Actor == kube.ActorController && !edit.actedOn && h.world.Belongs(cmp.Or(c.New, c.Old), edit.uid) {
			h.fuzzed[key] = fuzzedEdit{edit.uid, true}
		}
	}
}

// fuzzedOwnersOf lists the resources with fuzzed edits that an object belongs to, including the object itself.
func (h *History) fuzzedOwnersOf(obj client.Object) (keys []kube.Key) {
	for key, edit := range h.fuzzed {
		if obj.GetUID() == edit.uid || h.world.Belongs(obj, edit.uid) {
			keys = append(keys, key)
		}
	}
	return keys
}

// belongsToIgnoredEdit reports whether the objects with a key belong to a
// resource whose last edit the clean run did not act on.
func (b *Baseline) belongsToIgnoredEdit(e *Ending, key kube.Key) bool {
	clean := b.clean[0]
	return slices.ContainsFunc(slices.Concat(clean.fuzzedOwners[key], e.fuzzedOwners[key]), func(resource kube.Key) bool {
		edit, edited := clean.fuzzed[resource]
		return edited && !edit.actedOn
	})
}
