package fault

import (
	"fmt"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) customFault(c *scenario.Custom) error {
	inject := a.custom[c.Name]
	if inject == nil {
		return fmt.Errorf("the operator defines no fault %q", c.Name)
	}
	// Only its author knows what a custom fault does, so it is assumed to take effect at once and to hinder the controller.
	f := a.begin(kube.Fault{HindersController: true}, "%s %s", c.Name, lasting(c.For))
	f.takeEffect()
	heal, err := inject(a.cluster, c.Args)
	if heal == nil {
		heal = func() {}
	}
	f.undoAfter(c.For, heal)
	return err
}
