package promise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchMarks is KeptFromAutoscalers: a node that is held has the annotations that keep
// the cluster autoscaler and Karpenter from removing it, and afterwards what it had before.
func watchMarks(run *observer) {
	marks := []string{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}
	// found holds each node as it was before its hold, unless someone else has edited its marks since.
	found := map[string]*corev1.Node{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		differs := func(key string) bool { return annotation(before, key) != annotation(after, key) }
		switch {
		case after == nil:
			delete(found, name)
			return
		case !own(c):
			if differs(nodestate.AnnotationGuarded) || slices.ContainsFunc(marks, differs) || holder(before) != holder(after) {
				delete(found, name)
			}
			return
		case holder(before) == "" && holder(after) != "" && annotation(before, nodestate.AnnotationGuarded) == "":
			found[name] = before
		}
		was := found[name]
		if was == nil {
			return
		}
		run.Tested()
		for _, key := range marks {
			f := plugin.Finding{Objects: []kube.Key{c.Key}}
			switch is := annotation(after, key); {
			case holder(after) != "" && is != "true":
				f.Cause, f.Message = "held without a mark", fmt.Sprintf("The controller holds node %s without the annotation %s, so an autoscaler may remove it.", name, key)
			case holder(after) == "" && is != annotation(was, key):
				f.Cause, f.Message = "mark not restored", fmt.Sprintf("The controller let node %s go with the annotation %s as %q, where it had been %q.", name, key, is, annotation(was, key))
			default:
				continue
			}
			run.Fail(f)
		}
		if holder(after) == "" {
			delete(found, name)
		}
	})
}
