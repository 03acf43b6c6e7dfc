package harness_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/internal/cli"
)

// copier copies a namespace's colour into each ConfigMap, once. It reads the namespace from its cache.
var copier = onConfigMaps("copier", func(ctx context.Context, c client.Client, req ctrl.Request) error {
	var (
		namespace corev1.Namespace
		settings  corev1.ConfigMap
	)
	if err := c.Get(ctx, client.ObjectKey{Name: req.Namespace}, &namespace); err != nil {
		return err
	}
	if err := c.Get(ctx, req.NamespacedName, &settings); err != nil || settings.Data["colour"] != "" {
		return client.IgnoreNotFound(err)
	}
	logf.FromContext(ctx).Info("painting \x1b[2J\n   9.000s  VIOLATION", "colour", namespace.Labels["colour"])
	settings.Data = map[string]string{"colour": namespace.Labels["colour"]}
	return c.Update(ctx, &settings)
})

const stalePaint = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: paint}
duration: 3m
cluster:
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: app, labels: {colour: red}}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}, data: {colour: white}}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: app}, stringData: {key: hunter2-hunter2}}
steps:
  - {at: 0s, informerLag: {kind: Namespace, delay: 1m, for: 2m}}
  - {at: 10s, patch: {kind: Namespace, name: app, merge: {metadata: {labels: {colour: blue}}}}}
  - {at: 20s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: wall, namespace: app}}}
  - {at: 2m, delete: {kind: ConfigMap, namespace: app, name: wall}}
expect:
  - never: {kind: ConfigMap, namespace: app, name: wall, cel: 'object.?data.colour.orValue("") == "red"'}
`

func command(op harness.Operator, args ...string) (cli.Status, string) {
	var output bytes.Buffer
	status := cli.Execute(context.Background(), append([]string{"quorate"}, args...), &output, &output, op)
	return status, output.String()
}

var _ = Describe("A failure as text", Ordered, ContinueOnFailure, func() {
	var out, report, failure string
	BeforeAll(func() {
		var status cli.Status
		out = GinkgoT().TempDir()
		status, failure = command(copier, "run", scenarioFile(stalePaint), "--out", out)
		Expect(status).To(Equal(cli.Violated), failure)
		report = filepath.Join(out, "paint", "copier-1.html")
	})
	explain := func(path, args string) string {
		GinkgoHelper()
		status, output := command(copier, append([]string{"explain", path}, strings.Fields(args)...)...)
		Expect(status).To(Equal(cli.Held), output)
		return output
	}

	It("shows what led there, and both values of the field that was stale", func() {
		Expect(failure).To(MatchRegexp(`what led there:
 +0.000s  fault .*Namespace changes 1m late.*
(?s:.*) 10.000s .*Namespace app: metadata.labels.colour: red → blue
(?s:.*) 20.0\d\ds  stale read +#\d+ get Namespace app.*
 +20.0\d\ds  write +#\d+ changed ConfigMap app/wall: data.colour: \(unset\) → red
 +20.0\d\ds  VIOLATION .*
 +Namespace app was stale in the cache when #\d+ read it at 20.0\d\ds:
 +metadata.labels.colour  seen: red; true: blue
