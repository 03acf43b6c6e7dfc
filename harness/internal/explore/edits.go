package explore

import (
	"math/rand/v2"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/quorate-dev/quorate/harness/internal/vary"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// telling is a story while its end is being drawn.
type telling struct {
	r         *rand.Rand
	resources []resource
	pods      []*scenario.Delete
	steps     []scenario.Step
	at        time.Duration
	times     []time.Duration
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// retell cuts a story short, goes on with drawn edits, and returns their times. Its expectations no longer apply.
func (e *editor) retell(r *rand.Rand, story *scenario.Scenario) []time.Duration {
	f := pick(r, e.forks...)
	t := &telling{r: r, resources: slices.Clone(f.resources), pods: f.pods}
	for _, s := range f.stages {
		step := story.Steps[s.step]
		// Faults may hold it up until a drawn edit has made it invalid.
		step.Optional = step.Optional || step.Edits() && !step.Timed()
		t.steps, t.at = append(t.steps, step), s.at.Truncate(time.Second)
	}
	for range pick(r, 1, 2, 2, 3, 4) {
		// People mostly wait for one change to be done before the next, and scripts do not.
		t.at += pick(r, time.Second, 5*time.Second, 2*time.Minute, 2*time.Minute, 2*time.Minute)
		pick(r, t.change, t.change, t.change, t.change, t.change, t.revert, t.remake, t.remake, t.remove, t.copy, t.deletePod, t.deletePod)(&t.resources[r.IntN(len(t.resources))])
	}
	if r.IntN(3) == 0 {
		t.at += pick(r, time.Second, 2*time.Minute, 2*time.Minute)
		for i := range slices.Backward(t.resources) {
			if !t.resources[i].gone {
				t.remove(&t.resources[i])
			}
		}
	}
	story.Steps, story.Expect, story.Duration = t.steps, nil, t.at+5*time.Minute+healing
	return slices.Compact(t.times)
}

func (t *telling) add(step scenario.Step) {
	step.At, step.Optional = t.at, true
	t.steps, t.times = append(t.steps, step), append(t.times, t.at)
}

func (t *telling) change(r *resource) {
	if spec := runtime.DeepCopyJSON(r.spec); !r.gone && r.schema != nil && spec != nil && vary.Spec(t.r, spec, r.schema) {
		t.setSpec(r, spec)
	} else {
		t.remake(r)
	}
}

func (t *telling) revert(r *resource) {
	if r.earlier == nil || r.gone {
		t.change(r)
	} else {
		t.setSpec(r, r.earlier)
	}
}

func (t *telling) setSpec(r *resource, spec map[string]any) {
	// What came from JSON goes back into it.
	before, _ := json.Marshal(map[string]any{"spec": r.spec})
	after, _ := json.Marshal(map[string]any{"spec": spec})
	patch := &scenario.Patch{Kind: r.kind, Namespace: r.key.Namespace, Name: r.key.Name}
	if text, err := jsonpatch.CreateMergePatch(before, after); err != nil || json.Unmarshal(text, &patch.Merge) != nil || len(patch.Merge) == 0 {
		t.remake(r)
		return
	}
	r.earlier, r.spec = r.spec, spec
	t.add(scenario.Step{Patch: patch})
}

func (t *telling) remove(r *resource) {
	if r.gone {
		t.remake(r)
		return
	}
	r.gone = true
	t.add(scenario.Step{Delete: &scenario.Delete{
		Kind: r.kind, Namespace: r.key.Namespace, Name: r.key.Name, PropagationPolicy: pick(t.r, "", "", "", metav1.DeletePropagationForeground),
	}})
}

func (t *telling) remake(r *resource) {
	if !r.gone {
		t.remove(r)
		t.at += pick(t.r, 0, time.Second, time.Second, time.Minute)
	}
	r.gone, r.earlier = false, nil
	r.spec, _ = r.made.Object["spec"].(map[string]any)
	t.add(scenario.Step{Apply: r.made})
}

// copy makes a second one, which competes with the first for whatever they share.
func (t *telling) copy(r *resource) {
	twin := *r
	twin.key.Name, twin.gone = r.key.Name+"-"+string(rune('a'+len(t.resources)%26)), true
	twin.made = &scenario.Manifest{Unstructured: *r.made.DeepCopy()}
	twin.made.SetName(twin.key.Name)
	t.remake(&twin)
	t.resources = append(t.resources, twin)
}

func (t *telling) deletePod(r *resource) {
	if len(t.pods) == 0 {
		t.change(r)
		return
	}
	t.add(scenario.Step{Delete: pick(t.r, t.pods...)})
}
