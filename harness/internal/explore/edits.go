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
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// draft is a scenario whose last steps are being generated.
type draft struct {
	r         *rand.Rand
	resources []resource
	pods      []*scenario.Delete
	leaks     func(*scenario.Patch) bool
	steps     []scenario.Step
	at        time.Duration
	times     []time.Duration
}

// newDraft starts a draft with the scenario's steps up to the branch point.
func (f branchPoint) newDraft(r *rand.Rand, edited *scenario.Scenario) *draft {
	t := &draft{r: r, resources: slices.Clone(f.resources), pods: f.pods, leaks: f.leaks}
	for _, s := range f.firedSteps {
		t.steps, t.at = append(t.steps, edited.Steps[s.step]), s.at.Truncate(time.Second)
	}
	return t
}

// finish stores the draft's steps in the scenario, and returns the times of the generated ones. It drops the scenario's
// expectations, which no longer apply.
func (t *draft) finish(edited *scenario.Scenario) []time.Duration {
	edited.Steps, edited.Expect, edited.Duration = t.steps, nil, t.at+5*time.Minute+recoveryTime
	return slices.Compact(t.times)
}

// tearDown cuts a scenario off, and then deletes all its resources.
func (e *editor) tearDown(r *rand.Rand, edited *scenario.Scenario, withNamespace bool) []time.Duration {
	t := pick.One(r, e.branchPoints...).newDraft(r, edited)
	t.removeAll(withNamespace)
	return t.finish(edited)
}

// editRandomly cuts a scenario off, and continues it with random edits.
func (e *editor) editRandomly(r *rand.Rand, edited *scenario.Scenario) []time.Duration {
	f := pick.One(r, e.branchPoints...)
	t := f.newDraft(r, edited)
	edits := pick.One(r, 1, 2, 2, 3, 4)
	if r.IntN(3) == 0 && t.varyCreation(f.firedSteps, &t.resources[r.IntN(len(t.resources))]) {
		edits--
	}
	if r.IntN(3) == 0 {
		t.at = max(t.at, f.done)
	}
	for range edits {
		// People mostly wait for one change to be done before the next, and scripts do not.
		t.at += pick.One(r, time.Second, 5*time.Second, 2*time.Minute, 2*time.Minute, 2*time.Minute)
		pick.One(r, t.change, t.change, t.change, t.change, t.change, t.revert, t.recreate, t.recreate, t.remove, t.copy, t.deletePod, t.deletePod)(&t.resources[r.IntN(len(t.resources))])
	}
	if r.IntN(4) == 0 {
		t.removeAll(r.IntN(3) == 0)
	}
	return t.finish(edited)
}

func (t *draft) add(step scenario.Step) {
	step.At, step.Optional = t.at, true
	t.steps, t.times = append(t.steps, step), append(t.times, t.at)
}

// varyCreation changes the manifest with which the scenario creates a resource, since many fields of a spec cannot be
// changed later.
func (t *draft) varyCreation(firedSteps []firedStep, r *resource) bool {
	first := slices.IndexFunc(t.steps, func(s scenario.Step) bool { return s.Apply == r.manifest })
	if first < 0 || !t.varyManifest(r) {
		return false
	}
	t.steps[first].Apply = r.manifest
	for i := first; i < len(t.steps); i++ {
		if t.steps[i].Edits() {
			t.steps[i].Optional, t.times = true, append(t.times, firedSteps[i].at.Truncate(time.Second))
		}
	}
	return true
}

func (t *draft) varyManifest(r *resource) bool {
	other := &scenario.Manifest{Unstructured: *r.manifest.DeepCopy()}
	spec, _ := other.Object["spec"].(map[string]any)
	if r.schema == nil || spec == nil || !vary.Spec(t.r, spec, r.schema) {
		return false
	}
	r.manifest = other
	return true
}

// removeAll deletes the resources one by one, or deletes their namespace. Nothing new can be created in a namespace that is
// being deleted.
func (t *draft) removeAll(withNamespace bool) {
	t.at += pick.One(t.r, time.Second, 2*time.Minute, 2*time.Minute)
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

func (t *draft) change(r *resource) {
	if spec := runtime.DeepCopyJSON(r.spec); !r.gone && r.schema != nil && spec != nil && vary.Spec(t.r, spec, r.schema) {
		t.setSpec(r, spec)
	} else {
		t.recreate(r)
	}
}

func (t *draft) revert(r *resource) {
	if r.earlier == nil || r.gone {
		t.change(r)
	} else {
		t.setSpec(r, r.earlier)
	}
}

func (t *draft) setSpec(r *resource, spec map[string]any) {
	// Both specs were decoded from JSON, so encoding cannot fail.
	before, _ := json.Marshal(map[string]any{"spec": r.spec})
	after, _ := json.Marshal(map[string]any{"spec": spec})
	patch := &scenario.Patch{Kind: r.kind, Namespace: r.key.Namespace, Name: r.key.Name}
	if text, err := jsonpatch.CreateMergePatch(before, after); err != nil || json.Unmarshal(text, &patch.Merge) != nil || len(patch.Merge) == 0 || t.leaks(patch) {
		t.recreate(r)
		return
	}
	r.earlier, r.spec = r.spec, spec
	t.add(scenario.Step{Patch: patch})
}

func (t *draft) remove(r *resource) {
	if r.gone {
		t.recreate(r)
		return
	}
	r.gone = true
	t.add(scenario.Step{Delete: &scenario.Delete{
		Kind: r.kind, Namespace: r.key.Namespace, Name: r.key.Name, PropagationPolicy: pick.One(t.r, "", "", "", metav1.DeletePropagationForeground),
	}})
}

func (t *draft) recreate(r *resource) {
	if !r.gone {
		t.remove(r)
		t.at += pick.One(t.r, 0, time.Second, time.Second, time.Minute)
	}
	if r.gone, r.earlier = false, nil; t.r.IntN(2) == 0 {
		t.varyManifest(r)
	}
	r.spec, _ = r.manifest.Object["spec"].(map[string]any)
	t.add(scenario.Step{Apply: r.manifest})
}

// copy creates a second resource like the first. The two compete for whatever they share.
func (t *draft) copy(r *resource) {
	twin := *r
	twin.rename(len(t.resources))
	twin.gone = true
	t.recreate(&twin)
	t.resources = append(t.resources, twin)
}

func (t *draft) deletePod(r *resource) {
	if len(t.pods) == 0 {
		t.change(r)
		return
	}
	t.add(scenario.Step{Delete: pick.One(t.r, t.pods...)})
}

// rename makes a resource the nth copy of itself.
func (r *resource) rename(n int) {
	r.key.Name += "-" + string(rune('a'+n%26))
	r.manifest = &scenario.Manifest{Unstructured: *r.manifest.DeepCopy()}
	r.manifest.SetName(r.key.Name)
}
