package endstate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/sim/kube"
)

// serving counts the ready pods of each workload and Service.
type serving struct {
	counts map[kube.Key]*counter
	// serves holds the workloads and Services that each pod is counted for.
	serves map[types.UID][]kube.Key
}

func newServing() serving {
	return serving{counts: map[kube.Key]*counter{}, serves: map[types.UID][]kube.Key{}}
}

func (h *History) countServing(a commit) {
	if a.did == "" && a.Actor == kube.ActorController {
		a.did = "changed " + a.Key.String()
	}
	switch obj := cmp.Or(a.New, a.Old).(type) {
	case *corev1.Pod:
		h.recount(a, obj, a.New != nil)
	case *corev1.Service:
		for _, pod := range h.world.List(kube.PodKind, a.Key.Namespace, nil) {
			if h.own.workloadOf(pod) == nil {
				h.recount(a, pod.(*corev1.Pod), true)
			}
		}
	}
}

func (h *History) recount(a commit, pod *corev1.Pod, exists bool) {
	was, is := h.serving.serves[pod.UID], []kube.Key(nil)
	if exists && kube.PodServing(pod) && !h.liveObjects.orphans[pod.UID] {
		is = h.servedBy(pod)
	}
	h.serving.serves[pod.UID] = is
	for _, key := range is {
		if !slices.Contains(was, key) {
			count(h.serving.counts, key, a, 1)
		}
	}
	for _, key := range was {
		if !slices.Contains(is, key) {
			count(h.serving.counts, key, a, -1)
		}
	}
}

func (h *History) servedBy(pod *corev1.Pod) (keys []kube.Key) {
	for _, obj := range h.world.List(kube.ServiceKind, pod.Namespace, nil) {
		if s, ok := obj.(*corev1.Service); ok && len(s.Spec.Selector) > 0 && labels.SelectorFromValidatedSet(s.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			keys = append(keys, h.key(s))
		}
	}
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return keys
	}
	owner := kubeobj.OwnerKey(pod.Namespace, ref)
	// Pods count for their Deployment, since a rollout moves them from one ReplicaSet to another.
	if set := h.world.Get(owner); set != nil && ref.Kind == "ReplicaSet" && metav1.GetControllerOfNoCopy(set) != nil {
		owner = kubeobj.OwnerKey(pod.Namespace, metav1.GetControllerOfNoCopy(set))
	}
	owner.Name = h.normalise(owner.Name)
	return append(keys, owner)
}

// outages finds the workloads and Services that the controller left with no ready pod, though the clean runs never did.
func (b *Baseline) outages(e *Ending) (found []difference) {
	harmed := b.firstHarm(e, func(e *Ending) map[kube.Key]*counter { return e.ready }, func(_ kube.Key, clean, faulty *counter, fall int, s span) bool {
		kept := clean.before(s.next)
		// A delayed controller may rightly restart the only pod that it has created so far.
		wasWhole := slices.ContainsFunc(faulty.changes[:fall], func(k countChange) bool { return k.n >= kept })
		return faulty.changes[fall].n > 0 || kept == 0 || !wasWhole || slices.ContainsFunc(clean.falls(s), func(k countChange) bool { return k.n == 0 })
	})
	for _, key := range inOrder(harmed) {
		found = append(found, difference{
			key: key, by: harmed[key].Change, cause: "leaves a " + key.Kind.Kind + " with no ready pod",
			message: fmt.Sprintf("The controller %s, which leaves %s with no ready pod. In the run without faults it stays available.", harmed[key].did, key),
			lines:   []string{"- " + key.String() + " stays available", "+ " + key.String() + " has no ready pod"},
		})
	}
	return found
}
