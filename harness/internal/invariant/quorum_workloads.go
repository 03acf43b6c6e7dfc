package invariant

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// reshapes words an edit that makes Kubernetes delete the pods of a workload or a node, and is empty for any other.
func reshapes(before, after client.Object) string {
	if node, ok := after.(*corev1.Node); ok {
		if old, ok := before.(*corev1.Node); ok && evictingTaints(node) > evictingTaints(old) {
			return "tainted"
		}
		return ""
	}
	was, is := shapeOf(before), shapeOf(after)
	switch {
	case was.template == nil || is.template == nil:
		return ""
	case is.replicas < was.replicas:
		return "scaled down"
	case !equality.Semantic.DeepEqual(was.template, is.template):
		return "changed the pod template of"
	case is.first != was.first || is.held < was.held:
		return "let the update go on in"
	}
	return ""
}

// outOfBounds returns the workload that an autoscaler is about to scale down to its maximum, if obj is such an autoscaler.
func outOfBounds(world kube.Reader, obj client.Object) client.Object {
	hpa, ok := obj.(*autoscalingv2.HorizontalPodAutoscaler)
	if !ok {
		return nil
	}
	target := world.Get(kube.ScaleTarget(hpa))
	if shapeOf(target).replicas <= hpa.Spec.MaxReplicas {
		return nil
	}
	return target
}

// shape is what decides which pods a workload keeps.
type shape struct {
	template        *corev1.PodTemplateSpec
	replicas, first int32
	// held is how many pods are kept from an update.
	held int32
}

func shapeOf(obj client.Object) shape {
	const all = 1 << 30
	var s shape
	switch o := obj.(type) {
	case *appsv1.StatefulSet:
		s = shape{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1), first: ptr.Deref(o.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start}
		if strategy := &o.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			s.held = all
		} else if strategy.RollingUpdate != nil {
			s.held = ptr.Deref(strategy.RollingUpdate.Partition, 0)
		}
	case *appsv1.Deployment:
		if s = (shape{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}); o.Spec.Paused {
			s.held = all
		}
	case *appsv1.ReplicaSet:
		s = shape{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}
	case *corev1.ReplicationController:
		s = shape{template: o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}
	case *appsv1.DaemonSet:
		if s.template = &o.Spec.Template; o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			s.held = all
		}
	}
	return s
}

func evictingTaints(node *corev1.Node) (n int) {
	for i := range node.Spec.Taints {
		if node.Spec.Taints[i].Effect == corev1.TaintEffectNoExecute {
			n++
		}
	}
	return n
}