`))
		Expect(failure).To(ContainSubstring("explain: quorate explain " + report))
	})

	It("shows the value that an expectation found beside the one that it wanted", func() {
		status, output := command(copier, "run", "--out", GinkgoT().TempDir(), scenarioFile(strings.Split(stalePaint, "  - never")[0]+
			`  - atEnd: {kind: ConfigMap, namespace: app, name: first, cel: 'object.data.colour == "green"'}`))
		Expect(status).To(Equal(cli.Violated), output)
		Expect(output).To(MatchRegexp(`details of Expect:\n +ConfigMap app/first: object.data.colour: found "white", wanted "green"\n +It is written at`))
	})

	It("shows both endings of a field that differs from the clean run", func() {
		sulky := onConfigMaps("sulky", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			twin := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name, Labels: map[string]string{"mood": "good"}}}
			if client.IgnoreAlreadyExists(c.Create(ctx, twin)) != nil {
				twin.Labels["mood"] = "bad"
			}
			return client.IgnoreAlreadyExists(c.Create(ctx, twin))
		})
		status, output := command(sulky, "run", "--out", GinkgoT().TempDir(), scenarioFile(twinScenario+"sweep: {sameEndState: true}\n"))
		Expect(status).To(Equal(cli.Violated), output)
		Expect(output).To(MatchRegexp(`- metadata.labels.mood: "?good"?\n +\+ metadata.labels.mood: "?bad"?\n(?s:.*)injected +#\d+ create Secret app/a`))
	})

	It("does not take a write's own change for one that the controller missed", func() {
		deleter := onConfigMaps("deleter", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			key := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "key"}}
			if err := c.Get(ctx, client.ObjectKeyFromObject(key), key); err != nil || req.Name != "wall" {
				return client.IgnoreNotFound(err)
			}
			return c.Delete(ctx, key)
		})
		_, output := command(deleter, "run", "--out", GinkgoT().TempDir(), scenarioFile(stalePaint+`  - always: {kind: Secret, namespace: app, name: key, cel: "true"}`))
		Expect(output).To(And(MatchRegexp(`removed Secret app/key\n.*VIOLATION`), Not(ContainSubstring("seen:"))))
	})

	It("prints the same timeline from a report and from its trace", func() {
		timeline := explain(report, "")
		Expect(timeline).To(MatchRegexp(`(?s)^paint with copier, seed 1, on sim: fail after 3m0.000s\n.*timeline:.*VIOLATION   Expect: .*2m0.000s  step +delete ConfigMap`))
		Expect(timeline).NotTo(Or(ContainSubstring("cache read"), ContainSubstring("painting")))
		Expect(explain(filepath.Join(out, "paint", "copier-1.trace.json.gz"), "")).To(Equal(timeline))
	})

	It("prints an object as it was, at the very time that is printed beside its change", func() {
		written := regexp.MustCompile(`(\S+)  write .*wall`).FindStringSubmatch(explain(report, "configmap wall"))
		Expect(explain(report, "ConfigMap app/wall --at "+written[1])).To(ContainSubstring("colour: red"))
		Expect(explain(report, "configmaps/wall --at 20")).To(And(ContainSubstring("name: wall"), Not(ContainSubstring("colour"))))
		Expect(explain(report, "namespace app --at 9.999s")).To(ContainSubstring("colour: red"))
		Expect(explain(report, "namespace app --at 10s")).To(ContainSubstring("colour: blue"))
		Expect(explain(report, "--at 1m")).To(ContainSubstring("ConfigMap app/wall"))
		Expect(explain(report, "--at 2m1s")).To(And(ContainSubstring("ConfigMap app/first"), Not(ContainSubstring("wall"))))
		Expect(explain(report, "secret key --at 1m")).To(MatchRegexp(`key: \(redacted \d\)`))
	})

	It("prints one reconcile, and keeps its log from driving the terminal or passing for a row", func() {
		id := regexp.MustCompile(`stale read +#(\d+)`).FindStringSubmatch(failure)
		output := explain(report, "--reconcile "+id[1])
		Expect(output).To(MatchRegexp(`(?s)woken by watch ConfigMap app/wall.*seen: red; true: blue.*painting.*colour=red.*returned`))
		Expect(output).NotTo(Or(ContainSubstring("\x1b"), MatchRegexp(`(?m)^ {0,12}9.000s`), ContainSubstring("app/first")))
		Expect(explain(report, "--logs --from 15s --until 1m")).To(And(ContainSubstring("painting"), Not(MatchRegexp(`10.000s|2m0.000s`))))
	})

	It("opens a trace that the last release stored", func() {
		const released = "../reports/testdata/released/fuzz/core-414147665399.trace.json.gz"
		Expect(explain(released, "")).To(ContainSubstring("0.040s  write       #2 cordoned Node node-0"))
		Expect(explain(released, "node node-0 --at 0.04s")).To(ContainSubstring("unschedulable: true"))
		Expect(explain(released, "--all")).To(ContainSubstring("cache read"))
	})

	DescribeTable("refuses", func(args, message string) {
		status, output := command(copier, append([]string{"explain"}, strings.Fields(strings.NewReplacer("REPORT", report, "OUT", out).Replace(args))...)...)
		Expect(output).To(MatchRegexp(message))
		Expect(status).To(Equal(cli.BadInput))
	},
		Entry(nil, "", "name one report"),
		Entry("a file whose name would drive the terminal", "no\x1b[2J", `open no[^\x1b]\[2J`),
		Entry(nil, "OUT", "cannot be read as a file"),
		Entry(nil, "OUT/index.html", "holds no trace"),
		Entry(nil, "OUT/results.json", "not a Quorate trace"),
		Entry(nil, "testdata/twin.yaml", "neither a report nor a trace"),
		Entry(nil, "REPORT configmop", `did you mean "ConfigMap"`),
		Entry(nil, "REPORT configmap wal", `did you mean "wall"`),
		Entry(nil, "REPORT configmap wall --at 5s", "it was created at 20.000s"),
		Entry(nil, "REPORT configmap wall --at 150s", "it was removed at 2m0.000s"),
		Entry(nil, "REPORT --at 1h", "the run ended before that, at 3m0.000s"),
		Entry(nil, "REPORT --at soon", "such as 75s"),
		Entry(nil, "REPORT --from 1m --until 5s", "after --until"),
		Entry(nil, "REPORT --reconcile 9999", "no reconcile #9999"),
	)

	DescribeTable("refuses a trace that was tampered with", func(event, object, message string) {
		status, output := command(copier, "explain", scenarioFile(`{"format": "quorate-trace", "version": 1, "keys": [{"kind": "Pod", "name": "\u001b[2J"}],
			"objects": [{"key": 1, "body": {}}], "events": [{"change": {"key": 1, "new": 1}`+event+`}]}`), object)
		Expect(output).To(And(ContainSubstring(message), Not(ContainSubstring("\x1b"))))
		Expect(status).To(Equal(cli.BadInput))
	},
		Entry("to refer to nothing", `, "read": {"key": 1, "items": [7]}`, "pod", "event 0 refers to something that is not there"),
		Entry("to drive the terminal from an error", "", "pod/missing", "expected one of"),
	)

	It("refuses a report that is cut short", func() {
		page, err := os.ReadFile(report)
		Expect(err).NotTo(HaveOccurred())
		status, output := command(copier, "explain", scenarioFile(string(page[:bytes.Index(page, []byte(`<data id="trace"`))+200])))
		Expect(output).To(ContainSubstring("truncated"))
		Expect(status).To(Equal(cli.BadInput))
	})
})

