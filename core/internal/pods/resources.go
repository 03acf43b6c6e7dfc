package pods

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// priorityClass keeps a kubelet under pressure from refusing or evicting the pod.
const priorityClass = "system-node-critical"

// withRequests requests what has neither a request nor a limit, from which the API server would take one.
// The amounts are small because a full node makes room for a critical pod by stopping others.
func withRequests(resources corev1.ResourceRequirements) corev1.ResourceRequirements {
	for name, amount := range map[corev1.ResourceName]string{corev1.ResourceCPU: "10m", corev1.ResourceMemory: "16Mi"} {
		_, requested := resources.Requests[name]
		if _, limited := resources.Limits[name]; requested || limited {
			continue
		}
		if resources.Requests == nil {
			resources.Requests = corev1.ResourceList{}
		}
		resources.Requests[name] = resource.MustParse(amount)
	}
	return resources
}
