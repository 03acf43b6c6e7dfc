// Package supervise starts, stops and watches the operator under test, in the same way on every
// backend. An operator is either code in this process, or binaries that run in pods.
package supervise

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/stub"
)

// Binaries describes the programs that run in pods: an operator's, its workloads', or both.
type Binaries struct {
	// Images says what runs for an image. The first that matches counts.
	Images []Image
	// Parts are the objects in the operator's manifests that keep its programs
	// running. An operator that runs in this process has none.
	Parts []Part
	Stubs stub.Set
	// TempDir is where pods keep their files, unless the backend has a folder of its own.
	TempDir string
	// Coverage, if set, is the folder that gets Go's coverage data from the simulator's processes.
	Coverage string
}

// Image stands for a container image.
type Image struct {
	// Pattern is matched by stub.Matches.
	Pattern string
	// Binary is the path of the program, built for the backend.
	Binary string
	// Workload is set for a program that is not the operator's. Client is set if the program also prints a history.
	Workload, Client bool
	// Entrypoint replaces the image's own entrypoint. It is used if the container has no command.
	Entrypoint []string
	// Args are appended to the container's arguments, and Env overrides its variables.
	Args []string
	Env  map[string]string
	// Files maps paths in the image to files or folders on this machine, and Dir is its working directory.
	Files map[string]string
	Dir   string
}

// Part is a Deployment, StatefulSet or DaemonSet of the operator's.
type Part struct {
	Key      kube.Key
	Selector labels.Selector
}

// Owns reports whether a pod is one of the part's.
func (w *Part) Owns(pod *corev1.Pod) bool {
	return pod.Namespace == w.Key.Namespace && w.Selector.Matches(labels.Set(pod.Labels))
}

// HasWorkloads reports whether any program is not the operator's. A nil Binaries has none.
func (b *Binaries) HasWorkloads() bool {
	return b != nil && slices.ContainsFunc(b.Images, func(image Image) bool { return image.Workload })
}

// IsOperators reports whether an image stands for one of the operator's own binaries.
func (b *Binaries) IsOperators(name string) bool {
	image := b.Image(name)
	return image != nil && !image.Workload
}

// RunsAny reports whether a binary runs in any container of the pod, which may be nil.
func (b *Binaries) RunsAny(pod *corev1.Pod) bool {
	return pod != nil && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return b.Image(c.Image) != nil })
}

// RunsAll is like RunsAny for every container. If it is true, a port of the pod
// that is closed here would be closed in a real cluster too.
func (b *Binaries) RunsAll(pod *corev1.Pod) bool {
	return pod != nil && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return b.Image(c.Image) == nil })
}

// Image returns what stands for an image, or nil.
func (b *Binaries) Image(name string) *Image {
	for i := range b.Images {
		if stub.Matches(b.Images[i].Pattern, name) {
			return &b.Images[i]
		}
	}
	return nil
}
