// Package scenarios plugs core into the harness, through the same door as any
// other operator: its scenario library, invariants, generators and known-bad variants.
package scenarios

import (
	"cmp"
	"context"
	"embed"
	"io/fs"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/scenarios/internal/generate"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/scenarios/internal/plan"
	"github.com/quorate-dev/quorate/scenarios/internal/promise"
	"github.com/quorate-dev/quorate/scenarios/internal/variants"
)

// agentImageEnv names a real image of the operator, for backends that can run one.
const (
	agentImageEnv = "QUORATE_AGENT_IMAGE"
	standInImage  = "example.test/quorate-operator:v1"
)

//go:embed library
var library embed.FS

// Operators returns core, and then its known-bad variants. They differ in nothing but name and Setup.
func Operators() []harness.Operator {
	all := []harness.Operator{operator("core", "Quorate's own operator", core.Setup)}
	for _, v := range variants.All() {
		all = append(all, operator(v.Name, v.Description, v.Setup))
	}
	return all
}

func operator(name, description string, setup func(context.Context, manager.Manager, core.Options) error) harness.Operator {
	scenarios, err := fs.Sub(library, "library")
	if err != nil {
		panic(err) // The path is a valid constant.
	}
	return harness.Operator{
		Name: name, Description: description,
		AddToScheme: core.AddToScheme,
		CRDFS:       core.CRDs(),
		Options:     func(o *manager.Options) { o.Cache = core.CacheOptions(v1alpha1.DefaultNamespace) },
		Setup: func(ctx context.Context, mgr manager.Manager) error {
			api, err := withProductionTransport(mgr)
			if err != nil {
				return err
			}
			image := cmp.Or(os.Getenv(agentImageEnv), standInImage)
			return setup(ctx, mgr, core.Options{Namespace: v1alpha1.DefaultNamespace, AgentImage: image, Client: api})
		},
		Scenarios:  scenarios,
		Objects:    objects,
		Programs:   machine.Programs,
		Interrupts: promise.Interrupts,
		Quorums:    promise.Quorums,
		Heeds:      promise.Heeds(),
		Configs:    []plugin.Config{promise.Config()},
		Reboots:    promise.Reboots(),
		Explains:   promise.Explains,
		Renewals:   []plugin.Renewal{promise.Permits()},
		Invariants: promise.Invariants(),
		Rehearsal:  plan.Rehearsal(),
		Stage:      promise.Stage,
		Generate:   generate.Scenario,
	}
}

// objects are core's namespace, and a Quorum for each that the scenario declares.
func objects(s *scenario.Scenario) []client.Object {
	all := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultNamespace}}}
	for i := range s.Cluster.Quorums {
		q := &s.Cluster.Quorums[i]
		spec := v1alpha1.QuorumSpec{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{"app": q.Name}},
			Members:  int32(q.Members), //nolint:gosec // A count of pods.
		}
		if q.Selector != nil {
			spec.Selector = *q.Selector.DeepCopy()
		}
		if q.MaxUnavailable != nil {
			spec.MaxUnavailable = new(int32(*q.MaxUnavailable)) //nolint:gosec // A count of pods.
		}
		all = append(all, &v1alpha1.Quorum{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, Name: q.Name}, Spec: spec})
	}
	return all
}
