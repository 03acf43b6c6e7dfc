package invariant

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchOwners is OwnersLive: the controller does not confuse a deleted object with a new one of the
// same name. Kubernetes deletes any object whose owner reference has the old UID.
func (t *trackers) watchOwners(run Run) {
	hinderedWithin := t.trackHindrance(run)
	onObjectChange(run, func(c *kube.Change) {
		if c.Actor != kube.ActorController || c.New == nil || c.New.GetDeletionTimestamp() != nil {
			return
		}
		for _, ref := range c.New.GetOwnerReferences() {
			if c.Old != nil && slices.ContainsFunc(c.Old.GetOwnerReferences(), func(old metav1.OwnerReference) bool { return old.UID == ref.UID }) {
				continue
			}
			run.Tested()
			sameName := kubeobj.NamedOwner(run, c.New, &ref)
			if sameName == nil || sameName.GetUID() == ref.UID {
				continue
			}
			verb, cause := "gave "+c.Key.String()+" the", "gives a "+c.Key.Kind.Kind+" a dead owner"
			if c.Old == nil {
				// Any controller with a cache does this for a moment, and loses nothing by it.
				if hinderedWithin(Notice) || run.Began().Sub(sameName.GetCreationTimestamp().Time) < Notice {
					continue
				}
				verb, cause = "created "+c.Key.String()+" with the", "creates a "+c.Key.Kind.Kind+" with a dead owner"
			}
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller %s owner %s, but with the UID of an earlier one that is gone.", verb, kube.KeyOf(sameName)),
				Cause:   cause,
				Objects: []kube.Key{c.Key, kube.KeyOf(sameName)},
			})
		}
	})
}
