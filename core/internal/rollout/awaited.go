package rollout

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
)

// awaitedPods indexes the nodes that wait for pods, so that a pod's event does not read the work of every held node.
type awaitedPods struct {
	nodes  map[podScope]map[string]bool
	scopes map[string][]podScope
}

// podScope stands for the pods of a namespace that are on a node, or for all of them if node is empty.
type podScope struct{ namespace, node string }

func newAwaitedPods() awaitedPods {
	return awaitedPods{nodes: map[podScope]map[string]bool{}, scopes: map[string][]podScope{}}
}

// set records the pods that a node's work waits for: its members, and after the uncordon the replacements of evicted pods.
func (a awaitedPods) set(node string, work *nodestate.Work) {
	a.remove(node)
	if !work.Cordoned {
		for _, w := range work.Evicted {
			a.add(node, podScope{namespace: w.Namespace})
		}
	}
	for i := range work.Members {
		if m := &work.Members[i]; m.Quorum != "" {
			a.add(node, podScope{namespace: m.Namespace})
		} else {
			a.add(node, podScope{m.Namespace, node})
		}
	}
}

func (a awaitedPods) add(node string, scope podScope) {
	if a.nodes[scope] == nil {
		a.nodes[scope] = map[string]bool{}
	}
	a.nodes[scope][node], a.scopes[node] = true, append(a.scopes[node], scope)
}

func (a awaitedPods) remove(node string) {
	for _, scope := range a.scopes[node] {
		if delete(a.nodes[scope], node); len(a.nodes[scope]) == 0 {
			delete(a.nodes, scope)
		}
	}
	delete(a.scopes, node)
}

// by lists, in order, the nodes that wait for a pod which this pod could be or replace.
func (a awaitedPods) by(pod *corev1.Pod) []string {
	nodes := slices.Collect(maps.Keys(a.nodes[podScope{namespace: pod.Namespace}]))
	nodes = slices.AppendSeq(nodes, maps.Keys(a.nodes[podScope{pod.Namespace, pod.Spec.NodeName}]))
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
