package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) patch(p *scenario.Patch) error {
	req, err := a.requestByName(kube.Patch, p.Kind, p.Namespace, p.Name)
	if err != nil {
		return err
	}
	a.announce("patch %s", req.Key())
	a.retry(func() error { return a.mergePatch(req, p.Merge) })
	return nil
}