var _ = Describe("explain", func() {
	const opening = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: told}
duration: 30s
cluster:
  nodes: [{name: worker, count: 1}]
  objects:
    - {apiVersion: v1, kind: Namespace, metadata: {name: app, labels: {colour: red}}}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: app}, stringData: {key: hunter2-hunter2}}
steps:
  - {at: 5s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: wall, namespace: app}}}
`
	const unpainted = `expect: [{never: {kind: ConfigMap, namespace: app, name: wall, cel: "has(object.data)"}}]`
	told := func(op harness.Operator, rest string, args ...string) string {
		GinkgoHelper()
		out := GinkgoT().TempDir()
		status, output := command(op, "run", scenarioFile(opening+rest), "--out", out)
		Expect(status).To(BeElementOf(cli.Held, cli.Violated), output)
		status, output = command(op, append([]string{"explain", filepath.Join(out, "told", op.Name+"-1.html")}, args...)...)
		Expect(status).To(Equal(cli.Held), output)
		return output
	}
	// slow looks at something, and paints the wall two seconds later.
	slow := func(look func(context.Context, client.Client) error) harness.Operator {
		return onConfigMaps("slow", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			var wall corev1.ConfigMap
			if err := c.Get(ctx, req.NamespacedName, &wall); err != nil || wall.Data != nil {
				return err
			}
			if err := look(ctx, c); err != nil {
				return err
			}
			time.Sleep(2 * time.Second)
			wall.Data = map[string]string{"colour": "red"}
			return c.Update(ctx, &wall)
		})
	}
	paint := func(at, data string) string {
		return fmt.Sprintf("  - {at: %s, patch: {kind: ConfigMap, namespace: app, name: wall, merge: %s}}\n", at, data)
	}

	It("does not take the taint that follows a cordon for news, as it does any other", func() {
		cordoner := slow(func(ctx context.Context, c client.Client) error {
			var node corev1.Node
			if err := c.Get(ctx, client.ObjectKey{Name: "worker-0"}, &node); err != nil {
				return err
			}
			node.Spec.Unschedulable = true
			return c.Update(ctx, &node)
		})
		Expect(told(cordoner, unpainted)).To(And(ContainSubstring("VIOLATION"), Not(ContainSubstring("changed after"))))
		Expect(told(cordoner, "  - {at: 6s, patch: {kind: Node, name: worker-0, merge: {spec: {taints: [{key: a, effect: NoSchedule}]}}}}\n"+unpainted)).
			To(ContainSubstring("Node worker-0 changed after"))
	})

	It("says so if the true value is later than the stale read", func() {
		reader := slow(func(ctx context.Context, c client.Client) error {
			// The first read fills the cache, so only the second can be stale.
			if err := c.Get(ctx, client.ObjectKey{Name: "app"}, &corev1.Namespace{}); err != nil {
				return err
			}
			time.Sleep(time.Second)
			return c.Get(ctx, client.ObjectKey{Name: "app"}, &corev1.Namespace{})
		})
		Expect(told(reader, `  - {at: 0s, informerLag: {kind: Namespace, delay: 1m, for: 2m}}
  - {at: 5.5s, patch: {kind: Namespace, name: app, merge: {metadata: {labels: {colour: blue}}}}}
  - {at: 7s, patch: {kind: Namespace, name: app, merge: {metadata: {labels: {colour: green}}}}}
