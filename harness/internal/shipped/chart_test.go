package shipped_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Places in the rendered objects, as JSON pointers.
const (
	managerPod  = "/Deployment~1quorate-operator/spec/template"
	hookPod     = "/Job~1quorate-uninstall/spec/template"
	podMonitor  = "/PodMonitor~1quorate-operator"
	alertRules  = "/PrometheusRule~1quorate-operator"
	allMonitors = "--set monitoring.podMonitor.enabled=true,monitoring.rules.enabled=true"
)

// edits map a place to the YAML that is there, or to nothing for a place that is gone.
type edits map[string]string

func inBothPods(path, value string) edits {
	return edits{managerPod + path: value, hookPod + path: value}
}

func (e edits) applyTo(before objects) (after objects) {
	GinkgoHelper()
	var patch []map[string]any
	for path, value := range e {
		if value == "" {
			patch = append(patch, map[string]any{"op": "remove", "path": path})
		} else {
			patch = append(patch, map[string]any{"op": "add", "path": path, "value": json.RawMessage(must(yaml.YAMLToJSON([]byte(value))))})
		}
	}
	edited := must(must(jsonpatch.DecodePatch(must(json.Marshal(patch)))).Apply(must(json.Marshal(before))))
	Expect(json.Unmarshal(edited, &after)).To(Succeed())
	return after
}

