package plan

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/sim/kube"
)

// placingTime is enough for every replacement to be created and seen by the scheduler, at the default timing.
const placingTime = 2 * time.Minute

// departures matches unschedulable replacements to the pods that were drained.
type departures struct {
	hazards *hazards
	// since is when the drains began. Older pods replace nothing.
	since time.Time
	last  map[replicaSlot]departure
	// stranded maps each unschedulable replacement to the node that the pod before it left.
	stranded map[types.UID]string
}

// replicaSlot identifies what a replacement takes over: a controller, and the pod's name if that controller reuses names.
type replicaSlot struct {
	controller types.UID
	name       string
}

type departure struct {
	pod, node string
	// original says that the pod is in the dump, so that its name means something to the reader.
	original bool
}

func newDepartures(h *hazards, since time.Time) *departures {
	return &departures{hazards: h, since: since, last: map[replicaSlot]departure{}, stranded: map[types.UID]string{}}
}

func slotOf(pod *corev1.Pod, owner *metav1.OwnerReference) replicaSlot {
	if owner.Kind == "ReplicaSet" || owner.Kind == "ReplicationController" || owner.Kind == "Job" {
		return replicaSlot{controller: owner.UID}
	}
	return replicaSlot{owner.UID, pod.Name}
}

func (d *departures) leave(pod *corev1.Pod) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		d.last[slotOf(pod, owner)] = departure{pod.Name, pod.Spec.NodeName, pod.CreationTimestamp.Time.Before(d.since)}
	}
}

// see reports, once for each controller, a drained pod whose replacement is unschedulable.
func (d *departures) see(pod *corev1.Pod) {
	why, owner := unschedulable(pod), metav1.GetControllerOfNoCopy(pod)
	if why == "" || owner == nil || !pod.CreationTimestamp.Add(time.Second).After(d.since) {
		return
	}
	left, ok := d.last[slotOf(pod, owner)]
	if !ok {
		return
	}
	if d.stranded[pod.UID] == "" {
		d.stranded[pod.UID] = left.node
	}
	name := left.pod
	if name != pod.Name && !left.original {
		name = pod.GenerateName + "*"
	}
	d.hazards.add(Stranded, fmt.Sprintf("%s/%s of %s %s, while %s is drained: %s", pod.Namespace, name, owner.Kind, owner.Name, left.node, why),
		kubeobj.OwnerKey(pod.Namespace, owner), kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: left.pod})
}

func unschedulable(pod *corev1.Pod) string {
	if c := kube.PodCondition(pod, corev1.PodScheduled); c != nil && c.Reason == corev1.PodReasonUnschedulable && pod.Status.NominatedNodeName == "" {
		return c.Message
	}
	return ""
}

// unplaced groups the unschedulable pods by their controllers.
func unplaced(world kube.Reader) map[types.UID][]*corev1.Pod {
	pods := map[types.UID][]*corev1.Pod{}
	for _, obj := range world.List(kube.PodKind, "", nil) {
		pod := obj.(*corev1.Pod)
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && unschedulable(pod) != "" {
			pods[owner.UID] = append(pods[owner.UID], pod)
		}
	}
	return pods
}

// findLeftPending reports the replacements that are still unschedulable after their node was uncordoned. It skips a
// controller that has no more pending pods than before, as when an older pending pod took the free room.
func (w *watcher) findLeftPending() {
	now := unplaced(&w.world)
	for _, obj := range w.world.List(kube.PodKind, "", nil) {
		pod, node := obj.(*corev1.Pod), w.drained.stranded[obj.GetUID()]
		owner, why := metav1.GetControllerOfNoCopy(pod), unschedulable(pod)
		if _, held := w.open[node]; node != "" && !held && owner != nil && why != "" && len(now[owner.UID]) > len(w.unplaced[owner.UID]) {
			w.hazards.add(LeftPending, fmt.Sprintf("%s/%s of %s %s, even once %s is done: %s", pod.Namespace, pod.Name, owner.Kind, owner.Name, node, why),
				kubeobj.OwnerKey(pod.Namespace, owner))
		}
	}
}
