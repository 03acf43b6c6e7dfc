package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// placement is what a pod asks for, worked out once for all nodes.
type placement struct {
	pod       *corev1.Pod
	requests  model.Amounts
	ports     []model.HostPort
	required  nodeaffinity.RequiredNodeAffinity
	preferred *nodeaffinity.PreferredSchedulingTerms
	// siblings counts, by node, the pods that have the same controller.
	siblings map[*node]int
	// obstacle, unless empty, is a reason why the pod fits on no node at all.
	obstacle string
	storage
	topology
}

func (s *scheduler) place(pod *corev1.Pod) *placement {
	p := &placement{pod: pod, requests: model.RequestsOf(pod), ports: model.HostPortsOf(pod), required: nodeaffinity.GetRequiredNodeAffinity(pod)}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		// Terms that do not parse are ignored, as the server would have refused them.
		p.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.siblings = s.owned[owner.UID]
	}
	p.obstacle = s.findStorage(p)
	s.findTopology(p)
	return p
}

// dependsOnOthers reports whether a change elsewhere in the cluster can make the pod fit on a node.
func (p *placement) dependsOnOthers() bool {
	return p.obstacle != "" || len(p.unbound) > 0 || len(p.exclusive) > 0 || len(p.near) > 0 || len(p.avoid) > 0 || len(p.spread) > 0
}

// refusal says why the pod cannot run on a node, in the real scheduler's words, or "".
func (p *placement) refusal(n *node) string {
	if why := p.nodeRefusal(n); why != "" {
		return why
	}
	if why := p.resourceRefusal(n); why != "" {
		return why
	}
	return cmp.Or(p.storage.refusal(n), p.podRefusal(n))
}

// nodeRefusal is the part of refusal that is about the node itself.
func (p *placement) nodeRefusal(n *node) string {
	if n.cordoned && !model.Tolerates(p.pod.Spec.Tolerations, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return "node(s) were unschedulable"
	}
	if n.tainted {
		if t := model.Untolerated(p.pod.Spec.Tolerations, n.object, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute); t != nil {
			return "node(s) had untolerated taint {" + t.Key + ": " + t.Value + "}"
		}
	}
	if ok, _ := p.required.Match(n.object); !ok {
		return "node(s) didn't match Pod's node affinity/selector"
	}
	return ""
}

// resourceRefusal is the part of refusal that is about ports and resources.
func (p *placement) resourceRefusal(n *node) string {
	for _, port := range p.ports {
		for taken := range n.ports {
			if port.Clashes(taken) {
				return "node(s) didn't have free ports for the requested pod ports"
			}
		}
	}
	switch lacking := p.requests.Lacks(n.used, n.allocatable); lacking {
	case "":
		return ""
	case corev1.ResourcePods:
		return "Too many pods"
	default:
		return "Insufficient " + string(lacking)
	}
}

// podRefusal is the part of refusal that is about which other pods there are.
func (p *placement) podRefusal(n *node) string {
	if p.inUse {
		return "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
	}
	return p.topology.refusal(n)
}

// mayConflictWith reports whether another pod may be one of those that podRefusal objects to.
func (p *placement) mayConflictWith(other *corev1.Pod) bool {
	return other.Spec.Affinity != nil && other.Spec.Affinity.PodAntiAffinity != nil || p.sharesExclusive(other) ||
		slices.ContainsFunc(p.conflicting, func(s labels.Selector) bool { return s.Matches(labels.Set(other.Labels)) })
}

// score ranks a node, with about the real scheduler's weights. It prefers no PreferNoSchedule taint,
// the pod's own preferences, few pods of the same controller, and free capacity.
func (p *placement) score(n *node) int {
	score := 200 * p.preference(n)
	if n.avoided && model.Untolerated(p.pod.Spec.Tolerations, n.object, corev1.TaintEffectPreferNoSchedule) != nil {
		score -= 300
	}
	if p.preferred != nil {
		if weight := int(p.preferred.Score(n.object)); weight > 0 {
			score += 150 + weight
		}
	}
	score -= 50 * p.siblings[n]
	// As in the real scheduler, a pod with no requests counts as 100m of CPU and 200 MiB.
	cpu := max(n.used.CPU+p.requests.CPU, 100*(n.used.Pods+1))
	memory := max(n.used.Memory+p.requests.Memory, 200<<20*(n.used.Pods+1))
	return score - int(50*cpu/max(n.allocatable.CPU, 1)+50*memory/max(n.allocatable.Memory, 1))
}

// explain counts the nodes by their reasons for refusing a pod.
func (s *scheduler) explain(p *placement) string {
	why := p.obstacle
	if why == "" {
		counts := map[string]int{}
		for _, n := range s.all.Values() {
			counts[p.refusal(n)]++
		}
		var parts []string
		for reason, n := range counts {
			parts = append(parts, fmt.Sprint(n, " ", reason))
		}
		slices.Sort(parts)
		why = strings.Join(parts, ", ")
	}
	if s.all.Len() == 0 {
		return "no nodes available to schedule pods"
	}
	return fmt.Sprintf("0/%d nodes are available: %s.", s.all.Len(), why)
}

func sortedKeys[K ~string, V any](m map[K]V) []K {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}
