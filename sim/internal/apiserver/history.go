package apiserver

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Managed fields cost a hundred times what the rest of a write does, and matter
// only to apply. So an object has none until it is first applied. Until then its
// writes are noted, and that apply works out who owns what from the notes.

// write is one create or update: what it found, and what it asked for.
type write struct {
	kind          *resource
	manager, part string
	at            time.Time
	old, new      rules.Object
}

const (
	// A history is longer when its writers name themselves, as those that apply do.
	shortHistory, longHistory = 6, 32
	// unknownManager is the library's own name for owners that it has no record of.
	unknownManager = "before-first-apply"
)

// track updates an object's managed fields, or else notes the write.
func (c *call) track(obj, old rules.Object) error {
	if c.applying() {
		return nil
	}
	w := write{kind: c.kind, manager: cmp.Or(c.req.FieldManager, c.req.Actor), part: c.part, at: c.Now(), old: old, new: obj}
	if old != nil && len(old.GetManagedFields()) > 0 {
		owners, err := c.own(&w, old.GetManagedFields(), obj.GetManagedFields())
		obj.SetManagedFields(owners)
		return err
	}
	obj.SetManagedFields(nil)
	if c.keepsHistory(old) {
		w.new = shape.Shallow(obj)
		c.note = w
	}
	return nil
}

// movesOwnership reports whether a write that changed nothing would still have
// changed managed fields, as when admission puts back what it left out.
func (c *call) movesOwnership() bool {
	w := &c.note
	if w.new == nil {
		return false
	}
	asked := *rules.Meta(w.new)
	asked.Generation = w.old.GetGeneration()
	// Scaling can split an owner's entry in two, and the next write joins them.
	history := c.histories[c.key]
	scaled := w.part == rules.Scale || len(history) > 0 && history[len(history)-1].part == rules.Scale
	// A status write cannot take the spec from its owners, unless they wrote another version.
	specIgnored := w.part == rules.Status && len(c.now().versions[c.key.Kind]) == 1
	if !scaled && sameMeta(&asked, rules.Meta(w.old)) && (specIgnored || c.kind.SameContent(w.new, w.old, false)) {
		return false
	}
	before, err := c.replay()
	if err != nil {
		return false
	}
	after, err := c.own(w, before, nil)
	return err == nil && !sameOwners(before, after)
}

// keepsHistory spares the objects that a large cluster has most of.
func (c *call) keepsHistory(old rules.Object) bool {
	switch {
	case c.key.Kind != kube.PodKind && !kube.IsEventOrLease(c.key.Kind):
		return true
	case old != nil:
		return c.histories[c.key] != nil
	}
	return c.req.FieldManager != "" || c.key.Kind == kube.PodKind && c.req.Actor == kube.ActorController
}

func (c *call) remember() {
	if len(c.replayed) > 0 {
		delete(c.histories, c.key)
	}
	if c.note.new == nil {
		return
	}
	history, longest := c.histories[c.key], shortHistory
	if c.req.FieldManager != "" {
		longest = longHistory
	}
	if len(history) >= longest {
		history = shorten(history)
	}
	c.histories[c.key] = append(history, c.note)
}

// shorten joins two writes, of one writer if it can, and never the creation.
func shorten(history []write) []write {
	at := 1
	for i := 1; i+1 < len(history); i++ {
		if history[i].manager == history[i+1].manager && history[i].part == history[i+1].part {
			at = i
			break
		}
	}
	first, second := history[at], &history[at+1]
	if first.manager != second.manager || first.part != second.part {
		second.manager, second.part = unknownManager, ""
	}
	if first.kind == second.kind {
		second.old = first.old
	}
	return slices.Delete(history, at, at+1)
}

// owners returns an object's managed fields, for an apply.
func (c *call) owners(old rules.Object) (_ []metav1.ManagedFieldsEntry, err error) {
	if old == nil {
		return nil, nil
	}
	if owners := old.GetManagedFields(); len(owners) > 0 {
		return owners, nil
	}
	c.replayed, err = c.replay()
	return c.replayed, err
}

// replay works out the managed fields that the object would have by now.
func (c *call) replay() (owners []metav1.ManagedFieldsEntry, err error) {
	history := c.histories[c.key]
	for i := range history {
		if owners, err = c.own(&history[i], owners, nil); err != nil {
			return nil, err
		}
	}
	return owners, nil
}

// own returns the managed fields after a write, whose body may have set its own.
func (c *call) own(w *write, owners, given []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	if w.part == rules.Scale {
		return c.ownScale(w, owners)
	}
	live, err := unstructure(w.kind, w.old)
	if err != nil {
		return nil, err
	}
	next, err := unstructure(w.kind, w.new)
	if err != nil {
		return nil, err
	}
	live.SetManagedFields(owners)
	next.SetManagedFields(given)
	manager, err := c.fieldManager(w.kind, w.part)
	if err != nil {
		return nil, err
	}
	updated, failed := manager.Update(live, next, w.manager)
	if failed != nil {
		// Kubernetes 1.34 takes the write and drops all owners, where later releases keep them.
		return nil, nil
	}
	return restamp(updated.(*unstructured.Unstructured).GetManagedFields(), slices.Concat(owners, given), w.at), nil
}
