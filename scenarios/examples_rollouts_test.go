package scenarios_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// exampleFleet is a k3s cluster with one GPU node at work and one that has just joined.
// It ends before any example repeats.
const exampleFleet = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: example}
duration: 55m
cluster:
  nodes:
    - name: server
      count: 3
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: "true", node-role.kubernetes.io/etcd: "true"}
    - {name: gpu, labels: &gpu {kubernetes.io/os: linux, nvidia.com/gpu.present: "true"}}
    - {name: new-gpu, labels: *gpu, taints: [{key: example.com/gpu-driver, effect: NoSchedule}]}
  files: [%q]
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: nvidia-device-plugin-daemonset, namespace: kube-system}
      spec: &daemon
        selector: {matchLabels: {app: gpu}}
        template:
          metadata: {labels: {app: gpu}}
          spec: {nodeSelector: *gpu, containers: [{name: main, image: example.test/app:v1}]}
    - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: dcgm-exporter, namespace: monitoring}, spec: *daemon}
`

var _ = Describe("the example rollouts", func() {
	const folder = "../core/examples"

	// load returns a scenario that applies an example at time zero, and the example's rollouts.
	load := func(name string) (*scenario.Scenario, []v1alpha1.NodeRollout) {
		GinkgoHelper()
		path, err := filepath.Abs(filepath.Join(folder, name))
		Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(GinkgoT().TempDir(), "fleet.yaml")
		Expect(os.WriteFile(file, fmt.Appendf(nil, exampleFleet, path), 0o600)).To(Succeed())
		loaded, err := scenario.Load(file)
		Expect(err).NotTo(HaveOccurred())

		s := loaded[0]
		var rollouts []v1alpha1.NodeRollout
		s.Cluster.Objects = slices.DeleteFunc(s.Cluster.Objects, func(m scenario.Manifest) bool {
			if m.GetKind() != "NodeRollout" {
				return false
			}
			var rollout v1alpha1.NodeRollout
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, &rollout)).To(Succeed())
			rollouts = append(rollouts, rollout)
			if rollout.Spec.SkipIf != nil {
				// A simulated container otherwise succeeds, and every node would be skipped.
				Expect(unstructured.SetNestedStringSlice(m.Object, []string{"false"}, "spec", "skipIf", "command")).To(Succeed())
			}
			s.Steps = append(s.Steps, scenario.Step{Apply: &m})
			return true
		})
		return s, rollouts
	}

	var entries []TableEntry
	paths, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	for _, path := range paths {
		entries = append(entries, Entry(filepath.Base(path), filepath.Base(path)))
	}

	It("are those that their README lists", func() {
		readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
		Expect(err).NotTo(HaveOccurred())
		var listed []string
		for _, link := range regexp.MustCompile(`\]\(([^/)]+\.yaml)\)`).FindAllSubmatch(readme, -1) {
			listed = append(listed, filepath.Join(folder, string(link[1])))
		}
		Expect(paths).To(And(Not(BeEmpty()), ConsistOf(listed)))
	})

	DescribeTable("change every node that they select", func(name string) {
		s, rollouts := load(name)
		Expect(rollouts).NotTo(BeEmpty())
		for _, r := range rollouts {
			s.Expect = append(s.Expect, scenario.Expectation{AtEnd: &scenario.Check{
				Kind: "NodeRollout", Name: r.Name, CEL: `object.status.phase == "Complete"`,
			}})
		}
		events := play(coreOperator(), s)

		for _, r := range rollouts {
			selector, err := metav1.LabelSelectorAsSelector(&r.Spec.NodeSelector)
			Expect(err).NotTo(HaveOccurred())
			selected := 0
			for _, group := range s.Cluster.Nodes {
				if selector.Matches(labels.Set(group.Labels)) {
					selected += max(group.Count, 1)
				}
			}
			Expect(selected).NotTo(BeZero(), "the fleet has no node for %s", r.Name)

			changed := map[string]bool{}
			for _, c := range pick(events, func(c *kube.Change) bool { return c.Old == nil }) {
				pod, ok := c.New.(*corev1.Pod)
				if ok && pod.Labels[v1alpha1.LabelRollout] == r.Name &&
					slices.Contains([]string{v1alpha1.PodStageInstall, v1alpha1.PodStageInterrupt}, pod.Labels[v1alpha1.LabelStage]) {
					changed[pod.Spec.NodeName] = true
				}
			}
			Expect(changed).To(HaveLen(selected), r.Name)
		}
	}, entries)

	// The simulator runs no container, so it would not notice.
	DescribeTable("hold scripts that a shell can parse", func(name string) {
		_, rollouts := load(name)
		for _, r := range rollouts {
			for _, c := range []*v1alpha1.Container{&r.Spec.Installer, r.Spec.SkipIf, r.Spec.Gate, r.Spec.Verify} {
				if c != nil && slices.Contains(c.Command, "-euc") {
					output, err := exec.Command("sh", "-nc", c.Args[0]).CombinedOutput()
					Expect(err).NotTo(HaveOccurred(), "%s: %s", r.Name, output)
				}
			}
		}
	}, entries)
})
