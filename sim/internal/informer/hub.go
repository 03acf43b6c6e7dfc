// Package informer gives a simulated process its view of the cluster: watch
// streams that can lag and break, and the caches that they fill.
package informer

import (
	"slices"
	"sort"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Hub carries an API server's changes to the controller's streams. It outlives
// the controller's processes, and so do its faults.
type Hub struct {
	k       *kernel.Kernel
	server  *apiserver.Server
	streams map[schema.GroupKind][]*Stream
	faults  []*fault

	history []*kube.Change
	keepAll bool
	// lastDropped is the last revision dropped from the history.
	lastDropped uint64
	revision    uint64
}

// fault delays the watches of a kind, or breaks them.
type fault struct {
	kind     schema.GroupKind
	delay    time.Duration
	broken   bool
	onEffect func()
}

func (f *fault) covers(kind schema.GroupKind) bool { return f.kind.Empty() || f.kind == kind }

// recentChanges is the least history kept, for watches that resume after a list.
const recentChanges = 1024

// NewHub returns a hub that subscribes to api. With keepAll, it keeps every change and can show any earlier state.
func NewHub(k *kernel.Kernel, api *apiserver.Server, keepAll bool) *Hub {
	h := &Hub{k: k, server: api, streams: map[schema.GroupKind][]*Stream{}, keepAll: keepAll}
	api.Subscribe(h.publish)
	return h
}

func (h *Hub) publish(c *kube.Change) {
	h.revision = c.Revision
	if !h.keepAll && len(h.history) == 2*recentChanges {
		h.lastDropped = h.history[recentChanges-1].Revision
		h.history = slices.Delete(h.history, 0, recentChanges)
	}
	h.history = append(h.history, c)
	for _, s := range h.streams[c.Key.Kind] {
		s.enqueue(c)
	}
}

// Revision returns the revision of the latest commit.
func (h *Hub) Revision() uint64 { return h.revision }

// RevisionAt is the revision that was current at t.
func (h *Hub) RevisionAt(t time.Time) uint64 {
	i := sort.Search(len(h.history), func(i int) bool { return h.history[i].At.After(t) })
	if i == len(h.history) {
		return h.revision
	}
	return h.history[i].Revision - 1
}

// KeepsAll reports whether the hub can show any earlier state.
func (h *Hub) KeepsAll() bool { return h.keepAll }

// Remembers reports whether the history reaches back to a revision.
func (h *Hub) Remembers(revision uint64) bool { return revision >= h.lastDropped }

func (h *Hub) since(kind schema.GroupKind, revision uint64) []*kube.Change {
	var changes []*kube.Change
	i := sort.Search(len(h.history), func(i int) bool { return h.history[i].Revision > revision })
	for _, c := range h.history[i:] {
		if c.Key.Kind == kind {
			changes = append(changes, c)
		}
	}
	return changes
}

// listAt returns the objects of a kind as they were at a remembered revision.
func (h *Hub) listAt(kind schema.GroupKind, revision uint64) []client.Object {
	objects, changes := h.server.List(kind, "", nil), h.since(kind, revision)
	if len(changes) == 0 {
		return objects
	}
	var past kube.Store
	for _, obj := range objects {
		past.Put(kube.KeyOf(obj), obj)
	}
	for _, c := range slices.Backward(changes) {
		past.Put(c.Key, c.Old)
	}
	return past.List(kind, "", nil)
}

// Lag implements kube.Controller. Healing delivers the backlog.
func (h *Hub) Lag(kind schema.GroupKind, delay time.Duration, onEffect func()) (heal func()) {
	return h.inject(&fault{kind: kind, delay: delay, onEffect: onEffect})
}

// BreakWatch implements kube.Controller.
func (h *Hub) BreakWatch(kind schema.GroupKind, onEffect func()) (heal func()) {
	return h.inject(&fault{kind: kind, broken: true, onEffect: onEffect})
}

func (h *Hub) inject(f *fault) (heal func()) {
	h.faults = append(h.faults, f)
	h.reschedule(f)
	return func() {
		h.faults = slices.DeleteFunc(h.faults, func(o *fault) bool { return o == f })
		h.reschedule(f)
	}
}

func (h *Hub) reschedule(f *fault) {
	var affected []*Stream
	for kind, streams := range h.streams {
		if f.covers(kind) {
			affected = append(affected, streams...)
		}
	}
	slices.SortStableFunc(affected, byID)
	for _, s := range affected {
		s.schedule()
	}
}

// faultsOn returns the combined effect of the faults on a kind. If delaysEvent is set, it tells each of them that it took effect.
func (h *Hub) faultsOn(kind schema.GroupKind, delaysEvent bool) (lag time.Duration, broken bool) {
	for _, f := range h.faults {
		if f.covers(kind) {
			lag, broken = max(lag, f.delay), broken || f.broken
			if delaysEvent {
				f.onEffect()
			}
		}
	}
	return lag, broken
}
