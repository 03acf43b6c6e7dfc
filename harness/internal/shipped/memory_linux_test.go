package shipped_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/controlplane"
)

const (
	fleetNode = `{apiVersion: v1, kind: Node, metadata: {name: worker-%[1]d, labels: {kubernetes.io/hostname: worker-%[1]d, kubernetes.io/os: linux,
  kubernetes.io/arch: amd64, topology.kubernetes.io/zone: east-1a, node.kubernetes.io/instance-type: large}},
  status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {bootID: first}}}`
	fleetPod = `{apiVersion: v1, kind: Pod, metadata: {name: app-%d, namespace: default,
  labels: {app.kubernetes.io/name: app, app.kubernetes.io/instance: production, app.kubernetes.io/version: v1, pod-template-hash: 7d9c5b6f4d},
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}},
  spec: {nodeName: worker-%d, volumes: [{name: config, configMap: {name: app}}], containers: [{name: app, image: example.test/app:v1,
    env: [{name: LOG_LEVEL, value: info}], ports: [{containerPort: 8080}], volumeMounts: [{name: config, mountPath: /etc/app}],
    readinessProbe: {httpGet: {path: /ready, port: 8080}}, resources: {requests: {cpu: 100m, memory: 128Mi}}}]}}`
	fleetRollout = `{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: kernel},
  spec: {nodeSelector: {}, installer: {image: example.test/installer:v1}, interrupt: {type: Reboot}, drain: {force: true}, maxUnavailable: 10%}}`
)

// BenchmarkOperatorMemory measures the binary's peak resident memory from its start on 1,000 nodes and
// 10,000 pods until it is draining 20 of the nodes. No kubelet runs, so the drains do not end.
func BenchmarkOperatorMemory(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	binary := filepath.Join(b.TempDir(), "quorate-operator")
	output, err := exec.CommandContext(ctx, "go", "build", "-ldflags", "-s -w", "-o", binary, checkout+"/cmd/quorate-operator").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	crds := envtest.CRDInstallOptions{Paths: []string{checkout + "/core/deploy/crds"}}
	g.Expect(envtest.ReadCRDFiles(&crds)).To(Succeed())

	for b.Loop() {
		plane, err := controlplane.Start(ctx, controlplane.Options{CRDs: crds.CRDs, APIServerFlags: map[string]string{"disable-admission-plugins": "ServiceAccount"}})
		g.Expect(err).NotTo(HaveOccurred())
		b.Cleanup(func() { g.Expect(plane.Stop()).To(Succeed()) })
		c, err := client.New(plane.Config, client.Options{})
		g.Expect(err).NotTo(HaveOccurred())

		var creators errgroup.Group
		creators.SetLimit(16)
		create := func(manifest string) {
			creators.Go(func() error {
				var obj unstructured.Unstructured
				if err := yaml.Unmarshal([]byte(manifest), &obj); err != nil {
					return err
				}
				return c.Create(ctx, &obj)
			})
		}
		create(`{apiVersion: v1, kind: Namespace, metadata: {name: quorate-system}}`)
		create(fleetRollout)
		for i := range 10_000 {
			if create(fmt.Sprintf(fleetPod, i, i/10)); i%10 == 0 {
				create(fmt.Sprintf(fleetNode, i/10))
			}
		}
		g.Expect(creators.Wait()).To(Succeed())

		operator := exec.CommandContext(ctx, binary, "--kubeconfig", plane.Kubeconfig, "--agent-image", "example.test/operator:v1",
			"--leader-elect=false", "--metrics-bind-address", "0", "--health-probe-bind-address", "0")
		g.Expect(operator.Start()).To(Succeed())
		// The benchmark's context has killed it by then.
		b.Cleanup(func() { _ = operator.Wait() })
		g.Eventually(func() (int, error) {
			var held corev1.NodeList
			err := c.List(ctx, &held, client.HasLabels{"quorate.dev/held-by"})
			return len(held.Items), err
		}, "5m", "1s").Should(BeNumerically(">=", 20))

		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", operator.Process.Pid))
		g.Expect(err).NotTo(HaveOccurred())
		kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		g.Expect(err).NotTo(HaveOccurred())
		b.ReportMetric(kilobytes/1024, "peak-MiB")
	}
}
