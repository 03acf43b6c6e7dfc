package fault

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) cordon(c *scenario.Cordon) error {
	f := a.begin(kube.Fault{Node: c.Node}, "an administrator cordons %s %s", c.Node, lasting(c.For))
	node := a.node(c.Node)
	if node == nil {
		return a.abandon(f)
	}
	if !node.Spec.Unschedulable {
		f.takeEffect()
	}
	f.undoAfter(c.For, func() { a.check(a.releaseCordon(c.Node)) })
	return a.takeCordon(c.Node)
}

func (s *Executor) takeCordon(node string) error {
	s.cordons[node]++
	return s.setUnschedulable(node, new(true))
}

// releaseCordon uncordons once no step wants the cordon. Like kubectl, it does
// not ask whether the controller has come to rely on it meanwhile.
func (s *Executor) releaseCordon(node string) error {
	if s.cordons[node]--; s.cordons[node] > 0 {
		return nil
	}
	return s.setUnschedulable(node, nil)
}

func (s *Executor) setUnschedulable(node string, value *bool) error {
	req, err := s.nodeRequest(kube.Patch, node)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(s.mergePatch(req, map[string]any{"spec": map[string]*bool{"unschedulable": value}}))
}
