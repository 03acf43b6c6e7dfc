package kube

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ScaleTarget names the workload that an autoscaler scales.
func ScaleTarget(hpa *autoscalingv2.HorizontalPodAutoscaler) Key {
	ref := &hpa.Spec.ScaleTargetRef
	return Key{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: hpa.Namespace, Name: ref.Name}
}
