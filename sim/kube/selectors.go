package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Selector compiles a label selector. One that is nil or invalid matches nothing.
func Selector(s *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// PodsOfSet selects a StatefulSet's own pods, and not the others that its selector matches.
func PodsOfSet(set *appsv1.StatefulSet) labels.Selector {
	return podsOfSet{Selector(set.Spec.Selector), set.Name}
}

type podsOfSet struct {
	labels.Selector
	name string
}

func (s podsOfSet) Matches(l labels.Labels) bool {
	ordinal, ok := strings.CutPrefix(l.Get(appsv1.StatefulSetPodNameLabel), s.name+"-")
	return ok && strings.Trim(ordinal, "0123456789") == "" && s.Selector.Matches(l)
}
