package explore

import (
	"math/rand/v2"
	"slices"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/quorate-dev/quorate/harness/internal/vary"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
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

// tell cuts a story short at a fork.
func (f fork) tell(r *rand.Rand, story *scenario.Scenario) *telling {
	t := &telling{r: r, resources: slices.Clone(f.resources), pods: f.pods}
	for _, s := range f.stages {
		t.steps, t.at = append(t.steps, story.Steps[s.step]), s.at.Truncate(time.Second)
	}
	return t
}

// end gives the story its new steps, and returns the times of those that were drawn. Its expectations no longer apply.
func (t *telling) end(story *scenario.Scenario) []time.Duration {
	story.Steps, story.Expect, story.Duration = t.steps, nil, t.at+5*time.Minute+healing
	return slices.Compact(t.times)
}

// tearDown cuts a story short, and deletes everything.
func (e *editor) tearDown(r *rand.Rand, story *scenario.Scenario, withNamespace bool) []time.Duration {
	t := vary.Pick(r, e.forks...).tell(r, story)
	t.removeAll(withNamespace)
	return t.end(story)
}

// retell cuts a story short, and goes on with drawn edits.
func (e *editor) retell(r *rand.Rand, story *scenario.Scenario) []time.Duration {
	f := vary.Pick(r, e.forks...)
	t := f.tell(r, story)
	edits := vary.Pick(r, 1, 2, 2, 3, 4)
	if r.IntN(3) == 0 && t.beginOtherwise(f.stages, &t.resources[r.IntN(len(t.resources))]) {
		edits--
	}
	if r.IntN(3) == 0 {
		t.at = max(t.at, f.done)
	}
	for range edits {
		// People mostly wait for one change to be done before the next, and scripts do not.
		t.at += vary.Pick(r, time.Second, 5*time.Second, 2*time.Minute, 2*time.Minute, 2*time.Minute)
		vary.Pick(r, t.change, t.change, t.change, t.change, t.change, t.revert, t.remake, t.remake, t.remove, t.copy, t.deletePod, t.deletePod)(&t.resources[r.IntN(len(t.resources))])
	}
	if r.IntN(4) == 0 {
		t.removeAll(r.IntN(3) == 0)
	}
	return t.end(story)
}

func (t *telling) add(step scenario.Step) {
	step.At, step.Optional = t.at, true
	t.steps, t.times = append(t.steps, step), append(t.times, t.at)
}

// beginOtherwise varies the manifest with which the story makes a resource, since much of a spec cannot be changed later.
func (t *telling) beginOtherwise(stages []stage, r *resource) bool {
	first := slices.IndexFunc(t.steps, func(s scenario.Step) bool { return s.Apply == r.made })
	if first < 0 || !t.varyManifest(r) {
		return false
	}
	t.steps[first].Apply = r.made
	for i := first; i < len(t.steps); i++ {
		if t.steps[i].Edits() {
			t.steps[i].Optional, t.times = true, append(t.times, stages[i].at.Truncate(time.Second))
		}
	}
	return true
}

func (t *telling) varyManifest(r *resource) bool {
	other := &scenario.Manifest{Unstructured: *r.made.DeepCopy()}
	spec, _ := other.Object["spec"].(map[string]any)
	if r.schema == nil || spec == nil || !vary.Spec(t.r, spec, r.schema) {
		return false
	}
	r.made = other
	return true
}

// removeAll deletes the resources one by one, or with their namespace, in which nothing new can then be made.
func (t *telling) removeAll(withNamespace bool) {
	t.at += vary.Pick(t.r, time.Second, 2*time.Minute, 2*time.Minute)
	deleted := map[string]bool{}
	for i := range slices.Backward(t.resources) {
		switch r := &t.resources[i]; {
		case r.gone, deleted[r.key.Namespace]:
		case withNamespace && r.ownNamespace:
			deleted[r.key.Namespace] = true
			t.add(scenario.Step{Delete: &scenario.Delete{Kind: kube.NamespaceKind.Kind, Name: r.key.Namespace}})
		default:
			t.remove(r)
		}
	}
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
		Kind: r.kind, Namespace: r.key.Namespace, Name: r.key.Name, PropagationPolicy: vary.Pick(t.r, "", "", "", metav1.DeletePropagationForeground),
	}})
}

func (t *telling) remake(r *resource) {
	if !r.gone {
		t.remove(r)
		t.at += vary.Pick(t.r, 0, time.Second, time.Second, time.Minute)
	}
	if r.gone, r.earlier = false, nil; t.r.IntN(2) == 0 {
		t.varyManifest(r)
	}
	r.spec, _ = r.made.Object["spec"].(map[string]any)
	t.add(scenario.Step{Apply: r.made})
}

// copy makes a second one, which competes with the first for whatever they share.
func (t *telling) copy(r *resource) {
	twin := *r
	twin.rename(len(t.resources))
	twin.gone = true
	t.remake(&twin)
	t.resources = append(t.resources, twin)
}

func (t *telling) deletePod(r *resource) {
	if len(t.pods) == 0 {
		t.change(r)
		return
	}
	t.add(scenario.Step{Delete: vary.Pick(t.r, t.pods...)})
}

// rename makes a resource the nth copy of itself.
func (r *resource) rename(n int) {
	r.key.Name += "-" + string(rune('a'+n%26))
	r.made = &scenario.Manifest{Unstructured: *r.made.DeepCopy()}
	r.made.SetName(r.key.Name)
}
