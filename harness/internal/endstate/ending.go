// Package endstate is the invariant SameEndState: a run with faults on the controller must end like a clean
// run, which has none. It must also do no harm on the way that the clean run does not do.
package endstate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Invariant is its name in results.
const Invariant = "SameEndState"

// History records what happened during a run, as far as the final state does not show it.
type History struct {
	// generated maps each generated name to its prefix.
	generated map[string]string
	// scheduled holds the pods whose node was the scheduler's choice.
	scheduled map[types.UID]bool
	written   []schema.GroupKind
	// touched holds the objects that the controller wrote.
	touched map[kube.Key]bool
	// podsMayRestart is set once a fault has begun that may restart pods.
	podsMayRestart bool
	// routine knows which objects came from CronJobs. Those depend on the time of day, so they are not compared.
	routine routine.Tracker
	own     installation
	world   *invariant.Blame

	timeline
	liveObjects liveObjects
	serving     serving
	values      generatedValues
	fuzzed      map[kube.Key]fuzzedEdit
	wasTrue     map[condition]bool
	deleted     []client.Object
}

// Steps classifies a scenario's steps by their indexes. A nil function selects none.
type Steps struct {
	// Added selects the faults that the clean run leaves out, and Drawn the edits that the fuzzer generated.
	Added, Drawn func(step int) bool
}

// NewHistory returns a History for a run of an operator.
func NewHistory(op *plugin.Operator, steps Steps) *History {
	return &History{
		generated: map[string]string{}, scheduled: map[types.UID]bool{}, touched: map[kube.Key]bool{},
		own: installationOf(op), world: invariant.NewBlame(op), timeline: timeline{steps: steps}, fuzzed: map[kube.Key]fuzzedEdit{},
		liveObjects: newLiveObjects(), serving: newServing(), values: generatedValues{first: map[entry]string{}}, wasTrue: map[condition]bool{},
	}
}

// restartNoPods lists the faults that restart none of the pods that are compared.
var restartNoPods = []string{scenario.ActionCordon, scenario.ActionPauseController, scenario.ActionIsolateController, scenario.ActionUpgradeController}

// Observe takes a run's events, in order.
func (h *History) Observe(e kube.Event) {
	h.follow(e)
	h.world.Happened(e)
	if f, ok := e.(*kube.Fault); ok && !f.HindersController && f.Kind != kube.BudgetKind && !slices.Contains(restartNoPods, f.Action) {
		h.podsMayRestart = true
	}
	c, ok := e.(*kube.Change)
	if !ok || kube.IsEventOrLease(c.Key.Kind) {
		return
	}
	obj := cmp.Or(c.New, c.Old)
	fromCronJob := h.routine.Made(obj.GetUID())
	fromCronJob = h.routine.Observe(c) != routine.None || fromCronJob
	removes, did := h.world.Observe(c)
	if w := h.own.workloadOf(obj); w != nil {
		// The operator may write its pod's name somewhere, and a restart changes all but the start of that.
		h.generated[c.Key.Name] = w.Key.Name + "-"
		h.own.noteMounts(obj)
		return
	}
	if c.Actor == kube.ActorController {
		if h.touched[c.Key] = true; !slices.Contains(h.written, c.Key.Kind) {
			h.written = append(h.written, c.Key.Kind)
		}
	}
	if c.Old == nil {
		// StatefulSets set a prefix too, and then choose the name themselves.
		if name, prefix := c.Key.Name, c.New.GetGenerateName(); prefix != "" && len(name) == min(len(prefix), 58)+suffixLength {
			h.generated[name] = name[:len(name)-suffixLength]
		}
		if pod, ok := c.New.(*corev1.Pod); ok && pod.Spec.NodeName == "" {
			h.scheduled[pod.UID] = true
		}
	}
	if !fromCronJob {
		a := commit{Change: c, moment: h.at(c.At), did: did}
		h.countLiveObjects(a, removes)
		h.countServing(a)
		h.noteValues(a)
		h.followFuzzed(c)
		h.noteConditions(c)
		h.noteDeleted(c, removes)
	}
}

// Ending is how a run ended, without what chance decides. Objects whose names
// differ only by chance share a key.
type Ending struct {
	objects map[kube.Key][]fields
	// deleted holds the objects with generated names that the controller deleted.
	deleted map[kube.Key][]fields
	// written lists the kinds that the controller wrote.
	written []schema.GroupKind
	// touched holds the objects that the controller wrote.
	touched        map[kube.Key]bool
	podsMayRestart bool

	timeline
	// alive counts the objects of each key, and ready counts the ready pods of each workload and Service.
	alive, ready map[kube.Key]*counter
	values       generatedValues
	rules        rules
	wasTrue      map[condition]bool
	// fuzzed holds the resources that the fuzzer edited, and fuzzedOwners says which of them each key belongs to.
	fuzzed       map[kube.Key]fuzzedEdit
	fuzzedOwners map[kube.Key][]kube.Key
}

// End sums up a run.
func (h *History) End(world *kube.Store, ignores []scenario.Ignore) *Ending {
	e := &Ending{
		objects: map[kube.Key][]fields{}, written: h.written, touched: map[kube.Key]bool{}, podsMayRestart: h.podsMayRestart, wasTrue: h.wasTrue,
		timeline: h.timeline, alive: h.liveObjects.counts, ready: h.serving.counts, values: h.values, fuzzed: h.fuzzed, fuzzedOwners: map[kube.Key][]kube.Key{},
		rules: compile(slices.Concat(builtIn(), h.own.ignores(), ignores)),
	}
	e.deleted = h.flattenDeleted(e.rules)
	for _, kind := range world.Kinds() {
		for _, obj := range world.List(kind, "", nil) {
			if skip, whole := e.rules.of(kube.KeyOf(obj)); !whole && !kube.IsEventOrLease(kind) && !isOldRevision(obj) && h.own.workloadOf(obj) == nil && !h.routine.Made(obj.GetUID()) {
				key := h.key(obj)
				e.objects[key] = append(e.objects[key], h.flatten(obj, skip))
				e.fuzzedOwners[key] = append(e.fuzzedOwners[key], h.fuzzedOwnersOf(obj)...)
				e.touched[key] = e.touched[key] || h.touched[kube.KeyOf(obj)]
			}
		}
	}
	return e
}
