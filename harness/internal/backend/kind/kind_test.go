package kind

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// The tests that need a cluster are in harness/internal/shipped.
func TestKind(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kind")
}

type (
	hub   struct{ corev1.ConfigMap }
	spoke struct{ corev1.ConfigMap }
)

func (*hub) Hub()                               {}
func (*spoke) ConvertTo(conversion.Hub) error   { return nil }
func (*spoke) ConvertFrom(conversion.Hub) error { return nil }

var _ = Describe("The kind backend", func() {
	It("refuses an operator that runs from binaries, before it makes a cluster", func(ctx context.Context) {
		GinkgoT().Setenv("PATH", GinkgoT().TempDir())
		spec := &backend.Spec{Operator: &backend.Operator{Binaries: &supervise.Binaries{}}}
		Expect(New().Run(ctx, spec, nil)).To(MatchError(ContainSubstring("use --backend envtest")))
	})

	DescribeTable("says why it cannot start", func(ctx context.Context, variable, value, content, complaint string) {
		// With an empty PATH no engine can be reached.
		GinkgoT().Setenv("PATH", GinkgoT().TempDir())
		for _, name := range []string{"KIND_EXPERIMENTAL_PROVIDER", "QUORATE_KIND_CONFIG", imagesEnv} {
			GinkgoT().Setenv(name, "")
		}
		if content != "" {
			value = filepath.Join(GinkgoT().TempDir(), value)
			Expect(os.WriteFile(value, []byte(content), 0o600)).To(Succeed())
		}
		GinkgoT().Setenv(variable, value)
		Expect(New().Run(ctx, &backend.Spec{}, nil)).To(MatchError(ContainSubstring(complaint)))
	},
		Entry("with no engine", imagesEnv, "", "", "install and start Docker or podman"),
		Entry("with no engine, having read the offline definition", "QUORATE_KIND_CONFIG", "../../../../kind-configs/offline/cluster.yaml", "", "offline.sh"),
		Entry("with an unknown engine", "KIND_EXPERIMENTAL_PROVIDER", "lxc", "", `"lxc"`),
		Entry("with a missing archive", imagesEnv, "absent.tar", "", "absent.tar"),
		Entry("with a misspelt field", "QUORATE_KIND_CONFIG", "c.yaml", "nodez: []", "nodez"),
		Entry("with no worker to repeat", "QUORATE_KIND_CONFIG", "c.yaml", "nodes: [{role: control-plane}]", "one worker"),
	)

	It("does not take podman's docker command for Docker", func(ctx context.Context) {
		bin := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\necho podman version 4.3.1\n"), 0o700)).To(Succeed())
		GinkgoT().Setenv("PATH", bin)
		for _, name := range []string{"KIND_EXPERIMENTAL_PROVIDER", "QUORATE_KIND_CONFIG", imagesEnv} {
			GinkgoT().Setenv(name, "")
		}
		Expect(New().Run(ctx, &backend.Spec{}, nil)).To(MatchError(ContainSubstring("docker is podman under another name")))
	})

	It("counts conversion among the webhooks that the control plane must reach", func() {
		op := &backend.Operator{Scheme: runtime.NewScheme(), CRDs: []*apiextensionsv1.CustomResourceDefinition{{
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: "example.test", Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget"},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1"}, {Name: "v2"}},
			},
		}}}
		widget := schema.GroupKind{Group: "example.test", Kind: "Widget"}
		op.Scheme.AddKnownTypeWithName(widget.WithVersion("v1"), &hub{})
		Expect(live.ServesWebhooks(op)).To(BeFalse())
		op.Scheme.AddKnownTypeWithName(widget.WithVersion("v2"), &spoke{})
		Expect(live.ServesWebhooks(op)).To(BeTrue())
	})

	It("refuses only what real nodes cannot do", func() {
		Expect(New().Refuses("failPods", "NotReady")).NotTo(Succeed())
		Expect(New().Refuses("failPods", "LateStatus")).NotTo(Succeed())
		Expect(New().Refuses("delete", "Node")).NotTo(Succeed())
		Expect(New().Refuses("autoscaler", "")).NotTo(Succeed())
		Expect(New().Refuses("clockSkew", "")).NotTo(Succeed())
		Expect(New().Refuses("notReady", "")).NotTo(Succeed())
		Expect(New().Refuses("timing.shutdownGracePeriod", "")).NotTo(Succeed())
		Expect(New().Refuses("badReboot", "Late")).NotTo(Succeed())
		Expect(New().Refuses("badReboot", "NeverReturns")).To(Succeed())
		Expect(New().Refuses("failPods", "Exit")).To(Succeed())
		Expect(New().Refuses("apply", "NodeRollout")).To(Succeed())
	})

	It("takes only reserved names for placeholders", func() {
		Expect(placeholdersIn([]byte(`["example.test/a/b:v1", "registry.example.com/c:2", "nginx:1", "notexample.com/d:1",
			"example.com.io/e:1", "https://example.test/f:1"]`))).To(Equal([]string{"example.test/a/b:v1", "registry.example.com/c:2"}))
		Expect(runsPlaceholder(&corev1.Container{Image: "example.test/a:v1", Args: []string{"x"}})).To(BeTrue())
		Expect(runsPlaceholder(&corev1.Container{Image: "example.test/a:v1", Command: []string{"sh"}})).To(BeFalse())
	})

	pulling := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
	ended := func(reason, message string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, Message: message}}
	}
	DescribeTable("gives no verdict on a container that it cannot run", func(image string, state corev1.ContainerState, stops bool) {
		err := unrunnable(&corev1.Pod{}, &corev1.Container{Image: image, Command: []string{"/app"}}, &corev1.ContainerStatus{State: state})
		Expect(err != nil).To(Equal(stops))
	},
		Entry("a real image that is out of reach", "nginx:1", pulling, true),
		Entry("a placeholder that is about to be added", "example.test/a:v1", pulling, false),
		Entry("a command that the placeholder lacks", "example.test/a:v1", ended("StartError", `exec: "/app": stat /app: no such file or directory`), true),
		Entry("a command that failed", "example.test/a:v1", ended("Error", ""), false),
	)
})