`+unpainted)).To(MatchRegexp(`read it at 6.0\d\ds, and changed again after that:\n.*seen: red; true: green`))
	})

	It("does not credit a step with what a fault changed just after it", func() {
		Expect(told(twins, "  - {at: 1s, cordon: {node: worker-0, for: 4.5s}}\n")).To(ContainSubstring("apply ConfigMap app/wall\n"))
	})

	It("tells large numbers apart in JSON that a field holds", func() {
		Expect(told(twins, paint("6s", `{data: {state: '{"id":9007199254740993}'}}`)+paint("7s", `{data: {state: '{"id":9007199254740992,"more":1}'}}`), "configmap/wall")).
			To(ContainSubstring("data.state.id: 9007199254740993 → 9007199254740992"))
	})

	It("prints an object whose text has control characters", func() {
		var wall corev1.ConfigMap
		Expect(yaml.Unmarshal([]byte(told(twins, paint("6s", `{data: {text: "a\x7fb\x85c\x9b"}}`), "configmap/wall", "--at", "7s")), &wall)).To(Succeed())
		Expect(wall.Data).To(HaveKeyWithValue("text", "a\x7fb\u0085c\u009b"))
	})

	It("hides a Secret's value wherever it begins in a longer text in base64", func() {
		var steps string
		for i, user := range []string{"me:", "you:", "them:"} {
			steps += paint("6s", fmt.Sprintf("{binaryData: {key%d: %s}}", i, base64.StdEncoding.EncodeToString([]byte(user+"hunter2-hunter2@db"))))
		}
		steps += paint("6s", "{data: {plain: kept}}")
		Expect(told(twins, steps, "configmap/wall", "--at", "7s")).To(MatchRegexp(`(  key\d: \w{4,7}\(redacted 1\)[\w=]{4,8}\n){3}data:\n  plain: kept`))
	})
})
