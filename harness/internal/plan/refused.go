package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// retryTime is longer than a controller waits before it asks again for a pod that was refused.
const retryTime = 6 * time.Minute

// refusals follows the workloads whose new pods are refused by admission.
type refusals struct {
	// last holds each such controller's latest FailedCreate Event.
	last map[types.UID]*corev1.Event
	// had counts each controller's pods before the rollouts began.
	had map[types.UID]int
}

func newRefusals(world kube.Reader) *refusals {
	return &refusals{last: map[types.UID]*corev1.Event{}, had: podsByController(world)}
}

func (r *refusals) see(event *corev1.Event) {
	if event.Reason == "FailedCreate" {
		r.last[event.InvolvedObject.UID] = event
	}
}

// report names the workloads that end with fewer pods than they had. A refusal alone is not enough,
// since a full quota refuses a replacement only until the old pod has gone.
func (r *refusals) report(world kube.Reader, h *hazards) {
	if len(r.last) == 0 {
		return
	}
	have := podsByController(world)
	for _, uid := range slices.Sorted(maps.Keys(r.last)) {
		if lost := r.had[uid] - have[uid]; lost > 0 {
			owner := r.last[uid].InvolvedObject
			h.add(NotAdmitted, fmt.Sprintf("%s %s/%s would lose %d of its %d pods: %s", owner.Kind, owner.Namespace, owner.Name, lost, r.had[uid], strings.TrimPrefix(r.last[uid].Message, "Error creating: ")),
				kube.Key{Kind: owner.GroupVersionKind().GroupKind(), Namespace: owner.Namespace, Name: owner.Name})
		}
	}
}

func podsByController(world kube.Reader) map[types.UID]int {
	counts := map[types.UID]int{}
	for _, obj := range world.List(kube.PodKind, "", nil) {
		pod := obj.(*corev1.Pod)
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && !kube.HasEnded(pod) {
			counts[owner.UID]++
		}
	}
	return counts
}
