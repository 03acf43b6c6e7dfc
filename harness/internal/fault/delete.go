package fault

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) delete(d *scenario.Delete) error {
	req, err := a.requestByName(kube.Delete, d.Kind, d.Namespace, d.Name)
	if err != nil {
		return err
	}
	// Background is kubectl's default. For some kinds, the server's own default is to orphan the dependents.
	req.Delete.PropagationPolicy = new(cmp.Or(d.PropagationPolicy, metav1.DeletePropagationBackground))
	if d.Selector == nil {
		a.announce("delete %s", req.Key())
		a.remove(*req)
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(d.Selector)
	if err != nil {
		return err
	}
	matching := a.cluster.List(req.Kind.GroupKind(), req.Namespace, selector)
	a.announce("delete each %s with %s (%d found)", req.Key(), selector, len(matching))
	for _, obj := range matching {
		req.Name = obj.GetName()
		a.remove(*req)
	}
	return nil
}

func (a *action) remove(req kube.Request) {
	a.retry(func() error {
		_, err := a.cluster.Do(&req)
		return err
	})
}
