package apiserver_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/kube"
)

// hotPath is a call that runs make all the time, and the most it may allocate.
type hotPath struct {
	name    string
	allowed int
	prepare func(s *server) (call func(i int))
}

func getAndUpdate[T client.Object](s *server, obj T, part string, edit func(obj T, i int)) func(int) {
	made := s.create(obj)
	return func(i int) {
		mine := s.must(s.request(kube.Get, made)).DeepCopyObject().(T)
		edit(mine, i)
		req := s.request(kube.Update, mine.DeepCopyObject().(T))
		req.Subresource = part
		s.must(req).DeepCopyObject()
	}
}

func patching(s *server, obj client.Object, part, format string) func(int) {
	made := s.create(obj)
	return func(i int) {
		req := s.patch(made, types.MergePatchType, fmt.Sprintf(format, i))
		req.Subresource = part
		s.must(req)
	}
}

func runningPod(pod corev1.Pod, i int) *corev1.Pod {
	pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, "10.0.0.1"
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled}, {Type: corev1.PodInitialized}, {Type: corev1.ContainersReady}, {Type: corev1.PodReady}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", RestartCount: int32(i)}}
	return &pod
}

func (s *server) run(pod *corev1.Pod, i int) *corev1.Pod {
	req := s.request(kube.Update, runningPod(*pod, i))
	req.Subresource, req.Actor = "status", "kubelet"
	return s.must(req).(*corev1.Pod)
}

func (s *server) modelPod(i int) *corev1.Pod {
	req := s.request(kube.Create, newPod("pod-"+strconv.Itoa(i)))
	req.Actor = "replicaset-controller"
	return s.must(req).(*corev1.Pod)
}

func hotPaths() []hotPath {
	return []hotPath{
		{"new server", 160, func(s *server) func(int) { return func(int) { apiserver.New(s.Catalog, s.clock) } }},
		{"ConfigMap get and update", 23, func(s *server) func(int) {
			return getAndUpdate(s, &corev1.ConfigMap{ObjectMeta: named("a"), Data: map[string]string{"n": ""}}, "", func(cm *corev1.ConfigMap, i int) { cm.Data["n"] = strconv.Itoa(i) })
		}},
		{"Pod get and update", 58, func(s *server) func(int) {
			return getAndUpdate(s, newPod("a"), "", func(pod *corev1.Pod, i int) { pod.Labels["n"] = strconv.Itoa(i) })
		}},
		{"custom get and update", 120, func(s *server) func(int) {
			return getAndUpdate(s, &timer{ObjectMeta: named("a")}, "", func(t *timer, i int) { t.Spec.Seconds = int32(i) })
		}},
		{"custom status patch", 68, func(s *server) func(int) {
			return patching(s, &timer{ObjectMeta: named("a")}, "status", `{"status":{"rung":%d}}`)
		}},
		{"Node patch", 37, func(s *server) func(int) {
			return patching(s, &corev1.Node{ObjectMeta: named("a")}, "", `{"metadata":{"annotations":{"example.com/n":"%d"}}}`)
		}},
		{"Pod create", 67, func(s *server) func(int) { return func(i int) { s.modelPod(i) } }},
		{"Pod status", 11, func(s *server) func(int) {
			pod := s.modelPod(0)
			return func(i int) { pod = s.run(pod, i) }
		}},
	}
}

var _ = Describe("The cost", func() {
	for _, path := range hotPaths() {
		It("of "+path.name+" stays within its allocations", func() {
			call, i := path.prepare(newServer(Default, 1)), 0
			Expect(testing.AllocsPerRun(200, func() { i++; call(i) })).To(BeNumerically("<=", path.allowed))
		})
	}

	It("of a running pod is under 5 KiB, so that 150,000 fit in 750 MiB", func() {
		const pods = 2000
		heap := func() uint64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return stats.HeapAlloc
		}
		s := newServer(Default, 1)
		before := heap()
		for i := range pods {
			s.run(s.modelPod(i), 0)
		}
		each := (heap() - before) / pods
		AddReportEntry("bytes per pod", each)
		Expect(each).To(BeNumerically("<", 5<<10))
		Expect(s.PodsOn("node")).To(HaveLen(pods))
	})
})

func BenchmarkServer(b *testing.B) {
	for _, path := range hotPaths() {
		b.Run(path.name, func(b *testing.B) {
			call := path.prepare(newServer(NewWithT(b), 1))
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				call(i)
			}
		})
	}
}
