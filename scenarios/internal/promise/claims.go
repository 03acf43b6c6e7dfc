package promise

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// claim is the controller taking a slot for a node. slots holds every slot that is taken afterwards.
type claim struct {
	rolloutNode
	slots     map[string]string
	reconcile int64
}

// onClaim calls f for each slot that the controller claims. Restoring the
// slot of a held node, after someone has removed the slot, is not a claim.
func onClaim(run *observer, f func(claim)) {
	on(run, kube.ConfigMapKind, func(c *kube.Change, before, after *corev1.ConfigMap) {
		if c.Key != slotsKey || !byController(c) || after == nil {
			return
		}
		var was map[string]string
		if before != nil {
			was = before.Data
		}
		for _, uid := range run.cache.slotChanges.get(c, maxPointers, func() []string { return changedKeys("", was, after.Data) }) {
			slot, ok := nodestate.ParseSlot(after.Data[uid])
			if node := getNode(run, slot.Node); ok && node != nil && string(node.UID) == uid && !nodestate.Held(node) {
				f(claim{rolloutNode{slot.Rollout, slot.Node}, after.Data, c.Reconcile})
			}
		}
	})
}

func slotsIn(world kube.Reader) map[string]string {
	if cm, ok := world.Get(slotsKey).(*corev1.ConfigMap); ok {
		return cm.Data
	}
	return nil
}

// heldAmong names the selected nodes that have a slot and are not spares, in no order.
func heldAmong(world view, slots map[string]string, selector labels.Selector) []string {
	var held []string
	for uid, value := range slots {
		slot, _ := nodestate.ParseSlot(value)
		if node := getNode(world, slot.Node); selects(selector, node) && string(node.UID) == uid && !workOn(world, node).Spare {
			held = append(held, slot.Node)
		}
	}
	return held
}
