package scaffold

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	betweenSteps = 30 * time.Second
	// toSettle is the time that the operator gets before the deletions. toJudge is the time that the invariants get at the
	// end.
	toSettle = 2 * time.Minute
	toJudge  = 5 * time.Minute
)

const heading = `# These need no faults: quorate sweep and quorate fuzz add them. Objects are applied in
# steps, because the sweep aims at the writes that the operator makes after time zero.
`

// scenarios returns two scenarios: one deletes the samples, and one keeps them. A sweep compares final states, and deleting
// the samples would hide objects that were created wrongly for them.
func (r *Report) scenarios(dir string, install []*unstructured.Unstructured) ([]byte, error) {
	own, others := r.samples(dir, ownKinds(install))
	if len(own) == 0 {
		// An operator with no kinds of its own acts on built-in ones.
		own, others = others, nil
	}
	if len(own) == 0 {
		r.note("The project has no CRD and no sample. Add steps to the scenario that apply what the operator acts on.")
	}
	kept := scenario.Scenario{
		Metadata: scenario.Metadata{Name: "samples-kept"}, Description: "The samples are applied, and stay.",
		Cluster: scenario.Cluster{Nodes: []scenario.NodeGroup{{Name: "worker", Count: 3}}},
	}
	for _, obj := range others {
		kept.Cluster.Objects = append(kept.Cluster.Objects, scenario.Manifest{Unstructured: *obj})
	}
	var at time.Duration
	for i, obj := range own {
		at = time.Duration(i) * betweenSteps
		kept.Steps = append(kept.Steps, scenario.Step{At: at, Apply: &scenario.Manifest{Unstructured: *obj}})
	}
	kept.Duration = at + toJudge

	deleted := kept.Clone()
	deleted.Metadata.Name, deleted.Description = "samples", "The samples are applied, and then deleted."
	at += toSettle
	for _, obj := range slices.Backward(own) {
		kind := kube.KeyOf(obj).Kind.String()
		deleted.Steps = append(deleted.Steps, scenario.Step{At: at, Delete: &scenario.Delete{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}})
		deleted.Expect = append(deleted.Expect, scenario.Expectation{AtEnd: &scenario.Check{
			Kind: kind, Namespace: obj.GetNamespace(), CEL: fmt.Sprintf("objects.all(o, o.metadata.name != %q)", obj.GetName()),
		}})
		deleted.Duration, at = at+toJudge, at+betweenSteps
	}
	first, err := scenario.Marshal(deleted)
	if err != nil {
		return nil, err
	}
	second, err := scenario.Marshal(&kept)
	return slices.Concat([]byte(heading), first, []byte("---\n"), second), err
}
