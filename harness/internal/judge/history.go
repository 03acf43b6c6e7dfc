package judge

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/sim/kube"
)

// history keeps the commits of the last invariant.Notice, and those made since the oldest running reconcile began.
// From them the judge rebuilds the states that the controller could have seen.
type history struct {
	changes []*kube.Change
	// dropped counts the older commits, which are no longer kept.
	dropped int
	// running holds the running reconciles, in the order in which they started.
	running []window
	outages []*outage
}

// window is the time in which a reconcile could have read the cluster. start is the number of commits before it.
type window struct {
	id    int64
	start int
	at    time.Time
	// process is set for a binary's burst of calls.
	process string
}

func (h *history) observe(event kube.Event) {
	h.forgetOutages(event.When().At)
	switch e := event.(type) {
	case *kube.ProcessState:
		h.followProcess(e)
	case *kube.ReconcileStart:
		w := window{id: e.ID, start: h.dropped + len(h.changes), at: e.At}
		if e.Inferred {
			w = h.burst(e.ID, e.Controller, e.At)
		}
		h.running = append(h.running, w)
	case *kube.ReconcileEnd:
		h.running = slices.DeleteFunc(h.running, func(w window) bool { return w.id == e.ID })
	case *kube.ControllerState:
		// Reconciles are dropped at the restart and not at the crash, since a real server may still commit what the dead process sent.
		if e.Up {
			h.running = slices.DeleteFunc(h.running, func(w window) bool { return w.process == "" })
		}
	}
}

func (h *history) record(change *kube.Change) {
	if kube.IsEventOrLease(change.Key.Kind) {
		return
	}
	old := change.At.Add(-invariant.Notice)
	for len(h.changes) > 0 && h.changes[0].At.Before(old) && !h.needs(h.dropped) {
		h.changes[0], h.changes = nil, h.changes[1:]
		h.dropped++
	}
	h.followSuccessor(change)
	h.changes = append(h.changes, change)
}

// needs reports whether any window includes the commit with the given number.
func (h *history) needs(commit int) bool {
	return len(h.running) > 0 && h.running[0].start <= commit || slices.ContainsFunc(h.outages, func(a *outage) bool { return a.start <= commit })
}

// window returns the window of the reconcile that made a write. If the write names no running reconcile, it gets the
// widest window, which favours the controller.
func (h *history) window(by kube.Origin) *window {
	if a := h.outageOf(by.Process); a != nil {
		return &a.window
	}
	if len(h.running) == 0 {
		return nil
	}
	return &h.running[max(slices.IndexFunc(h.running, func(w window) bool { return w.id == by.Reconcile }), 0)]
}

func (h *history) began(by kube.Origin, now time.Time) time.Time {
	if w := h.window(by); w != nil {
		return w.at
	}
	return now
}

// during returns the commits made since a reconcile began.
func (h *history) during(by kube.Origin) []*kube.Change {
	if w := h.window(by); w != nil {
		return h.changes[w.start-h.dropped:]
	}
	return nil
}

// since returns the commits made after a time.
func (h *history) since(t time.Time) []*kube.Change {
	i := len(h.changes)
	for i > 0 && h.changes[i-1].At.After(t) {
		i--
	}
	return h.changes[i:]
}

// unsafeThroughout reports whether unsafe holds in every state since the first of the recent commits. It starts just
// before the write, if there is one, and undoes other actors' changes one by one while keeping the controller's. It
// restores the world before it returns.
func unsafeThroughout(world *kube.Store, write *kube.Change, recent []*kube.Change, unsafe func(kube.Reader) bool) bool {
	if write != nil {
		present := world.Put(write.Key, write.Old)
		defer world.Put(write.Key, present)
	}
	if !unsafe(world) {
		return false
	}
	own := map[kube.Key][]*kube.Change{} // newest first
	for _, c := range slices.Backward(recent) {
		if c.Actor == kube.ActorController {
			own[c.Key] = append(own[c.Key], c)
			continue
		}
		obj := c.Old
		for _, later := range slices.Backward(own[c.Key]) {
			obj = replay(later, obj)
		}
		replaced := world.Put(c.Key, obj)
		defer world.Put(c.Key, replaced)
		if !unsafe(world) {
			return false
		}
	}
	return true
}

// replay applies the edit that a change made to an earlier version of the object. Using the change's result instead
// would include what other actors did in the meantime.
func replay(c *kube.Change, earlier client.Object) client.Object {
	if earlier == nil || c.Old == nil || c.New == nil || earlier.GetUID() != c.Old.GetUID() {
		return c.New
	}
	edited := reflect.New(reflect.TypeOf(earlier).Elem()).Interface().(client.Object)
	var merged []byte
	switch base := must(json.Marshal(earlier)); earlier.(type) {
	case *corev1.Pod, *corev1.Node:
		// A merge patch replaces whole lists. One that adds a condition, as an eviction does, would also copy the kubelet's conditions.
		merged = must(strategicpatch.StrategicMergePatch(base, must(client.StrategicMergeFrom(c.Old).Data(c.New)), earlier))
	default:
		merged = must(jsonpatch.MergePatch(base, must(client.MergeFrom(c.Old).Data(c.New))))
	}
	if err := json.Unmarshal(merged, edited); err != nil {
		panic(err)
	}
	return edited
}

// must is for stored objects, which always encode. A panic leaves the run without a verdict.
func must(data []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return data
}
