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
	var path []string
	switch kube.KeyOf(obj).Kind.String() {
	case "Pod":
		path = []string{"spec"}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "ReplicationController":
		path = []string{"spec", "template", "spec"}
	case "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	default:
		return nil
	}
	for _, field := range []string{"initContainers", "containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, append(path, field)...)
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

// Runs reports whether an object is a Deployment, StatefulSet or DaemonSet that keeps one of the operator's own binaries running.
func Runs(obj *unstructured.Unstructured, binaries *supervise.Binaries) bool {
	if !slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"}, kube.KeyOf(obj).Kind.String()) {
		return false
	}
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template", "spec", "containers")
	containers, _ := value.([]any)
	return slices.ContainsFunc(containers, func(c any) bool {
		container, _ := c.(map[string]any)
		image, _ := container["image"].(string)
		return binaries.IsOperators(image)
	})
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
