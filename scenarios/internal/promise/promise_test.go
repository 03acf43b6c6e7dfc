package promise

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestPromise(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "promise")
}

var _ = Describe("the cache", func() {
	It("tells a missing record from an empty one", func() {
		world, empty := cachedReader{cache: &cache{}}, &corev1.Node{}
		empty.Annotations = map[string]string{nodestate.AnnotationRecordPrefix + "kernel": ""}
		for range 2 {
			Expect(recordOn(world, &corev1.Node{}, "kernel").unreadable).To(BeFalse())
			Expect(recordOn(world, empty, "kernel").unreadable).To(BeTrue())
		}
	})
})

var _ = DescribeTable("reportedLate finds a DaemonSet's pod by its owner", func(owner string, want bool) {
	interrupted := time.Unix(1000, 0)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "net", Name: owner + "-x7k2p",
			OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet", Name: owner, Controller: new(true)}},
		},
		Spec: corev1.PodSpec{NodeName: "worker-0"},
		Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{
				Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(interrupted.Add(-time.Minute))},
			}}},
		},
	}
	store := &kube.Store{}
	store.Put(kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: pod.Name}, pod)
	Expect(reportedLate(cachedReader{store, &cache{}}, &stateWrite{
		rolloutNode: rolloutNode{"kernel", "worker-0"},
		oldWork:     &nodestate.Work{Order: &nodestate.Order{ContainerStarted: interrupted}},
		newWork:     &nodestate.Work{Members: []nodestate.Member{{Namespace: "net", DaemonSet: "cni", Pod: "cni-old"}}},
	})).To(Equal(want))
},
	Entry("a new pod of that DaemonSet", "cni", true),
	Entry("a pod of a DaemonSet whose name begins the same", "cni-metrics", false),
)
