package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// heartbeatMissed is two renewals of a node's Lease. The simulator commits no
// renewals, so the Lease's age is inferred from the machine's power.
const heartbeatMissed = 20 * time.Second

// warnings are the signs that a node is about to take its ready members down.
type warnings struct {
	heeds plugin.Heeds
	// off holds the machines that are down or paused, and since when, whatever their Nodes say.
	off map[string]time.Time
	// cordoned holds the nodes that a write of the controller's has cordoned.
	cordoned map[string]bool
	// cordonLifted holds the nodes from which the controller has lifted someone else's cordon. Their outage may still come.
	cordonLifted map[string]bool
}

func newWarnings(run Run) *warnings {
	return &warnings{heeds: run.Operator().Heeds, off: map[string]time.Time{}, cordoned: map[string]bool{}, cordonLifted: map[string]bool{}}
}

// nodeChanged reports whether the node's warnings have changed.
func (w *warnings) nodeChanged(c *kube.Change, before, after *corev1.Node) bool {
	name, own, was := c.Key.Name, c.Actor == kube.ActorController, w.othersCordon(before)
	if after == nil {
		w.machineBack(name)
	}
	if isCordoned(before) != isCordoned(after) {
		w.cordoned[name] = own && isCordoned(after)
		w.cordonLifted[name] = own && after != nil && (was || w.cordonLifted[name])
	}
	return was != w.othersCordon(after) || w.taint(before) != w.taint(after)
}

func (w *warnings) silence(node string, now time.Time) {
	if !w.isOff(node) {
		w.off[node] = now
	}
}

func (w *warnings) machineBack(node string) {
	delete(w.off, node)
	delete(w.cordonLifted, node)
}

func (w *warnings) isOff(node string) bool { return !w.off[node].IsZero() }

func (w *warnings) othersCordon(node *corev1.Node) bool {
	switch {
	case !w.heeds.Cordons || !isCordoned(node):
		return false
	case w.heeds.OwnCordon != nil:
		return !w.heeds.OwnCordon(node)
	}
	return !w.cordoned[node.Name]
}

func (w *warnings) taint(node *corev1.Node) string {
	if node != nil {
		for i := range node.Spec.Taints {
			if key := node.Spec.Taints[i].Key; slices.Contains(w.heeds.Taints, key) {
				return key
			}
		}
	}
	return ""
}

// against describes a warning about a node that the operator promises to heed, or is empty. A
// heartbeat counts only if it had already been missed at the given time.
func (w *warnings) against(node *corev1.Node, since time.Time) string {
	switch taint := w.taint(node); {
	case w.othersCordon(node):
		return "on a node that someone else has cordoned"
	case w.cordonLifted[node.Name]:
		return "on a node from which the controller had lifted someone else's cordon"
	case taint != "":
		return "on a node with the taint " + taint
	case w.heeds.Heartbeats && w.isOff(node.Name) && since.Sub(w.off[node.Name]) > heartbeatMissed:
		return "on a node that had missed its heartbeats"
	}
	return ""
}
