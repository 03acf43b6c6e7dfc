package kubelet

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// criticalPriority is that of system-cluster-critical.
	criticalPriority = 2_000_000_000
	// rejectAfter paces a controller that replaces each rejected pod with another, as real rate limits do.
	rejectAfter = time.Second
)

// termination is the reason why a kubelet ends a pod that nobody has deleted.
type termination struct {
	reason, message string
	// rejected is set for a pod that is never started, and disrupted for a pod that gets the DisruptionTarget condition.
	rejected, disrupted bool
	// by, unless zero, is when the pod ends at the latest.
	by time.Time
}

func isCritical(pod *corev1.Pod) bool { return helpers.PodPriority(pod) >= criticalPriority }

// usesResources reports whether the pod counts when the next pod is admitted.
func (w *worker) usesResources() bool {
	return w.containers != nil && !w.stopped && !kube.HasEnded(w.pod) && w.preemptor == nil && (w.termination == nil || !w.termination.rejected)
}

// checkAdmission rejects a new pod that cannot run on this node. The
// scheduler never saw a pod that was created with a nodeName.
func (w *worker) checkAdmission() {
	node := model.Get[*corev1.Node](w.Env, model.Node, "", w.name)
	if node == nil || w.static || w.pod.DeletionTimestamp != nil {
		return
	}
	if hasUnsafeSysctl(w.pod) {
		w.Unmodelled(w.pod, "every sysctl is allowed, where a kubelet rejects the unsafe ones unless it is told otherwise")
	}
	if reason, message := w.admissionFailure(node); reason != "" {
		w.termination = &termination{reason: reason, message: "Pod was rejected: " + message, rejected: true, by: w.Now().Add(rejectAfter)}
	}
}

func (w *worker) admissionFailure(node *corev1.Node) (reason, message string) {
	var used model.Amounts
	portTaken := false
	for _, other := range w.workers.Values() {
		if other != w && other.usesResources() {
			used.Add(other.requests, +1)
			for _, port := range w.ports {
				portTaken = portTaken || slices.ContainsFunc(other.ports, port.Clashes)
			}
		}
	}
	limits := w.limits(node)
	switch lacking := w.requests.Lacks(used, limits); {
	case w.shutdown != nil:
		return "NodeShutdown", "the node is shutting down"
	case w.pod.Spec.OS != nil && string(w.pod.Spec.OS.Name) != kube.WithUsualLabels(node).Labels[corev1.LabelOSStable]:
		return "PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"
	case lacking != "" && !isCritical(w.pod):
		return "OutOf" + string(lacking), "Node didn't have enough resource: " + string(lacking)
	case !w.selects(node):
		return "NodeAffinity", "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector"
	case portTaken:
		return "NodePorts", "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports"
	case model.Untolerated(w.pod.Spec.Tolerations, node, corev1.TaintEffectNoExecute) != nil:
		return "TaintToleration", "Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate"
	case lacking != "" && !w.preemptOthers(used, limits):
		return "UnexpectedAdmissionError", "no set of running pods found to reclaim resources: " + string(lacking)
	}
	return "", ""
}

func (w *worker) selects(node *corev1.Node) bool {
	if spec := &w.pod.Spec; len(spec.NodeSelector) == 0 && (spec.Affinity == nil || spec.Affinity.NodeAffinity == nil) {
		return true
	}
	// A kubelet labels its node before it looks at any pod.
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(w.pod).Match(kube.WithUsualLabels(node))
	return matches
}

// limits is what the node can allocate. A resource that its status does not list is unlimited.
func (w *worker) limits(node *corev1.Node) model.Amounts {
	status := node.Status
	if len(status.Allocatable) == 0 {
		w.describe(&status)
	}
	listed := model.AmountsOf(status.Allocatable)
	const unlimited = math.MaxInt64
	limits := model.Amounts{Pods: cmp.Or(listed.Pods, unlimited), CPU: cmp.Or(listed.CPU, unlimited), Memory: cmp.Or(listed.Memory, unlimited), Other: listed.Other}
	for name := range w.requests.Other {
		if _, found := limits.Other[name]; !found {
			limits.Add(model.Amounts{Other: map[corev1.ResourceName]int64{name: unlimited}}, +1)
		}
	}
	return limits
}

// preemptOthers stops pods of lower priority for a critical pod, whatever
// their budgets say, and reports whether that is enough.
func (w *worker) preemptOthers(used, limits model.Amounts) bool {
	var lowerPriority []*worker
	for _, other := range w.workers.Values() {
		if other.usesResources() && !other.static && helpers.PodPriority(other.pod) < helpers.PodPriority(w.pod) {
			lowerPriority = append(lowerPriority, other)
			used.Add(other.requests, -1)
		}
	}
	if w.requests.Lacks(used, limits) != "" {
		return false
	}
	// Pods of a higher QoS class are spared first, and then the larger pods.
	rank := map[corev1.PodQOSClass]int{corev1.PodQOSGuaranteed: 2, corev1.PodQOSBurstable: 1}
	slices.SortStableFunc(lowerPriority, func(a, b *worker) int {
		return cmp.Or(rank[b.pod.Status.QOSClass]-rank[a.pod.Status.QOSClass],
			cmp.Compare(b.requests.Memory, a.requests.Memory), cmp.Compare(b.requests.CPU, a.requests.CPU))
	})
	for _, other := range lowerPriority {
		if used.Add(other.requests, +1); w.requests.Lacks(used, limits) != "" {
			used.Add(other.requests, -1)
			other.termination = &termination{reason: "Preempting", message: "Preempted in order to admit critical pod", disrupted: true}
			other.preemptor, w.victims = w, append(w.victims, other)
			other.wake()
		}
	}
	return true
}

func (w *worker) waitsForVictims() bool {
	return slices.ContainsFunc(w.victims, func(v *worker) bool { return !v.stopped && !v.gone })
}
