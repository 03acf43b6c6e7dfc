package endstate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A drawn value may pause a resource, or be one that the operator refuses. It then rightly mends
// nothing that belongs to it. All that shows of this is that the edit is not acted on.

// drawnEdit is the last one that an optional step made to a resource.
type drawnEdit struct {
	uid    types.UID
	heeded bool
}

func (h *History) followDrawn(c *kube.Change) {
	switch last := len(h.edits) - 1; {
	case c.New == nil:
		delete(h.drawn, c.Key)
	case c.Actor == kube.ActorScenario && c.Old != nil && c.Verb == kube.Patch && last >= 0 && h.steps.Drawn != nil && h.steps.Drawn(h.edits[last].step):
		h.drawn[c.Key] = drawnEdit{uid: c.New.GetUID()}
	}
	for key, edit := range h.drawn {
		if c.Actor == kube.ActorController && !edit.heeded && h.world.Belongs(cmp.Or(c.New, c.Old), edit.uid) {
			h.drawn[key] = drawnEdit{edit.uid, true}
		}
	}
}

// editedAbove lists the resources with drawn edits that an object is, or belongs to.
func (h *History) editedAbove(obj client.Object) (keys []kube.Key) {
	for key, edit := range h.drawn {
		if obj.GetUID() == edit.uid || h.world.Belongs(obj, edit.uid) {
			keys = append(keys, key)
		}
	}
	return keys
}

// unheeded reports whether the objects with a key belong to a resource whose last edit the clean run did not act on.
func (b *Baseline) unheeded(e *Ending, key kube.Key) bool {
	clean := b.clean[0]
	return slices.ContainsFunc(slices.Concat(clean.under[key], e.under[key]), func(resource kube.Key) bool {
		edit, edited := clean.drawn[resource]
		return edited && !edit.heeded
	})
}
