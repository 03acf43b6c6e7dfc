package backend

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Provision creates the spec's nodes and static pods, where a kubelet model will adopt them.
func (s *Spec) Provision(api kube.API) error {
	for _, node := range s.Nodes {
		if err := create(api, "Node", kube.WithUsualLabels(node.DeepCopy())); err != nil {
			return err
		}
	}
	var namespaces []string
	for _, pod := range s.StaticPods {
		if !slices.Contains(namespaces, pod.Namespace) {
			namespaces = append(namespaces, pod.Namespace)
			if err := EnsureNamespace(api, pod.Namespace); err != nil {
				return err
			}
		}
		if err := create(api, "Pod", pod.DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}

// EnsureNamespace creates a namespace on behalf of the scenario, unless it exists.
func EnsureNamespace(api kube.API, name string) error {
	return client.IgnoreAlreadyExists(create(api, "Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

func create(api kube.API, kind string, obj client.Object) error {
	req := &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorScenario}, Verb: kube.Create, Kind: corev1.SchemeGroupVersion.WithKind(kind),
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj,
	}
	if _, err := api.Do(req); err != nil {
		return fmt.Errorf("creating %s: %w", req.Key(), err)
	}
	return nil
}
