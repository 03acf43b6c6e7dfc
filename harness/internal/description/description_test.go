package description_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestDescription(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Description")
}

const (
	heading = "apiVersion: quorate.dev/v1alpha1\nkind: Operator\nmetadata: {name: op}\n"
	install = "install: [install.yaml]\n"
	images  = "images:\n  - {image: 'op:*', go: ./cmd}\n"
)

func deployment(name, image string, replicas int) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: %[1]s}}
  template: {spec: {containers: [{name: c, image: %[3]q}]}}
`, name, replicas, image)
}

// load reads a description in a new module. More holds names and contents of files in turn.
func load(body string, more ...string) (*description.Description, error) {
	dir := GinkgoT().TempDir()
	files := append([]string{
		"go.mod", "module example.com/op\n\ngo 1.26\n", "cmd/main.go", "package main\n", "quorate.yaml", heading + body,
		"install.yaml", deployment("op", "op:v1", 1) + deployment("spare", "op:v1", 0) + deployment("db", "db:v1", 1),
	}, more...)
	for i := 0; i < len(files); i += 2 {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, files[i])), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600)).To(Succeed())
	}
	return description.Load(context.Background(), dir)
}

var _ = DescribeTable("A mistake is named, with its line",
	func(body, message string, more ...string) {
		Expect(load(body, more...)).Error().To(MatchError(MatchRegexp(message)))
	},
	Entry("a misspelt field", install+images+"replcas: 2\n", `quorate.yaml:7: unknown field "replcas"; did you mean "replicas"`),
	Entry("no install", images, `quorate.yaml:1: install: is required, unless every image has workload: true`),
	Entry("replicas of no operator", "images: [{image: db, go: ./cmd, workload: true}]\nreplicas: 2\n", `:5: replicas: can be set only together with install`),
	Entry("a workload behind a wider pattern", install+images+"  - {image: 'op:db', go: ./cmd, workload: true}\n", `:7: .*an earlier pattern already matches every image`),
	Entry("an install of workloads alone", install+"images: [{image: '*', go: ./cmd, workload: true}]\n", `no Deployment, StatefulSet or DaemonSet in install runs a pod`),
	Entry("an operator as a client", install+"images: [{image: 'op:*', go: ./cmd, client: true}]\n", `images\[0\].client: needs workload: true`),
	Entry("no images", install, `quorate.yaml:1: images: is required`),
	Entry("another kind of file", "", `:1: kind must be Operator, but is "Scenario"$`, "quorate.yaml", "kind: Scenario\nsteps: []\n"),
	Entry("an empty file", "", `the file is empty`, "quorate.yaml", ""),
	Entry("two documents", install+images+"---\n"+heading, `:8: the file may hold only one document`),
	Entry("a missing path", "install: [config]\n"+images, `:4: install\[0\]: there is no file or folder .*config$`),
	Entry("a module that is not required", "install: [example.com/other/config]\n"+images, `nor is it in a module that .*go.mod requires`),
	Entry("a chart", "install: [chart]\n"+images, `is a Helm chart`, "chart/Chart.yaml", "name: op\n"),
	Entry("a bad manifest", install+images, `install.yaml:1: the manifest needs a metadata.name`, "install.yaml", "{apiVersion: v1, kind: Secret}\n"),
	Entry("a missing package", install+"images: [{image: 'op:*', go: ./main}]\n", `:5: images\[0\].go: there is no package at`),
	Entry("a pattern that matches nothing", install+images+"  - {image: other, go: ./cmd}\n", `:7: images\[1\].image: "other" matches nothing; the images in install are db:v1, op:v1`),
	Entry("a pattern behind a wider one", install+images+"  - {image: 'op:v2', go: ./cmd}\nupgradeTo: op:v2\n", `:7: .*an earlier pattern already matches every image`),
	Entry("an upgrade to nothing", install+images+"upgradeTo: new:v2\n", `:7: upgradeTo: no pattern in images matches`),
	Entry("no pod", install+images, `:5: images: no Deployment, StatefulSet or DaemonSet in install runs a pod`, "install.yaml", deployment("op", "op:v1", 0)),
	Entry("too many replicas", install+images+"replicas: 5000\n", `:7: replicas: the limit is 20`),
	Entry("excusing everything", install+images+"allowDenied: [{}]\n", `:7: allowDenied\[0\]: this would excuse every refusal`),
	Entry("ignoring everything", install+images+"ignores: [{}]\n", `:7: ignores\[0\]: this would ignore everything`),
	Entry("a bad stub", install+images+"stubs: [{http: {url: db}}]\n", `:7: stubs\[0\]: http.url "db"`),
	Entry("a quorum with no selector", install+images+"quorums: [{namespace: a, name: b, members: 3}]\n", `:7: quorums\[0\].selector: is required`),
	Entry("a quorum that breaks a scenario's rules", install+images+"quorums: [{namespace: a, name: B, members: 3, maxUnavailable: 4, selector: {matchLabels: {a: b}}}]\n",
		`(?s):7: quorums\[0\].name: "B" is not valid.*:7: quorums\[0\].maxUnavailable: is more than the 3 members`),
	Entry("a file that is not there", install+"images: [{image: 'op:*', go: ./cmd, files: {/a: b}}]\n", `:5: images\[0\].files: there is no file or folder`),
)

var _ = DescribeTable("Kustomize fetches nothing",
	func(kustomization string) {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		Expect(load("install: [config]\n"+images,
			"config/kustomization.yaml", "resources: [../base]\n", "base/kustomization.yaml", strings.ReplaceAll(kustomization, "URL", server.URL),
			"base/patcher.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '"+server.URL+"'}\n",
		)).Error().To(MatchError(MatchRegexp(`refers to .*%s.*, and nothing is fetched`, server.URL)))
		Expect(requests.Load()).To(BeZero())
	},
	Entry("for a resource", "resources: [URL/a.yaml]\n"),
	Entry("for a patch", "patches: [{path: URL/a.yaml}]\n"),
	Entry("for a generator", "configMapGenerator: [{name: a, files: [key=URL/a]}]\n"),
	Entry("for a transformer's settings", "transformers: [patcher.yaml]\n"),
)

var _ = Describe("A description", func() {
	It("makes the same plug-in after a trip through JSON", func() {
		d, err := load(install + images + "namespace: ops\nreplicas: 2\nextends: base\nallowDenied: [{resource: pods/exec}]\nignores: [{kind: Secret}]\n")
		Expect(err).NotTo(HaveOccurred())
		data, err := json.Marshal(d)
		Expect(err).NotTo(HaveOccurred())
		var received description.Description
		Expect(json.Unmarshal(data, &received)).To(Succeed())
		Expect(&received).To(Equal(d))

		ops, err := received.Operators([]plugin.Operator{{Name: "base", Inline: true, Invariants: []plugin.Invariant{{Name: "Own"}}}})
		Expect(err).NotTo(HaveOccurred())
		op := ops[0]
		Expect(op).To(And(HaveField("Name", "op"), HaveField("Inline", false), HaveField("Invariants", HaveLen(1)), HaveField("SweepIgnores", HaveLen(1))))
		Expect(op.Packaged.Parts).To(HaveExactElements(HaveField("Key", And(HaveField("Namespace", "ops"), HaveField("Name", "op")))))
		Expect(op.Packaged.Excused).To(Equal([]kube.Access{{Resource: "pods", Subresource: "exec"}}))
		replicas := func(n int) OmegaMatcher {
			return HaveField("Object", HaveKeyWithValue("spec", HaveKeyWithValue("replicas", int64(n))))
		}
		Expect(op.Packaged.Install).To(HaveExactElements(replicas(2), replicas(0), replicas(1)))
		Expect(d.Operators([]plugin.Operator{{Name: "bass"}})).Error().To(MatchError(MatchRegexp(`:9: extends: .*"base"; did you mean "bass"`)))
	})

	It("finds a kustomization in a required module", func() {
		d, err := load("install: [example.com/other/config]\n"+images,
			"go.mod", "module example.com/op\n\ngo 1.26\n\nrequire example.com/other v1.0.0\n\nreplace example.com/other => ./other\n",
			"other/go.mod", "module example.com/other\n", "other/config/op.yaml", deployment("op", "op:v1", 1),
			"other/config/kustomization.yaml", "namePrefix: my-\nresources: [op.yaml]\n")
		Expect(err).NotTo(HaveOccurred())
		Expect(d.Manifests).To(HaveExactElements(HaveField("GetName()", "my-op")))
	})
})
