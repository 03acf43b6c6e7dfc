package pods_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/pods"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func TestPods(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pods")
}

var _ = Describe("an installer's pod", func() {
	build := func(resources corev1.ResourceRequirements, guarded ...string) corev1.PodSpec {
		GinkgoHelper()
		rollout := &v1alpha1.NodeRollout{}
		rollout.Name, rollout.Spec.Installer.Image, rollout.Spec.Installer.Resources = "kernel", "installer", resources
		work := nodestate.Work{Order: &nodestate.Order{Stage: v1alpha1.PodStageInstall, Guarded: guarded}}
		pod, err := pods.Builder{AgentImage: "agent"}.Build(rollout, &corev1.Node{}, nodestate.Record{}, work)
		Expect(err).NotTo(HaveOccurred())
		return pod.Spec
	}
	amounts := func(cpu, memory string) corev1.ResourceList {
		list := corev1.ResourceList{}
		for name, amount := range map[corev1.ResourceName]string{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory} {
			if amount != "" {
				list[name] = resource.MustParse(amount)
			}
		}
		return list
	}

	It("has a guard before admission only if it can restart a member", func() {
		Expect(build(corev1.ResourceRequirements{}).InitContainers).To(HaveExactElements(HaveField("Name", "copy"), HaveField("Name", agent.ContainerAdmit)))
		spec := build(corev1.ResourceRequirements{}, "etcd")
		Expect(spec.InitContainers).To(HaveExactElements(
			HaveField("Name", "copy"),
			And(HaveField("Name", agent.ContainerGuard), HaveField("Image", "agent"), HaveField("RestartPolicy", HaveValue(Equal(corev1.ContainerRestartPolicyAlways)))),
			HaveField("Name", agent.ContainerAdmit)))
		Expect(spec.Containers).To(HaveExactElements(HaveField("Name", agent.ContainerInstall)))
	})

	DescribeTable("is critical, and requests a little of what its owner left unset",
		func(given corev1.ResourceRequirements, want corev1.ResourceList) {
			spec := build(given, "etcd")
			Expect(spec.PriorityClassName).To(Equal("system-node-critical"))
			Expect(spec.Containers[0].Resources.Requests).To(Equal(want))
			Expect(spec.InitContainers).To(HaveEach(HaveField("Resources.Requests", amounts("10m", "16Mi"))))
		},
		Entry("with nothing set", corev1.ResourceRequirements{}, amounts("10m", "16Mi")),
		Entry("with a request", corev1.ResourceRequirements{Requests: amounts("2", "")}, amounts("2", "16Mi")),
		Entry("with a limit below the default request", corev1.ResourceRequirements{Limits: amounts("", "8Mi")}, amounts("10m", "")),
	)
})
