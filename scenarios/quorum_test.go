package scenarios_test

import (
	"fmt"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/batch"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
	"github.com/quorate-dev/quorate/sim/kube"
)

// adoptStatefulSet is a fault that makes a revision the only owner of a StatefulSet.
func adoptStatefulSet(cluster plugin.Cluster, args map[string]string) (func(), error) {
	kind := v1alpha1.GroupVersion.WithKind("NodeRolloutRevision")
	owner := cluster.Get(kube.Key{Kind: kind.GroupKind(), Name: args["revision"]})
	if owner == nil {
		return nil, fmt.Errorf("there is no revision %s", args["revision"])
	}
	_, err := cluster.Do(&kube.Request{
		Origin: kube.Origin{Actor: kube.ActorScenario}, Verb: kube.Patch, PatchType: types.MergePatchType,
		Kind: appsv1.SchemeGroupVersion.WithKind("StatefulSet"), Namespace: "default", Name: args["statefulSet"],
		Patch: fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":%q,"uid":%q}]}}`,
			kind.GroupVersion(), kind.Kind, owner.GetName(), owner.GetUID()),
	})
	return nil, err
}

var _ = Describe("QuorumSafety", func() {
	blamed := func(words string) OmegaMatcher {
		return And(HaveField("Verdict", trace.Fail),
			HaveField("Violations", HaveEach(And(HaveField("Invariant", "QuorumSafety"), HaveField("Message", ContainSubstring(words))))))
	}
	passes := func(losses int) OmegaMatcher {
		return And(HaveField("Verdict", trace.Pass), HaveField("Losses", HaveLen(losses)))
	}

	DescribeTable("gives the right verdict on 50 seeds",
		func(ctx SpecContext, name, controller string, verdict OmegaMatcher) {
			all := scenarios.Operators()
			op := all[slices.IndexFunc(all, func(op harness.Operator) bool { return op.Name == controller })]
			op.Faults = map[string]harness.Fault{"adopt": adoptStatefulSet}
			if controller != "core" {
				// Core's own invariants would also object to a missing check, and hide this verdict.
				op.Invariants = nil
			}
			runner, err := batch.New(op)
			Expect(err).NotTo(HaveOccurred())
			loaded, err := scenario.Load(filepath.Join("testdata", "verdicts", name+".yaml"))
			Expect(err).NotTo(HaveOccurred())
			for seed := range int64(50) {
				loaded[0].Seed = new(seed + 1)
				Expect(runner.Run(ctx, batch.Case{Scenario: loaded[0]})).To(verdict, "seed %d", seed+1)
			}
		},
		EntryDescription("%[1]s with %[2]s"),
		Entry(nil, "cascade-takes-the-quorum", "core", blamed("deleted NodeRolloutRevision sysctl-1, and so Kubernetes deleted Pod default/raft-")),
		Entry(nil, "quorum-as-object", "no-precondition", blamed("quorum data/zk")),
		Entry(nil, "quorum-as-object", "core", passes(0)),
		Entry(nil, "quorum-selector-typo", "no-precondition", And(HaveField("Verdict", trace.Inconclusive),
			HaveField("Reason", And(ContainSubstring("quorum data/zk never formed"), ContainSubstring("(app=zookeeper) matches 0 pods"))))),
		Entry(nil, "alarm-quorum-scaled-down", "core", passes(0)),
		Entry(nil, "second-outage-unrecorded", "core", passes(2)),
	)
})
