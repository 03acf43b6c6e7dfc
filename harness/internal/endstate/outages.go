package endstate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/sim/kube"
)

var serviceKind = schema.GroupKind{Kind: "Service"}

// serving counts the ready pods of each workload and Service.
type serving struct {
	counts map[kube.Key]*census
	// serves holds what each pod is counted for.
	serves map[types.UID][]kube.Key
}

func newServing() serving {
	return serving{counts: map[kube.Key]*census{}, serves: map[types.UID][]kube.Key{}}
}

func (h *History) countServing(a act) {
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

func (h *History) recount(a act, pod *corev1.Pod, exists bool) {
	was, is := h.serving.serves[pod.UID], []kube.Key(nil)
	if exists && invariant.CountsAsHealthy(pod) && !h.lives.ghosts[pod.UID] {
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
	for _, obj := range h.world.List(serviceKind, pod.Namespace, nil) {
		if s, ok := obj.(*corev1.Service); ok && len(s.Spec.Selector) > 0 && labels.SelectorFromValidatedSet(s.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			keys = append(keys, h.key(s))
		}
	}
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return keys
	}
	keyOf := func(ref *metav1.OwnerReference) kube.Key {
		return kube.Key{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: pod.Namespace, Name: ref.Name}
	}
	owner := keyOf(ref)
	// A Deployment's ReplicaSets take turns.
	if set := h.world.Get(owner); set != nil && ref.Kind == "ReplicaSet" && metav1.GetControllerOfNoCopy(set) != nil {
		owner = keyOf(metav1.GetControllerOfNoCopy(set))
	}
	owner.Name = h.normalise(owner.Name)
	return append(keys, owner)
}

// outages finds the workloads and Services that the controller left with no ready pod, though the clean runs never did.
func (b *Baseline) outages(e *Ending) (found []difference) {
	harmed := b.firstHarm(e, func(e *Ending) map[kube.Key]*census { return e.ready }, func(_ kube.Key, clean, faulty *census, fall int, s span) bool {
		kept := clean.before(s.next)
		// A controller that is behind may rightly restart the one pod that it has so far.
		wasWhole := slices.ContainsFunc(faulty.ticks[:fall], func(k tick) bool { return k.n >= kept })
		return faulty.ticks[fall].n > 0 || kept == 0 || !wasWhole || slices.ContainsFunc(clean.falls(s), func(k tick) bool { return k.n == 0 })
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
