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

// write records one create or update: the object before it, and the object that was sent.
type write struct {
	kind                 *resource
	manager, subresource string
	at                   time.Time
	old, new             rules.Object
}

const (
	// Writers that set a field manager are likely to use apply, so their objects get the longer history.
	shortHistory, longHistory = 6, 32
	// unknownManager is the library's own name for owners that it has no record of.
	unknownManager = "before-first-apply"
)

// track updates an object's managed fields if it has any. Otherwise it prepares an entry for the object's history.
func (c *call) track(obj, old rules.Object) error {
	if c.applying() {
		return nil
	}
	w := write{kind: c.kind, manager: cmp.Or(c.req.FieldManager, c.req.Actor), subresource: c.subresource, at: c.Now(), old: old, new: obj}
	if old != nil && len(old.GetManagedFields()) > 0 {
		owners, err := c.ownersAfter(&w, old.GetManagedFields(), obj.GetManagedFields())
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

// changesOwnership reports whether a write that changed nothing would still have
// changed managed fields, as when admission puts back what it left out.
func (c *call) changesOwnership() bool {
	w := &c.note
	if w.new == nil {
		return false
	}
	asked := *rules.Meta(w.new)
	asked.Generation = w.old.GetGeneration()
	// Scaling can split an owner's entry in two, and the next write joins them.
	history := c.histories[c.key]
	scaled := w.subresource == rules.Scale || len(history) > 0 && history[len(history)-1].subresource == rules.Scale
	// A status write cannot change who owns the spec, unless the owners wrote another API version.
	specIgnored := w.subresource == rules.Status && len(c.now().versions[c.key.Kind]) == 1
	if !scaled && sameMeta(&asked, rules.Meta(w.old)) && (specIgnored || c.kind.SameContent(w.new, w.old, false)) {
		return false
	}
	before, err := c.replay()
	if err != nil {
		return false
	}
	after, err := c.ownersAfter(w, before, nil)
	return err == nil && !sameOwners(before, after)
}

// keepsHistory is false for most pods, Events and Leases, since a large cluster has so many of them.
func (c *call) keepsHistory(old rules.Object) bool {
	switch {
	case c.key.Kind != kube.PodKind && !kube.IsEventOrLease(c.key.Kind):
		return true
	case old != nil:
		return c.histories[c.key] != nil
	}
	return c.req.FieldManager != "" || c.key.Kind == kube.PodKind && c.req.Actor == kube.ActorController
}

func (c *call) appendHistory() {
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

// shorten merges two adjacent writes, preferably of the same writer. It never merges the creation.
func shorten(history []write) []write {
	at := 1
	for i := 1; i+1 < len(history); i++ {
		if history[i].manager == history[i+1].manager && history[i].subresource == history[i+1].subresource {
			at = i
			break
		}
	}
	first, second := history[at], &history[at+1]
	if first.manager != second.manager || first.subresource != second.subresource {
		second.manager, second.subresource = unknownManager, ""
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
		if owners, err = c.ownersAfter(&history[i], owners, nil); err != nil {
			return nil, err
		}
	}
	return owners, nil
}

// ownersAfter returns the managed fields after a write. given holds any managed fields that the write's body set.
func (c *call) ownersAfter(w *write, owners, given []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	if w.subresource == rules.Scale {
		return c.ownersAfterScale(w, owners)
	}
	live, err := toUnstructured(w.kind, w.old)
	if err != nil {
		return nil, err
	}
	next, err := toUnstructured(w.kind, w.new)
	if err != nil {
		return nil, err
	}
	live.SetManagedFields(owners)
	next.SetManagedFields(given)
	manager, err := c.fieldManager(w.kind, w.subresource)
	if err != nil {
		return nil, err
	}
	updated, failed := manager.Update(live, next, w.manager)
	if failed != nil {
		// Kubernetes 1.34 accepts the write and drops all owners. Later releases keep them.
		return nil, nil
	}
	return restamp(updated.(*unstructured.Unstructured).GetManagedFields(), slices.Concat(owners, given), w.at), nil
}
