package promise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchAutoscalerAnnotations checks KeptFromAutoscalers: a held node has the annotations that keep the cluster
// autoscaler and Karpenter from removing it. They get their earlier values back when the node is released.
func watchAutoscalerAnnotations(run *observer) {
	keys := []string{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}
	// original holds each node as it was before it was held, unless someone else has edited these annotations since.
	original := map[string]*corev1.Node{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		differs := func(key string) bool { return annotation(before, key) != annotation(after, key) }
		switch {
		case after == nil:
			delete(original, name)
			return
		case !byController(c):
			if differs(nodestate.AnnotationGuarded) || slices.ContainsFunc(keys, differs) || holder(before) != holder(after) {
				delete(original, name)
			}
			return
		case holder(before) == "" && holder(after) != "" && annotation(before, nodestate.AnnotationGuarded) == "":
			original[name] = before
		}
		was := original[name]
		if was == nil {
			return
		}
		run.Tested()
		for _, key := range keys {
			f := plugin.Finding{Objects: []kube.Key{c.Key}}
			switch is := annotation(after, key); {
			case holder(after) != "" && is != "true":
				f.Cause, f.Message = "held without the autoscaler annotations", fmt.Sprintf("The controller holds node %s without the annotation %s, so an autoscaler may remove it.", name, key)
			case holder(after) == "" && is != annotation(was, key):
				f.Cause, f.Message = "autoscaler annotation not restored", fmt.Sprintf("The controller released node %s with the annotation %s set to %q, where it had been %q.", name, key, is, annotation(was, key))
			default:
				continue
			}
			run.Fail(f)
		}
		if holder(after) == "" {
			delete(original, name)
		}
	})
}
