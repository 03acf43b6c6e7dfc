package scaffold_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/scaffold"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const install = `apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  selector: {matchLabels: {app: manager}}
  template: {spec: {containers: [{name: proxy, image: "proxy:v1"}, {name: manager, image: "localhost:5000/op:latest"}]}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: zones.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Zone, plural: zones}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {properties: {spec: {required: [region]}}}}}
`

// project makes one in the older layout. More holds names and contents of files in turn.
func project(t *testing.T, more ...string) string {
	dir := filepath.Join(t.TempDir(), "My Zones")
	files := append([]string{
		"go.mod", "module example.com/op\n", "main.go", "package main\n",
		"config/default/kustomization.yaml", "resources: [install.yaml]\n", "config/default/install.yaml", install,
	}, more...)
	for i := 0; i < len(files); i += 2 {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, files[i])), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600)).To(Succeed())
	}
	return dir
}

func TestUntidySamplesStillMakeAScenario(t *testing.T) {
	g, dir := NewWithT(t), project(t,
		"config/samples/kustomization.yaml", "resources: [gone.yaml]\n",
		"config/samples/comments.yaml", "# Nothing yet.\n",
		"config/samples/nameless.yaml", "{apiVersion: example.com/v1, kind: Settings}\n",
		"config/samples/old.yaml", "{apiVersion: example.com/v0, kind: Zone, metadata: {name: old}}\n",
		"config/samples/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: key}}\n",
		"config/samples/zone.yaml", "{apiVersion: example.com/v1, kind: Zone, metadata: {name: a, namespace: b}, spec: {region: x}, status: {}}\n")
	report, err := scaffold.Write(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Notes).To(HaveExactElements(ContainSubstring("nameless.yaml:1"), ContainSubstring("example.com/v0")))
	d, err := description.Load(t.Context(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(d.File.Metadata.Name).To(Equal("my-zones"))
	g.Expect(d.File.Images).To(Equal([]description.Image{{Image: "localhost:5000/op:*", Go: "."}}))
	scenarios, err := scenario.Load(filepath.Join(dir, scaffold.ScenarioFile))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(scenarios[0].Cluster.Objects).To(HaveLen(1))
	g.Expect(scenarios[0].Steps).To(HaveExactElements(
		HaveField("Apply.Object", Not(HaveKey("status"))), HaveField("Delete", &scenario.Delete{Kind: "Zone.example.com", Name: "a"})))
}

func TestAKindWithNoSampleGetsOneAndNothingIsOverwritten(t *testing.T) {
	g, dir := NewWithT(t), project(t, "quorate.yaml", "mine")
	report, err := scaffold.Write(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Notes).To(ContainElement(MatchRegexp("zone-sample lacks region")))
	g.Expect(os.ReadFile(filepath.Join(dir, "quorate.yaml"))).To(BeEquivalentTo("mine"))
	g.Expect(scaffold.Write(dir)).Error().To(MatchError(ContainSubstring("nothing is overwritten")))
	g.Expect(scaffold.Write(t.TempDir())).Error().To(MatchError(ContainSubstring("not a kubebuilder project")))
}
