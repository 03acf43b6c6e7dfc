// Package endstate is the invariant SameEndState: a run with faults on the
// controller ends like one without, and does no harm on the way that the clean run is spared.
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

// History is what the final state alone does not tell.
type History struct {
	// generated maps each generated name to its prefix.
	generated map[string]string
	// scheduled holds the pods whose node was the scheduler's choice.
	scheduled map[types.UID]bool
	written   []schema.GroupKind
	// touched holds the objects that the controller wrote.
	touched map[kube.Key]bool
	// shaken is set once a fault has begun that may restart pods.
	shaken bool
	// routine knows what came of CronJobs' ticks, which depends on the time of day.
	routine routine.Tracker
	own     installation
	world   *invariant.Blame

	course
	lives   lives
	serving serving
	values  generatedValues
	drawn   map[kube.Key]drawnEdit
	wasTrue map[condition]bool
	shed    []client.Object
}

// Steps tells a scenario's steps apart, by their indexes. A nil function picks none.
type Steps struct {
	// Added picks the faults that the clean run goes without, and Drawn the edits that the fuzzer made up.
	Added, Drawn func(step int) bool
}

// NewHistory returns a History for a run of an operator.
func NewHistory(op *plugin.Operator, steps Steps) *History {
	return &History{
		generated: map[string]string{}, scheduled: map[types.UID]bool{}, touched: map[kube.Key]bool{},
		own: installationOf(op), world: invariant.NewBlame(op), course: course{steps: steps}, drawn: map[kube.Key]drawnEdit{},
		lives: newLives(), serving: newServing(), values: generatedValues{first: map[entry]string{}}, wasTrue: map[condition]bool{},
	}
}

// gentle are the faults that restart none of the pods that are compared.
var gentle = []string{scenario.ActionCordon, scenario.ActionPauseController, scenario.ActionIsolateController, scenario.ActionUpgradeController}

// Observe takes a run's events, in order.
func (h *History) Observe(e kube.Event) {
	h.follow(e)
	h.world.Happened(e)
	if f, ok := e.(*kube.Fault); ok && !f.HindersController && f.Kind != kube.BudgetKind && !slices.Contains(gentle, f.Action) {
		h.shaken = true
	}
	c, ok := e.(*kube.Change)
	if !ok || kube.IsEventOrLease(c.Key.Kind) {
		return
	}
	obj := cmp.Or(c.New, c.Old)
	ticked := h.routine.Made(obj.GetUID())
	ticked = h.routine.Observe(c) != routine.None || ticked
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
	if !ticked {
		a := act{Change: c, moment: h.at(c.At), did: did}
		h.countLives(a, removes)
		h.countServing(a)
		h.noteValues(a)
		h.followDrawn(c)
		h.noteConditions(c)
		h.noteShed(c, removes)
	}
}

// Ending is how a run ended, without what chance decides. Objects whose names
// differ only by chance share a key.
type Ending struct {
	objects map[kube.Key][]fields
	// shed holds those with generated names that the controller deleted.
	shed map[kube.Key][]fields
	// written lists the kinds that the controller wrote.
	written []schema.GroupKind
	// touched holds the objects that it wrote, and shaken is History's.
	touched map[kube.Key]bool
	shaken  bool

	course
	// alive counts the objects of each key, and ready the pods that serve for each.
	alive, ready map[kube.Key]*census
	values       generatedValues
	rules        rules
	wasTrue      map[condition]bool
	// drawn is History's, and under says which of those resources each key belongs to.
	drawn map[kube.Key]drawnEdit
	under map[kube.Key][]kube.Key
}

// End sums up a run.
func (h *History) End(world *kube.Store, ignores []scenario.Ignore) *Ending {
	e := &Ending{
		objects: map[kube.Key][]fields{}, written: h.written, touched: map[kube.Key]bool{}, shaken: h.shaken, wasTrue: h.wasTrue,
		course: h.course, alive: h.lives.counts, ready: h.serving.counts, values: h.values, drawn: h.drawn, under: map[kube.Key][]kube.Key{},
		rules: compile(slices.Concat(builtIn(), h.own.ignores(), ignores)),
	}
	e.shed = h.flattenShed(e.rules)
	for _, kind := range world.Kinds() {
		for _, obj := range world.List(kind, "", nil) {
			if skip, whole := e.rules.of(kube.KeyOf(obj)); !whole && !kube.IsEventOrLease(kind) && !isHistory(obj) && h.own.workloadOf(obj) == nil && !h.routine.Made(obj.GetUID()) {
				key := h.key(obj)
				e.objects[key] = append(e.objects[key], h.flatten(obj, skip))
				e.under[key] = append(e.under[key], h.editedAbove(obj)...)
				e.touched[key] = e.touched[key] || h.touched[kube.KeyOf(obj)]
			}
		}
	}
	return e
}
