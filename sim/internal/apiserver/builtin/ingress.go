package builtin

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

// admitIngress models the plugin DefaultIngressClass, which picks the newest default class.
func admitIngress(ingress, old *networkingv1.Ingress, cluster rules.Cluster) error {
	if _, annotated := ingress.Annotations["kubernetes.io/ingress.class"]; old != nil || annotated || ingress.Spec.IngressClassName != nil {
		return nil
	}
	var newest *networkingv1.IngressClass
	for _, obj := range cluster.List(schema.GroupKind{Group: networkingv1.GroupName, Kind: "IngressClass"}, "", nil) {
		class := obj.(*networkingv1.IngressClass)
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest, ingress.Spec.IngressClassName = class, new(class.Name)
		}
	}
	return nil
}
