package promise

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// cordonFixTime is how long the controller may take to remove the cordon
// of a released node, or to restore a cordon that someone removed.
const cordonFixTime = 2 * time.Minute

// watchCordons checks CordonOwnership: the controller removes its own cordon when it releases
// a node, and never removes anyone else's. RolloutCompletes checks that nodes do get released.
func watchCordons(run *observer) {
	ours, theirs := map[string]bool{}, map[string]bool{}
	leftBehind := nodeGoals{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		marked := annotation(after, nodestate.AnnotationCordonedBy) != ""
		switch was, is := cordoned(before), cordoned(after); {
		case is && !was:
			// If the node already has the cordoned-by annotation, the
			// controller cannot tell someone else's cordon from its own.
			ours[name], theirs[name] = byController(c), !byController(c) && !marked
		case was && !is:
			if byController(c) {
				run.Tested()
			}
			if byController(c) && theirs[name] {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller uncordoned node %s, which someone else had cordoned.", name),
					Cause:   "lifted another's cordon", Objects: []kube.Key{c.Key},
				})
			}
			delete(ours, name)
			delete(theirs, name)
		case is && !byController(c) && marked != (annotation(before, nodestate.AnnotationCordonedBy) != ""):
			// Removing the cordoned-by annotation takes the cordon over,
			// and adding it hands the cordon to the controller.
			ours[name], theirs[name] = false, !marked
		}

		leftBehind.set(run, name, ours[name] && holder(after) == "", func() plugin.Goal {
			return plugin.Goal{Name: "node " + name + " is uncordoned", Within: cordonFixTime, Needs: &plugin.Needs{}, Overdue: func() {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Node %s still has the controller's cordon, %s after the controller released it.", name, cordonFixTime),
					Cause:   "cordon left behind", Objects: []kube.Key{nodeKey(name)},
				})
			}}
		})
	})
}
