package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// ending is what a run left in the namespace "ray", and how it failed.
type ending struct {
	objects  []client.Object
	failures []string
}

// collecting keeps a run's failures for the test to judge.
type collecting struct {
	harness.T
	*ending
}

func (c collecting) Errorf(format string, args ...any) {
	c.failures = append(c.failures, fmt.Sprintf(format, args...))
}

func runOn(t *testing.T, backend, file string) (end ending) {
	op, err := operator()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Setenv("QUORATE_BACKEND", backend)
	t.Setenv("QUORATE_OUT", t.TempDir())
	objects := map[kube.Key]client.Object{}
	op.Invariants = []harness.Invariant{{Name: "Ending", Watch: func(run plugin.Run) {
		run.OnChange(schema.GroupKind{}, func(c *kube.Change) { objects[c.Key] = c.New })
	}}}
	harness.Run(collecting{t, &end}, op, file)
	for _, key := range slices.SortedFunc(maps.Keys(objects), kube.Key.Compare) {
		if obj := objects[key]; obj != nil && key.Namespace == "ray" {
			end.objects = append(end.objects, obj)
		}
	}
	return end
}

// comparable drops what must differ: UIDs, times, addresses, placement and generated names.
func (e ending) comparable() (pods []corev1.Pod, services []corev1.ServiceSpec, clusters []rayv1.RayCluster) {
	for _, obj := range e.objects {
		switch o := obj.DeepCopyObject().(type) {
		case *corev1.Pod:
			pod := corev1.Pod{Spec: o.Spec, Status: corev1.PodStatus{Phase: o.Status.Phase, QOSClass: o.Status.QOSClass}}
			pod.GenerateName, pod.Labels, pod.Annotations, pod.Spec.NodeName = o.GenerateName, o.Labels, o.Annotations, ""
			pods = append(pods, withPlainTokenName(pod))
		case *corev1.Service:
			services = append(services, o.Spec)
		case *rayv1.RayCluster:
			cluster := rayv1.RayCluster{Spec: o.Spec, Status: o.Status}
			status := &cluster.Status
			cluster.Name, cluster.Generation, status.LastUpdateTime, status.StateTransitionTimes = o.Name, o.Generation, nil, nil
			status.Head = rayv1.HeadInfo{ServiceName: status.Head.ServiceName}
			for i := range status.Conditions {
				status.Conditions[i].LastTransitionTime.Reset()
			}
			clusters = append(clusters, cluster)
		}
	}
	return pods, services, clusters
}

// withPlainTokenName takes the random letters off the volume that admission adds.
func withPlainTokenName(pod corev1.Pod) corev1.Pod {
	const prefix = "kube-api-access-"
	plain := func(name *string) {
		if strings.HasPrefix(*name, prefix) {
			*name = prefix
		}
	}
	for i := range pod.Spec.Volumes {
		plain(&pod.Spec.Volumes[i].Name)
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for i := range c.VolumeMounts {
			plain(&c.VolumeMounts[i].Name)
		}
	}
	return pod
}

func TestLifecycleEndsAsOnEnvtest(t *testing.T) {
	g := NewWithT(t)
	simulated, actual := runOn(t, "sim", "testdata/lifecycle.yaml"), runOn(t, "envtest", "testdata/lifecycle.yaml")
	g.Expect(simulated.failures).To(BeEmpty())
	g.Expect(actual.failures).To(BeEmpty())
	pods, services, clusters := simulated.comparable()
	wantPods, wantServices, wantClusters := actual.comparable()
	g.Expect(pods).To(And(HaveLen(3), BeComparableTo(wantPods)))
	g.Expect(services).To(And(HaveLen(1), BeComparableTo(wantServices)))
	g.Expect(clusters).To(And(HaveLen(1), BeComparableTo(wantClusters)))
}

func TestFindingsHoldOnEnvtest(t *testing.T) {
	files, _ := filepath.Glob("testdata/findings/*.yaml")
	NewWithT(t).Expect(files).NotTo(BeEmpty())
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			g := NewWithT(t)
			simulated, actual := runOn(t, "sim", file), runOn(t, "envtest", file)
			for _, end := range []ending{simulated, actual} {
				g.Expect(end.failures).To(ConsistOf(ContainSubstring("seed 1: fail\nExpect at")))
			}
			pods, _, _ := simulated.comparable()
			wantPods, _, _ := actual.comparable()
			g.Expect(pods).To(BeComparableTo(wantPods))
		})
	}
}
