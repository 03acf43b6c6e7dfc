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

// describePodDeletingEdit gives a verb for an edit that makes Kubernetes delete the
// pods of a workload or a node. It is empty for any other edit.
func describePodDeletingEdit(before, after client.Object) string {
	if node, ok := after.(*corev1.Node); ok {
		if old, ok := before.(*corev1.Node); ok && evictingTaints(node) > evictingTaints(old) {
			return "tainted"
		}
		return ""
	}
	was, is := workloadSpecOf(before), workloadSpecOf(after)
	switch {
	case was.template == nil || is.template == nil:
		return ""
	case is.replicas < was.replicas:
		return "scaled down"
	case !equality.Semantic.DeepEqual(was.template, is.template):
		return "changed the pod template of"
	case is.firstOrdinal != was.firstOrdinal || is.held < was.held:
		return "let the update go on in"
	}
	return ""
}

// targetOverMaximum returns the workload that obj is about to scale down, if obj is a
// HorizontalPodAutoscaler whose maximum is below that workload's replicas.
func targetOverMaximum(world kube.Reader, obj client.Object) client.Object {
	hpa, ok := obj.(*autoscalingv2.HorizontalPodAutoscaler)
	if !ok {
		return nil
	}
	target := world.Get(kube.ScaleTarget(hpa))
	if workloadSpecOf(target).replicas <= hpa.Spec.MaxReplicas {
		return nil
	}
	return target
}

// workloadSpec holds the fields that decide which pods a workload keeps.
type workloadSpec struct {
	template               *corev1.PodTemplateSpec
	replicas, firstOrdinal int32
	// held is how many pods a partition, a pause or OnDelete keeps from being updated.
	held int32
}

func workloadSpecOf(obj client.Object) workloadSpec {
	const all = 1 << 30
	var s workloadSpec
	switch o := obj.(type) {
	case *appsv1.StatefulSet:
		s = workloadSpec{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1), firstOrdinal: ptr.Deref(o.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start}
		if strategy := &o.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			s.held = all
		} else if strategy.RollingUpdate != nil {
			s.held = ptr.Deref(strategy.RollingUpdate.Partition, 0)
		}
	case *appsv1.Deployment:
		if s = (workloadSpec{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}); o.Spec.Paused {
			s.held = all
		}
	case *appsv1.ReplicaSet:
		s = workloadSpec{template: &o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}
	case *corev1.ReplicationController:
		s = workloadSpec{template: o.Spec.Template, replicas: ptr.Deref(o.Spec.Replicas, 1)}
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
