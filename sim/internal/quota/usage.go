// Package quota says what objects count for under a ResourceQuota. The API
// server's admission and the quota controller must agree on that.
package quota

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Kind is the kind of quotas.
var Kind = corev1.SchemeGroupVersion.WithKind("ResourceQuota")

const (
	perClass = ".storageclass.storage.k8s.io/"
	requests = corev1.DefaultResourceRequestsPrefix
	limits   = "limits."
)

// Tracked lists, sorted, the names in hard to which objects of a resource can add.
func Tracked(hard corev1.ResourceList, of schema.GroupResource) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(hard)), func(name corev1.ResourceName) bool {
		return of.Resource == "events" || resourceOf(string(name)) != of
	})
}

// IsKnown reports whether anything can add to a name.
func IsKnown(name corev1.ResourceName) bool { return !resourceOf(string(name)).Empty() }

// resourceOf is the resource whose objects add to a name. It is empty for a name that nothing adds to.
func resourceOf(name string) schema.GroupResource {
	if counted, ok := strings.CutPrefix(name, "count/"); ok {
		return schema.ParseGroupResource(counted)
	}
	bare, requested := strings.CutPrefix(name, requests)
	switch {
	case slices.Contains([]string{"pods", "services", "configmaps", "secrets", "replicationcontrollers", "resourcequotas", "persistentvolumeclaims"}, name):
		return corev1.Resource(name)
	case name == "services.nodeports", name == "services.loadbalancers":
		return corev1.Resource("services")
	case name == "requests.storage", strings.Contains(name, perClass):
		return corev1.Resource("persistentvolumeclaims")
	case isCompute(bare), isCompute(strings.TrimPrefix(name, limits)), strings.HasPrefix(bare, corev1.ResourceHugePagesPrefix), requested && strings.Contains(bare, "/"):
		return corev1.Resource("pods")
	}
	return schema.GroupResource{}
}

func isCompute(name string) bool {
	return name == "cpu" || name == "memory" || name == "ephemeral-storage"
}

// Grows reports whether an update can add to what an object counts for.
func Grows(obj client.Object) bool {
	switch obj.(type) {
	case *corev1.Service, *corev1.PersistentVolumeClaim:
		return true
	}
	return false
}

// Add raises one entry of a list, whose quantities may be shared.
func Add(list corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) {
	sum := list[name].DeepCopy()
	sum.Add(amount)
	list[name] = sum
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// Usage is what one object of a resource counts for. It may hold names that Tracked never gives.
func Usage(obj client.Object, of schema.GroupResource, now time.Time) corev1.ResourceList {
	own := corev1.ResourceName(of.String())
	usage := corev1.ResourceList{"count/" + own: count(1), own: count(1)}
	switch o := obj.(type) {
	case *corev1.Pod:
		if end := CountedUntil(o); kube.HasEnded(o) || !end.IsZero() && now.After(end) {
			delete(usage, own)
			break
		}
		for name, amount := range resourcehelper.PodRequests(o, resourcehelper.PodResourcesOptions{}) {
			usage[name], usage[requests+name] = amount, amount
		}
		for name, amount := range resourcehelper.PodLimits(o, resourcehelper.PodResourcesOptions{}) {
			usage[limits+name] = amount
		}
	case *corev1.Service:
		usage[corev1.ResourceServicesNodePorts] = count(nodePorts(&o.Spec))
		if o.Spec.Type == corev1.ServiceTypeLoadBalancer {
			usage[corev1.ResourceServicesLoadBalancers] = count(1)
		}
	case *corev1.PersistentVolumeClaim:
		size := o.Spec.Resources.Requests[corev1.ResourceStorage]
		usage[corev1.ResourceRequestsStorage] = size
		if class := corev1.ResourceName(volume.GetPersistentVolumeClaimClass(o)); class != "" {
			usage[class+perClass+own], usage[class+perClass+corev1.ResourceRequestsStorage] = count(1), size
		}
	}
	return usage
}

// CountedUntil is when a terminating pod stops counting, so that a pod on a dead
// node does not use quota for ever. It is zero for any other pod.
func CountedUntil(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp == nil || pod.DeletionGracePeriodSeconds == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.Add(time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
}

func nodePorts(spec *corev1.ServiceSpec) (n int) {
	for _, port := range spec.Ports {
		if spec.Type == corev1.ServiceTypeNodePort ||
			spec.Type == corev1.ServiceTypeLoadBalancer && (port.NodePort != 0 || ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)) {
			n++
		}
	}
	return n
}

// Unspecified says which of a pod's containers lack an amount of CPU or memory that a quota limits.
func Unspecified(obj client.Object, names []corev1.ResourceName) (missing []string) {
	pod, ok := obj.(*corev1.Pod)
	if !ok || resourcehelper.IsPodLevelResourcesSet(pod) {
		return nil
	}
	for _, name := range names {
		bare, limited := strings.CutPrefix(strings.TrimPrefix(string(name), requests), limits)
		if bare != "cpu" && bare != "memory" {
			continue
		}
		var lacking []string
		for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			given := c.Resources.Requests
			if limited {
				given = c.Resources.Limits
			}
			if _, ok := given[corev1.ResourceName(bare)]; !ok {
				lacking = append(lacking, c.Name)
			}
		}
		if slices.Sort(lacking); len(lacking) > 0 {
			missing = append(missing, fmt.Sprintf("%s for: %s", name, strings.Join(lacking, ",")))
		}
	}
	return missing
}
