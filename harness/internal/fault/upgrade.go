package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// restartedAt is the annotation with which `kubectl rollout restart` changes a pod template.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

// rolloutLimit is a Deployment's default progress deadline.
const rolloutLimit = 10 * time.Minute

func (a *action) upgradeController(spec *scenario.UpgradeController) {
	detail := "the operator's pods are replaced, as by a rolling restart"
	if spec.Image != "" {
		detail = "the operator is upgraded to " + spec.Image
	}
	f := a.begin(kube.Fault{}, "%s", detail)
	from, old := a.replacedBy(spec.Image), map[types.UID]bool{}
	for _, w := range a.packaged.Parts {
		if obj := a.cluster.Get(w.Key); spec.Image != "" && !slices.ContainsFunc(containersOf(obj), func(c *corev1.Container) bool { return c.Image == from }) {
			continue
		}
		for _, pod := range a.cluster.List(kube.PodKind, w.Key.Namespace, w.Selector) {
			// A pod that has ended, as in a graceful shutdown of its node, is never replaced.
			old[pod.GetUID()] = !kube.HasEnded(pod.(*corev1.Pod))
		}
		a.retry(func() error { return a.roll(w.Key, from, spec.Image) })
	}
	// The operator may reboot the machines that it runs on.
	rebooted := false
	stop := a.listen(func(e kube.Event) {
		if effect, ok := e.(*kube.Effect); ok && effect.Type == kube.EffectReboot {
			rebooted = true
		}
		if state, ok := e.(*kube.ProcessState); ok && (state.Phase == kube.ProcessStarted || state.Phase == kube.ProcessStopping) {
			f.takeEffect()
		}
	})
	replicas := a.cluster.Replicas()
	rolledOut := func() bool {
		return replicas.Unready() == nil && !slices.ContainsFunc(a.cluster.List(kube.PodKind, "", nil), func(pod client.Object) bool { return old[pod.GetUID()] })
	}
	a.await(rolloutLimit, rolledOut, func(done bool) {
		stop()
		f.heal()
		// The old pods may still be at work, and a pass would then say nothing of the new ones.
		hindered := rebooted || slices.ContainsFunc(a.faults, func(other *injected) bool { return other != f && other.tookEffect })
		if err := replicas.Unready(); !done && !hindered && err != nil && a.podStaysUnready() {
			a.check(fmt.Errorf("the rollout had not finished after %s: %w", formatDuration(rolloutLimit), err))
		}
	})
}

// podStaysUnready reports whether one of the operator's pods has long had a node and not been ready.
// A rollout may be slow for other reasons, such as a cluster that has no room.
func (s *Executor) podStaysUnready() bool {
	for _, w := range s.packaged.Parts {
		for _, obj := range s.cluster.List(kube.PodKind, w.Key.Namespace, w.Selector) {
			pod := obj.(*corev1.Pod)
			ready := kube.PodCondition(pod, corev1.PodReady)
			if !kube.HasEnded(pod) && ready != nil && ready.Status != corev1.ConditionTrue && s.cluster.Now().Sub(ready.LastTransitionTime.Time) >= rolloutLimit/2 {
				return true
			}
		}
	}
	return false
}

// replacedBy returns the image that a new image replaces: the operator's
// image from the same repository, or else its first image.
func (s *Executor) replacedBy(image string) (first string) {
	for _, w := range s.packaged.Parts {
		for _, c := range containersOf(s.cluster.Get(w.Key)) {
			if !s.packaged.IsOperators(c.Image) {
				continue
			}
			if repository(c.Image) == repository(image) {
				return c.Image
			}
			first = cmp.Or(first, c.Image)
		}
	}
	return first
}

func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}

// roll changes the pod template of one of the operator's workloads. It does nothing if the scenario has deleted the workload.
func (s *Executor) roll(key kube.Key, from, to string) error {
	stored := s.cluster.Get(key)
	if kubeobj.PodTemplate(stored) == nil {
		return nil
	}
	obj := stored.DeepCopyObject().(client.Object)
	if to == "" || to == from {
		metav1.SetMetaDataAnnotation(&kubeobj.PodTemplate(obj).ObjectMeta, restartedAt, s.cluster.Now().UTC().Format(time.RFC3339Nano))
	}
	for _, c := range containersOf(obj) {
		if c.Image == from {
			c.Image = cmp.Or(to, from)
		}
	}
	req, err := s.request(kube.Update, obj.GetObjectKind().GroupVersionKind(), key.Namespace, key.Name)
	if err == nil {
		req.Object = obj
		_, err = s.cluster.Do(req)
	}
	return err
}

func containersOf(workload client.Object) (all []*corev1.Container) {
	if template := kubeobj.PodTemplate(workload); template != nil {
		for _, list := range [][]corev1.Container{template.Spec.Containers, template.Spec.InitContainers} {
			for i := range list {
				all = append(all, &list[i])
			}
		}
	}
	return all
}
