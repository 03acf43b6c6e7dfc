package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/workload"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/certmanager"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

func needsCertManager(op *plugin.Operator) bool {
	return op.Packaged != nil && certmanager.Needed(slices.Concat(op.Packaged.Install, op.Packaged.CRDs))
}

// withOperatorDefaults returns the scenario with a packaged operator's quorums added, and with nodes for its pods if there are none.
func (r *run) withOperatorDefaults() *scenario.Scenario {
	p := r.Subject.Plugin.Packaged
	if p == nil {
		return r.Scenario
	}
	s := *r.Scenario
	c := &s.Cluster
	isNode := func(m scenario.Manifest) bool { return kube.KeyOf(&m.Unstructured).Kind == kube.NodeKind }
	if len(c.Nodes) == 0 && !slices.ContainsFunc(c.Objects, isNode) && (r.Dump == nil || len(r.Dump.Reader().List(kube.NodeKind, "", nil)) == 0) {
		c.Nodes = []scenario.NodeGroup{{Name: "node", Count: 3}}
	}
	for _, q := range p.Quorums {
		if !slices.ContainsFunc(c.Quorums, func(own scenario.Quorum) bool { return own.Namespace == q.Namespace && own.Name == q.Name }) {
			c.Quorums = append(slices.Clip(c.Quorums), q)
		}
	}
	return &s
}

// isInstalledOperator returns a function that picks the objects of a dump that belong to the operator's own
// installation. They have no certificates and may lack their roles, and they would compete with the operator under
// test.
func (s *Subject) isInstalledOperator(objects []scenario.Manifest) func(*unstructured.Unstructured) bool {
	p := s.Plugin.Packaged
	if p == nil {
		return func(*unstructured.Unstructured) bool { return false }
	}
	copies := slices.Clone(p.Parts)
	for i := range objects {
		obj := &objects[i].Unstructured
		if dump.Holds(obj) && len(obj.GetOwnerReferences()) == 0 && (workload.Runs(obj, &p.Binaries) || s.installation.defines(kube.KeyOf(obj))) {
			if w, err := workload.Of(obj); err == nil && len(workload.Images(obj)) > 0 {
				copies = append(copies, w)
			}
		}
	}
	return func(obj *unstructured.Unstructured) bool {
		key := kube.KeyOf(obj)
		made := slices.Contains([]string{"Pod", "ReplicaSet.apps", "ControllerRevision.apps"}, key.Kind.String())
		return key.Kind != kube.NamespaceKind && s.installation.defines(key) || slices.ContainsFunc(copies, func(w supervise.Part) bool {
			return w.Key == key || made && w.Key.Namespace == key.Namespace && w.Selector.Matches(labels.Set(obj.GetLabels()))
		})
	}
}
