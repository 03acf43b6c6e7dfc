// Package workload reads the manifests of objects that have pods.
package workload

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Images lists the images of a pod, or of the pods that an object of a built-in kind makes.
func Images(obj *unstructured.Unstructured) (images []string) {
	switch kube.KeyOf(obj).Kind.String() {
	case "Pod":
		return imagesAt(obj, []string{"spec"}, "initContainers", "containers")
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "ReplicationController":
		return imagesAt(obj, []string{"spec", "template", "spec"}, "initContainers", "containers")
	case "CronJob.batch":
		return imagesAt(obj, []string{"spec", "jobTemplate", "spec", "template", "spec"}, "initContainers", "containers")
	}
	return nil
}

func imagesAt(obj *unstructured.Unstructured, podSpec []string, lists ...string) (images []string) {
	for _, list := range lists {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, append(podSpec, list)...)
		containers, _ := value.([]any)
		for _, c := range containers {
			container, _ := c.(map[string]any)
			if image, _ := container["image"].(string); image != "" {
				images = append(images, image)
			}
		}
	}
	return images
}

// Runs reports whether an object is a Deployment, StatefulSet or DaemonSet
// that keeps one of the operator's own binaries running.
func Runs(obj *unstructured.Unstructured, binaries *supervise.Binaries) bool {
	return slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"}, kube.KeyOf(obj).Kind.String()) &&
		slices.ContainsFunc(imagesAt(obj, []string{"spec", "template", "spec"}, "containers"), binaries.IsOperators)
}

// WantsPods reports whether a workload is not scaled to zero.
func WantsPods(obj *unstructured.Unstructured) bool {
	replicas, set, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
	return !set || replicas > 0
}

// Of reads a workload's name and selector.
func Of(obj *unstructured.Unstructured) (supervise.Part, error) {
	w := supervise.Part{Key: kube.KeyOf(obj)}
	var selector metav1.LabelSelector
	fields, _, err := unstructured.NestedMap(obj.Object, "spec", "selector")
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	}
	if err == nil {
		w.Selector, err = metav1.LabelSelectorAsSelector(&selector)
	}
	if err == nil && w.Selector.Empty() {
		err = errors.New("it needs matchLabels or matchExpressions")
	}
	if err != nil {
		return w, fmt.Errorf("reading the selector of %s: %w", w.Key, err)
	}
	return w, nil
}