var _ = Describe("The chart", Label("chart"), Ordered, ContinueOnFailure, func() {
	var (
		shell    terminal
		defaults objects
	)
	render := func(ctx context.Context, chart, values, flags string) (objects, error) {
		return shell.objects(ctx, "---\n"+values, "helm template quorate "+chart+" --kube-version 1.34.0 --namespace quorate-system --values - "+flags)
	}
	// drift compares all but what only Helm needs: the hook, and the annotation that keeps the namespace.
	drift := func(ctx context.Context, chart, flags string, kustomizations ...string) string {
		plain := objects{}
		for _, folder := range kustomizations {
			maps.Copy(plain, must(shell.objects(ctx, "", "kubectl kustomize "+folder)))
		}
		rendered := must(render(ctx, chart, "", "--no-hooks "+flags))
		unstructured.RemoveNestedField(rendered["Namespace/quorate-system"], "metadata", "annotations")
		return cmp.Diff(plain, rendered)
	}

	BeforeAll(func(ctx context.Context) {
		shell = newHelmTerminal(os.DevNull)
		defaults = must(render(ctx, chartSource, "", allMonitors))
	})

	It("equals the kustomization, and with monitoring both kustomizations", func(ctx context.Context) {
		Expect(drift(ctx, chartSource, "", "core/deploy")).To(BeEmpty())
		Expect(drift(ctx, chartSource, allMonitors, "core/deploy", "core/deploy/monitoring")).To(BeEmpty())
		must(shell.run(ctx, "helm lint --strict --kube-version 1.34.0 "+chartSource+" "+allMonitors))
	})

	It("is seen to differ when only the kustomization changes", func(ctx context.Context) {
		changed := filepath.Join(GinkgoT().TempDir(), "deploy")
		must(shell.feed(ctx, "", "cp", "-RL", "core/deploy", changed))
		file := filepath.Join(changed, "manager/deployment.yaml")
		Expect(os.WriteFile(file, []byte(strings.Replace(string(must(os.ReadFile(file))), "/readyz", "/drifted", 1)), 0o600)).To(Succeed())
		Expect(drift(ctx, chartSource, "", changed)).To(ContainSubstring("drifted"))
	})

	It("names quorate-system nowhere when it is in another namespace", func(ctx context.Context) {
		moved := string(must(json.Marshal(must(render(ctx, chartSource, "", allMonitors+" --namespace ops")))))
		home := maps.Clone(defaults)
		var got objects
		Expect(json.Unmarshal([]byte(moved), &got)).To(Succeed())
		// The CRDs' descriptions may speak of the default namespace.
		isCRD := func(key string, _ map[string]any) bool { return strings.HasPrefix(key, "CustomResourceDefinition/") }
		maps.DeleteFunc(got, isCRD)
		maps.DeleteFunc(home, isCRD)
		Expect(json.Marshal(got)).To(MatchJSON(strings.ReplaceAll(string(must(json.Marshal(home))), "quorate-system", "ops")))
	})

	It("keeps its hook off held nodes, and out of the manager's selector", func() {
		Expect(json.Marshal(defaults["Job/quorate-uninstall"])).To(And(
			ContainSubstring(`{"key":"`+nodestate.LabelHeldBy+`","operator":"DoesNotExist"}`),
			ContainSubstring(`"labels":{"app.kubernetes.io/name":"quorate-uninstall"}`)))
	})

	digest := "sha256:" + strings.Repeat("ab", 32)
	const (
		container = "/spec/containers/0"
		ownTaints = "{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}, " +
			"{key: " + v1alpha1.TaintDraining + ", operator: Exists, effect: NoSchedule}"
		required = "requiredDuringSchedulingIgnoredDuringExecution"
		zoneA    = "{nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}"
	)
	effects := map[string]edits{
		"image: {repository: 'example.test:5000/op'}": inBothPods(container+"/image", "example.test:5000/op:dev"),
		"image: {tag: '1.10'}":                        inBothPods(container+"/image", "localhost/quorate/operator:1.10"),
		"image: {tag: v2, digest: '" + digest + "'}":  inBothPods(container+"/image", "localhost/quorate/operator@"+digest),
		"image: {pullPolicy: Always}":                 inBothPods(container+"/imagePullPolicy", "Always"),
		"imagePullSecrets: [{name: registry}]":        inBothPods("/spec/imagePullSecrets", "[{name: registry}]"),
		"replicas: 0":                                 {"/Deployment~1quorate-operator/spec/replicas": "0"},
		"resources: {limits: {memory: 1Gi, cpu: 1}}":  inBothPods(container+"/resources/limits", "{memory: 1Gi, cpu: 1}"),
		"resources: null":                             inBothPods(container+"/resources", ""),
		"priorityClassName: high":                     inBothPods("/spec/priorityClassName", "high"),
		"priorityClassName: ''":                       inBothPods("/spec/priorityClassName", ""),
		"nodeSelector: {pool: system}":                inBothPods("/spec/nodeSelector/pool", "system"),
		"tolerations: [{key: gpu, operator: Exists}]": inBothPods("/spec/tolerations", "["+ownTaints+", {key: gpu, operator: Exists}]"),
		"tolerations: []":                             inBothPods("/spec/tolerations", "["+ownTaints+"]"),
		"affinity: null":                              {managerPod + "/spec/affinity": ""},
		"affinity: {nodeAffinity: {" + required + ": " + zoneA + "}}": {
			managerPod + "/spec/affinity/nodeAffinity":          "{" + required + ": " + zoneA + "}",
			hookPod + "/spec/affinity/nodeAffinity/" + required: zoneA,
		},
		"extraArgs: [--log-format=text, -v, '1']":                   {managerPod + container + "/args": "[--log-format=text, -v, '1']"},
		"podLabels: {team: infra, app.kubernetes.io/name: other}":   inBothPods("/metadata/labels/team", "infra"),
		"podAnnotations: {scrape: 'true'}":                          inBothPods("/metadata/annotations", "{scrape: 'true'}"),
		"podSecurityLabels: false":                                  {"/Namespace~1quorate-system": ""},
		"monitoring: {podMonitor: {labels: {release: prometheus}}}": {podMonitor + "/metadata/labels/release": "prometheus"},
		"monitoring: {podMonitor: {interval: 1m30s}}":               {podMonitor + "/spec/podMetricsEndpoints/0/interval": "1m30s"},
		"monitoring: {rules: {labels: {release: prometheus}}}":      {alertRules + "/metadata/labels/release": "prometheus"},
		"uninstall: {timeoutSeconds: 1000000}": {
			"/Job~1quorate-uninstall/spec/activeDeadlineSeconds": "1000050",
			hookPod + container + "/args":                        "[uninstall, --namespace=quorate-system, --timeout=1000000s]",
		},
	}
	for _, values := range slices.Sorted(maps.Keys(effects)) {
		It("changes only what it should for "+values, func(ctx context.Context) {
			Expect(cmp.Diff(effects[values].applyTo(defaults), must(render(ctx, chartSource, values, allMonitors)))).To(BeEmpty())
		})
	}

	DescribeTable("turns on one part of monitoring alone", func(ctx context.Context, values, absent string) {
		Expect(cmp.Diff(edits{absent: ""}.applyTo(defaults), must(render(ctx, chartSource, values, "")))).To(BeEmpty())
	},
		Entry("the PodMonitor", "monitoring: {podMonitor: {enabled: true}}", alertRules),
		Entry("the rules", "monitoring: {rules: {enabled: true}}", podMonitor),
	)

	It("has no value that is not tried above", func() {
		var values map[string]any
		Expect(yaml.Unmarshal(must(os.ReadFile(filepath.Join(checkout, chartSource, "values.yaml"))), &values)).To(Succeed())
		for name := range values {
			Expect(effects).To(HaveKey(HavePrefix(name + ":")))
		}
	})

	DescribeTable("refuses", func(ctx context.Context, values, named string) {
		_, err := render(ctx, chartSource, values, "")
		Expect(err).To(MatchError(And(ContainSubstring("specifications of the schema"), ContainSubstring(named))))
	},
		EntryDescription("%[1]s, and names %[2]s"),
		Entry(nil, "replicaCount: 3", "replicaCount"),
		Entry(nil, "replicas: two", "replicas"),
		Entry(nil, "image: {tags: v1}", "tags"),
		Entry(nil, "image: {tag: 1.10}", "tag"),
		Entry(nil, "image: {repository: 'example.test/op:v1'}", "repository"),
		Entry(nil, "imagePullSecrets: [registry]", "imagePullSecrets"),
		Entry(nil, "resources: {limit: {memory: 1Gi}}", "limit"),
		Entry(nil, "resources: {limits: {mem: 1Gi}}", "mem"),
		Entry(nil, "tolerations: [{key: gpu, efect: NoSchedule}]", "efect"),
		Entry(nil, "monitoring: {podMonitor: {enable: true}}", "enable"),
		Entry(nil, "uninstall: {timeoutSeconds: 0}", "timeoutSeconds"),
	)

	DescribeTable("is packaged whole, with its version and image", func(ctx context.Context, version, file string) {
		const image = "example.test:5000/operator:v7"
		packaged := shell.packageChart(ctx, "VERSION="+version, "IMG="+image)
		Expect(filepath.Base(packaged)).To(Equal(file))
		Expect(cmp.Diff(inBothPods(container+"/image", image).applyTo(defaults), must(render(ctx, packaged, "", allMonitors)))).To(BeEmpty())
	},
		Entry("from a tag", "v1.2.3", "quorate-1.2.3.tgz"),
		Entry("from a commit", "0123456", "quorate-0.0.0-build-0123456.tgz"),
	)
})
