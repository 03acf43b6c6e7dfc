// Package endstate is the invariant SameEndState: a run with faults on the
// controller ends like one without, and deletes nothing that the clean run kept.
package endstate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Invariant is its name in results.
const Invariant = "SameEndState"

// History is what the final state alone does not tell. Its zero value is ready for use.
type History struct {
	// generated maps each generated name to its prefix.
	generated map[string]string
	// scheduled holds the pods whose node was the scheduler's choice.
	scheduled map[types.UID]bool
	deleted   []deletion
	written   []schema.GroupKind
	crowds    crowds
	// touched holds the objects that the controller wrote.
	touched map[kube.Key]bool
	// shaken is set once a fault has begun that may restart pods.
	shaken bool
	// routine knows what came of CronJobs' ticks, which depends on the time of day.
	routine routine.Tracker
	own     installation
}

// deletion is one that the controller ordered.
type deletion struct {
	*kube.Change
	// among is how many objects had the same generated name, this one included.
	among int
	// edits is how many edits the scenario had made by then.
	edits int
}

// gentle are the faults that restart none of the pods that are compared.
var gentle = []string{scenario.ActionCordon, scenario.ActionPauseController, scenario.ActionIsolateController, scenario.ActionUpgradeController}

// Observe takes a run's events, in order.
func (h *History) Observe(e kube.Event) {
	if step, ok := e.(*kube.Step); ok && slices.Contains([]string{scenario.ActionApply, scenario.ActionPatch, scenario.ActionDelete}, step.Action) {
		h.crowds.edits++
	}
	if f, ok := e.(*kube.Fault); ok && !f.Blinds && f.Kind != kube.BudgetKind && !slices.Contains(gentle, f.Action) {
		h.shaken = true
	}
	c, ok := e.(*kube.Change)
	if !ok || kube.IsChatter(c.Key.Kind) {
		return
	}
	h.routine.Observe(c)
	if h.generated == nil {
		h.generated, h.scheduled, h.touched = map[string]string{}, map[types.UID]bool{}, map[kube.Key]bool{}
	}
	if obj := cmp.Or(c.New, c.Old); h.own.workloadOf(obj) != nil {
		// The operator may write its pod's name somewhere, and a restart changes all but the start of that.
		h.generated[c.Key.Name] = h.own.workloadOf(obj).Key.Name + "-"
		h.own.noteMounts(obj)
		return
	}
	if c.Actor == kube.ActorController {
		h.touched[c.Key] = true
	}
	if c.Actor == kube.ActorController && !slices.Contains(h.written, c.Key.Kind) {
		h.written = append(h.written, c.Key.Kind)
	}
	if c.Old == nil {
		// StatefulSets set a prefix too, and then choose the name themselves.
		if name, prefix := c.Key.Name, c.New.GetGenerateName(); prefix != "" && len(name) == min(len(prefix), 58)+suffixLength {
			h.generated[name] = name[:len(name)-suffixLength]
			h.crowds.add(h.key(c.New), 1)
		}
		if pod, ok := c.New.(*corev1.Pod); ok && pod.Spec.NodeName == "" {
			h.scheduled[pod.UID] = true
		}
		return
	}
	ordered := c.Actor == kube.ActorController && (c.Verb == kube.Delete || c.Verb == kube.DeleteCollection || c.Subresource == "eviction")
	if c.Old.GetDeletionTimestamp() != nil || c.New != nil && c.New.GetDeletionTimestamp() == nil {
		return
	}
	d := deletion{Change: c, edits: h.crowds.edits}
	if _, generated := h.generated[c.Key.Name]; generated {
		d.among = h.crowds.add(h.key(c.Old), -1) + 1
	}
	if ordered {
		h.deleted = append(h.deleted, d)
	}
}

// suffixLength is how many random characters the API server adds to a generateName.
const suffixLength = 5

// Ending is how a run ended, without what chance decides. Objects whose names
// differ only by chance share a key.
type Ending struct {
	objects map[kube.Key][]fields
	deleted map[kube.Key][]deletion
	crowds  crowds
	// written lists the kinds that the controller wrote.
	written []schema.GroupKind
	// touched holds the objects that it wrote, and shaken is History's.
	touched map[kube.Key]bool
	shaken  bool
}

// End sums up a run.
func (h *History) End(world *kube.Store, ignores []scenario.Ignore) *Ending {
	e := &Ending{objects: map[kube.Key][]fields{}, deleted: map[kube.Key][]deletion{}, crowds: h.crowds, written: h.written}
	e.touched, e.shaken = map[kube.Key]bool{}, h.shaken
	rules := compile(slices.Concat(builtIn(), h.own.ignores(), ignores))
	for _, kind := range world.Kinds() {
		for _, obj := range world.List(kind, "", nil) {
			if skip, whole := rules.of(obj); !whole && !kube.IsChatter(kind) && !isHistory(obj) && h.own.workloadOf(obj) == nil && !h.routine.Made(obj.GetUID()) {
				key := h.key(obj)
				e.objects[key] = append(e.objects[key], h.flatten(obj, skip))
				e.touched[key] = e.touched[key] || h.touched[kube.KeyOf(obj)]
			}
		}
	}
	for _, c := range h.deleted {
		if _, whole := rules.of(c.Old); !whole {
			key := h.key(c.Old)
			e.deleted[key] = append(e.deleted[key], c)
		}
	}
	return e
}

func (h *History) key(obj client.Object) kube.Key {
	key := kube.KeyOf(obj)
	key.Namespace, key.Name = h.normalise(key.Namespace), h.normalise(key.Name)
	return key
}

var (
	uid       = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( UTC)?)?( m=[+-][\d.]+)?`)
	address   = regexp.MustCompile(`\b(10|172|192)(\.\d{1,3}){3}\b`)
	word      = regexp.MustCompile(`[a-z0-9][a-z0-9-]{5,}`)
)

const tokenVolume = "kube-api-access-"

// normalise replaces UIDs, times, addresses and generated names, wherever in text they are.
func (h *History) normalise(text string) string {
	if prefix, ok := h.generated[text]; ok {
		return h.normalise(prefix) + "*"
	}
	if len(text) <= suffixLength {
		return text
	}
	// A real server gives each pod's token volume a random name.
	if strings.HasPrefix(text, tokenVolume) {
		return tokenVolume + "*"
	}
	text = uid.ReplaceAllLiteralString(text, "<uid>")
	text = timestamp.ReplaceAllLiteralString(text, "<time>")
	text = address.ReplaceAllLiteralString(text, "<address>")
	if len(h.generated) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(name string) string {
		// Other names are often made by adding to a generated one.
		for end := len(name); end > suffixLength; end-- {
			if prefix, ok := h.generated[name[:end]]; ok {
				return h.normalise(prefix) + "*" + name[end:]
			}
		}
		return name
	})
}
