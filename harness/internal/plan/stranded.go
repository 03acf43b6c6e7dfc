package plan

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// placingTime is ample for every replacement to be made and tried, at the default timing.
const placingTime = 2 * time.Minute

// departures matches replacements that fit nowhere to the pods that were drained.
type departures struct {
	hazards *hazards
	// since is when the drains began. Older pods replace nothing.
	since time.Time
	last  map[place]departure
	// homeless holds the node that each such replacement's forerunner left.
	homeless map[types.UID]string
}

// place is a controller and, if its pods keep their names, one of those.
type place struct {
	controller types.UID
	name       string
}

type departure struct {
	pod, node string
	// original says that the pod is in the dump, so that its name means something to the reader.
	original bool
}

func newDepartures(h *hazards, since time.Time) *departures {
	return &departures{hazards: h, since: since, last: map[place]departure{}, homeless: map[types.UID]string{}}
}

func placeOf(pod *corev1.Pod, owner *metav1.OwnerReference) place {
	if owner.Kind == "ReplicaSet" || owner.Kind == "ReplicationController" || owner.Kind == "Job" {
		return place{controller: owner.UID}
	}
	return place{owner.UID, pod.Name}
}

func (d *departures) leave(pod *corev1.Pod) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		d.last[placeOf(pod, owner)] = departure{pod.Name, pod.Spec.NodeName, pod.CreationTimestamp.Time.Before(d.since)}
	}
}

// see records, once for each controller, that a pod which left a node has a replacement that fits nowhere.
func (d *departures) see(pod *corev1.Pod) {
	why, owner := unschedulable(pod), metav1.GetControllerOfNoCopy(pod)
	if why == "" || owner == nil || !pod.CreationTimestamp.Add(time.Second).After(d.since) {
		return
	}
	left, ok := d.last[placeOf(pod, owner)]
	if !ok {
		return
	}
	if d.homeless[pod.UID] == "" {
		d.homeless[pod.UID] = left.node
	}
	name := left.pod
	if name != pod.Name && !left.original {
		name = pod.GenerateName + "*"
	}
	d.hazards.add(Stranded, fmt.Sprintf("%s/%s of %s %s, while %s is drained: %s", pod.Namespace, name, owner.Kind, owner.Name, left.node, why),
		ownerKey(pod, owner), kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: left.pod})
}

func unschedulable(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && pod.Status.NominatedNodeName == "" {
			return c.Message
		}
	}
	return ""
}

// unplaced groups the pods that fit nowhere by their controllers.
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

// findLeftPending names the replacements that fit nowhere even now that their node is given back.
// It passes over a controller that is no worse off, as when an older pending pod has taken the place.
func (w *watcher) findLeftPending() {
	now := unplaced(&w.world)
	for _, obj := range w.world.List(kube.PodKind, "", nil) {
		pod, node := obj.(*corev1.Pod), w.drained.homeless[obj.GetUID()]
		owner, why := metav1.GetControllerOfNoCopy(pod), unschedulable(pod)
		if _, held := w.open[node]; node != "" && !held && owner != nil && why != "" && len(now[owner.UID]) > len(w.unplaced[owner.UID]) {
			w.hazards.add(LeftPending, fmt.Sprintf("%s/%s of %s %s, even once %s is done: %s", pod.Namespace, pod.Name, owner.Kind, owner.Name, node, why),
				ownerKey(pod, owner))
		}
	}
}
