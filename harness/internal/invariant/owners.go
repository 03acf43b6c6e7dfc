package invariant

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchOwners is OwnersLive: the controller does not take an object that was deleted for
// the one that now has its name. Kubernetes deletes whatever is given such an owner.
func watchOwners(run Run) {
	wasBlind := blindness(run)
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		if c.Actor != kube.ActorController || c.New == nil || c.New.GetDeletionTimestamp() != nil || kube.IsEventOrLease(c.Key.Kind) {
			return
		}
		for _, ref := range c.New.GetOwnerReferences() {
			if c.Old != nil && slices.ContainsFunc(c.Old.GetOwnerReferences(), func(old metav1.OwnerReference) bool { return old.UID == ref.UID }) {
				continue
			}
			run.Tested()
			kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
			namesake := cmp.Or(run.Get(kube.Key{Kind: kind, Namespace: c.Key.Namespace, Name: ref.Name}), run.Get(kube.Key{Kind: kind, Name: ref.Name}))
			if namesake == nil || namesake.GetUID() == ref.UID {
				continue
			}
			verb, cause := "gave "+c.Key.String()+" the", "gives a "+c.Key.Kind.Kind+" a dead owner"
			if c.Old == nil {
				// Any controller with a cache does this for a moment, and loses nothing by it.
				if wasBlind(Notice) || run.Began().Sub(namesake.GetCreationTimestamp().Time) < Notice {
					continue
				}
				verb, cause = "created "+c.Key.String()+" with the", "creates a "+c.Key.Kind.Kind+" with a dead owner"
			}
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller %s owner %s, but with the UID of an earlier one that is gone.", verb, kube.KeyOf(namesake)),
				Cause:   cause,
				Objects: []kube.Key{c.Key, kube.KeyOf(namesake)},
			})
		}
	})
}
