package promise

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// releaseTime is how long a cordon may outlast the hold that it was for.
const releaseTime = 2 * time.Minute

// watchCordons is CordonOwnership: the controller lifts each cordon of its own
// once it has let the node go, and none that was there before it. That it does
// let nodes go is RolloutCompletes.
func watchCordons(run *observer) {
	ours, theirs := map[string]bool{}, map[string]bool{}
	stranded := nodeGoals{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		marked := annotation(after, nodestate.AnnotationCordonedBy) != ""
		switch was, is := cordoned(before), cordoned(after); {
		case is && !was:
			// A cordon laid under the controller's mark cannot be told from its own.
			ours[name], theirs[name] = own(c), !own(c) && !marked
		case was && !is:
			if own(c) {
				run.Tested()
			}
			if own(c) && theirs[name] {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller uncordoned node %s, which someone else had cordoned.", name),
					Cause:   "lifted another's cordon", Objects: []kube.Key{c.Key},
				})
			}
			delete(ours, name)
			delete(theirs, name)
		case is && !own(c) && marked != (annotation(before, nodestate.AnnotationCordonedBy) != ""):
			// Whoever edits the mark takes the cordon over, or hands it over.
			ours[name], theirs[name] = false, !marked
		}

		stranded.set(run, name, ours[name] && holder(after) == "", func() plugin.Goal {
			return plugin.Goal{Name: "node " + name + " is uncordoned", Within: releaseTime, Needs: &plugin.Needs{}, Overdue: func() {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Node %s still has the controller's cordon, %s after the controller let it go.", name, releaseTime),
					Cause:   "cordon left behind", Objects: []kube.Key{nodeKey(name)},
				})
			}}
		})
	})
}
