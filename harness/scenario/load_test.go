package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/scenario"
)

var _ = Describe("Loading", func() {
	It("reads every field", func() {
		s := parse(everything())
		Expect(s.Description).To(Equal("Größe, 日本語 and 🚀 survive.\n"))
		Expect(s.FirstSeed()).To(BeEquivalentTo(7))
		Expect(s.RunFor()).To(Equal(90 * time.Minute))
		Expect(s.Timing.WithDefaults().PodStop).To(Equal(scenario.Instant))
		Expect(s.Cluster.Nodes[1].Labels).To(Equal(map[string]string{"role": "etcd", "version": "1.10"}))
		Expect(s.Cluster.NodeNames(s.Cluster.Quorums[0].StatefulSetOn)).To(Equal([]string{"worker-0", "worker-1", "worker-2"}))
		Expect(s.Cluster.Quorums[0].MaxUnavailable).To(HaveValue(BeZero()))
		Expect(s.Steps[1].Patch.Merge).To(Equal(map[string]any{"data": map[string]any{"answer": nil}}))
		Expect(s.Steps[2].Pos.String()).To(Equal("s.yaml:39"))
		Expect(*s.Steps[10].APIFault).To(Equal(scenario.APIFault{
			Verb: "patch", Kind: "Deployment.apps", Subresource: "status", Error: scenario.LostReply, Delay: time.Second, Skip: 2, Count: 1, For: time.Minute,
		}))
	})

	DescribeTable("takes each spelling of a selector", func(spelling string) {
		selector, err := metav1.LabelSelectorAsSelector(parse(head + "steps: [{at: 1s, delete: {kind: Pod, selector: " + spelling + "}}]").Steps[0].Delete.Selector)
		Expect(err).NotTo(HaveOccurred())
		Expect(selector.Matches(labels.Set{"app": "zk"})).To(BeTrue())
		Expect(selector.Matches(labels.Set{"app": "web"})).To(BeFalse())
	},
		Entry(nil, "{matchLabels: {app: zk}}"), Entry(nil, "{app: zk}"), Entry(nil, "app=zk"), Entry(nil, `"app,app!=web"`))

	It("finds files beside the scenario, and passes over them in a folder", func() {
		dir := filepath.Join(GinkgoT().TempDir(), "my scénarios")
		Expect(os.CopyFS(dir, fstest.MapFS{
			"a b.YML":             {Data: []byte(head + `  files: ['the objects\cm.json']`)},
			"the objects/cm.json": {Data: []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}`)},
			".hidden/bad.yaml":    {Data: []byte("{")},
		})).To(Succeed())
		scenarios, err := scenario.Load(dir, filepath.Join(dir, "a b.YML"))
		Expect(err).NotTo(HaveOccurred())
		Expect(scenarios).To(HaveLen(1))
		Expect(scenarios[0].Cluster.Objects).To(HaveLen(1))
		Expect(scenarios[0].Locate("cluster.objects[0].kind").File).To(Equal(filepath.Join(dir, "the objects", "cm.json")))
	})

	DescribeTable("refuses a folder", func(files fstest.MapFS, want string) {
		Expect(failure(scenario.LoadFS(files))).To(MatchError(ContainSubstring(want)))
	},
		Entry("without scenarios", fstest.MapFS{"notes.txt": {}}, "found no scenario"),
		Entry("with one name twice", fstest.MapFS{"a.yaml": {Data: []byte(head)}, "b.yaml": {Data: []byte(head)}},
			`b.yaml:3: the name "test" is taken by the scenario at a.yaml:1`),
		Entry("with a slip in a heading", fstest.MapFS{"a.yaml": {Data: []byte(strings.Replace(head, "Scenario", "Senario", 1))}},
			`a.yaml:2: kind must be Scenario, but is "Senario"`))

	DescribeTable("names the line and the cause, once", func(rest, want string) {
		_, err := scenario.Parse("s.yaml", []byte(head+rest))
		Expect(err).To(MatchError(HavePrefix("s.yaml:" + want)))
		Expect(err).To(HaveLen(1))
	},
		Entry(nil, "duration: 30", "6: duration: 30 needs a unit, as in 30s or 30m"),
		Entry(nil, "duration: 2d", "6: duration: expected a duration such as"),
		Entry(nil, "duration: -1s", "6: duration: must be between 0s and 8760h"),
		Entry(nil, "duration: 0s", "6: duration: must be longer than 0s"),
		Entry(nil, "durration: 1m", `6: unknown field "durration"; did you mean "duration"?`),
		Entry(nil, "seed: 1\nseed: 2", `7: duplicate key "seed", first on line 6`),
		Entry(nil, "seed: 1.5", `6: seed: expected a whole number, but found "1.5"`),
		Entry(nil, "timing:\n\tpodRun: 1s", "7: this line is indented with a tab"),
		Entry(nil, "steps:\n  - at: 1s\n    cordon: {node: worker-0}\n\n   after: 1s\n    x: y", "10: invalid YAML"),
		Entry(nil, "seed: 1\ntiming: *nope\nduration: 1s", "7: invalid YAML: this alias has no anchor"),
		Entry(nil, "seed:\u00A01\nduration: 1m", "6: invalid YAML: could not find expected ':'; this line has a no-break"),
		Entry(nil, "steps: {at: 1s}", "6: steps: expected a list, but found a mapping"),
		Entry(nil, "steps:\n- at: 1s\n  rebootNod: {node: worker-0}", `8: unknown field "rebootNod" in steps[0]; did you mean "rebootNode"?`),
		Entry(nil, "steps:\n- at: 1s\n  cordon:\n    node: worker-2", `9: steps[0].cordon.node: unknown node "worker-2"; did you mean "worker-0"?`),
		Entry(nil, "steps:\n- at: 1s\n  cordon: {nod: worker-0}", `8: unknown field "nod"`),
		Entry(nil, "steps:\n- at: 1s\n  cordon: {node: worker-0, for: }", `8: steps[0].cordon.for: expected a duration`),
		Entry(nil, "steps:\n- watchBreak: {}", "7: steps[0]: the trigger is missing"),
		Entry(nil, "steps:\n- at: 0s\n  afterWrite: 1\n  watchBreak: {}", "8: steps[0].afterWrite: there can be only one trigger"),
		Entry(nil, "steps:\n- at: 1s", "7: steps[0]: the action is missing"),
		Entry(nil, "steps:\n- at: 1s\n  watchBreak: {}\n  crashController:", "9: steps[0].crashController: there can be only one action"),
		Entry(nil, "steps: [{at: 1s, failPods: {mode: exit}}]", `6: steps[0].failPods.mode: unknown value "exit"; did you mean "Exit"?`),
		Entry(nil, "steps: [{at: 1s, failPods: {mode: Exit, exitCode: 256}}]", "6: steps[0].failPods.exitCode: must be between 1 and 255"),
		Entry(nil, "steps: [{at: 1s, failPods: {mode: NotReady, exitCode: 2}}]", "6: steps[0].failPods.exitCode: is not used in the mode NotReady"),
		Entry(nil, "steps: [{at: 1s, failPods: {mode: LateStatus}}]", "6: steps[0].failPods.delay: is required for the mode LateStatus"),
		Entry(nil, "steps: [{at: 1s, failPods: {mode: Exit, delay: 1s}}]", "6: steps[0].failPods.delay: is not used in the mode Exit"),
		Entry(nil, "steps: [{at: 1s, badReboot: {mode: Slow}}]", "6: steps[0].badReboot.delay: is required for the mode Slow"),
		Entry(nil, "steps: [{at: 1s, badReboot: {mode: Ignored, delay: 1s}}]", "6: steps[0].badReboot.delay: is not used in the mode Ignored"),
		Entry(nil, "steps: [{at: 1s, badReboot: {mode: slow}}]", "6: steps[0].badReboot.mode: unknown value"),
		Entry(nil, "steps: [{at: 1s, autoscaler: {replaceAfter: 1m}}]", "6: steps[0].autoscaler: it would remove nothing"),
		Entry(nil, "steps: [{at: 1s, rebootNode: {node: worker-0, graceful: true}}]", "6: steps[0].rebootNode.graceful: needs timing.shutdownGracePeriod"),
		Entry(nil, "steps: [{at: 1s, clockSkew: {node: worker-0}}]", "6: steps[0].clockSkew: the direction is missing"),
		Entry(nil, "steps: [{at: 1s, clockSkew: {node: worker-0, ahead: 1s, behind: 1s}}]", "6: steps[0].clockSkew.behind: there can be only one direction"),
		Entry(nil, "steps: [{at: 1s, drain: {node: worker-0-r1}}]", "6: steps[0].drain.node: unknown node"),
		Entry(nil, "steps: [{at: 1s, delete: {kind: Pod, name: p, propagationPolicy: orphan}}]", "6: steps[0].delete.propagationPolicy: unknown value"),
		Entry(nil, "steps: [{at: 1s, apiFault: {verb: get}}]", "6: steps[0].apiFault: give an error, a delay or both"),
		Entry(nil, "steps: [{at: 1s, delete: {kind: Pod}}]", "6: steps[0].delete: the target is missing"),
		Entry(nil, "steps: [{at: 1s, delete: {kind: Pod, selector: }}]", "6: steps[0].delete.selector: the selector is blank"),
		Entry(nil, "steps: [{at: 1s, apply: {kind: Pod}}]", "6: the manifest needs an apiVersion"),
		Entry(nil, "expect:\n- always:\n    kind: Pod\n    cel: size(objects) >", "9: expect[0].always.cel: Syntax error"),
		Entry(nil, "expect: [{never: {kind: Pod, cel: object.x}}]", "6: expect[0].never.cel: a check without a name sees the list"),
		Entry(nil, "expect: [{never: {kind: Pod, cel: size(objects)}}]", "6: expect[0].never.cel: the expression must be true or false"),
		Entry(nil, "expect:\n- never:\n    kind: Pod\n    cel: !objects.exists(p,false) true", `9: this value is read as a YAML tag`),
		Entry(nil, "expect: [{never: {kind: Pod, cel: 'true'}, within: 1s}]", "6: expect[0].within: only eventually"),
		Entry(nil, "  files: [nope.yaml]", "6: cluster.files: cannot read nope.yaml"),
		Entry(nil, "  quorums: [{name: q, namespace: d, members: 3, staticOn: {role: x}}]", "6: cluster.quorums[0].staticOn: no node has these labels"),
		Entry(nil, "steps: ["+strings.Repeat("{},", 10_001)+"]", "6: steps: there are 10001, and the limit is 10000"),
	)

	It("reports all problems at once", func() {
		_, err := scenario.Parse("s.yaml", []byte(strings.Replace(head, "test", "../up", 1)+"seed: x\ntimng: {}\nexpect: [{always: {kind: Pod, cel: '('}}]\n---\n\ta: b"))
		Expect(err).To(HaveExactElements(HaveField("Pos.Line", 3), HaveField("Pos.Line", 6), HaveField("Pos.Line", 7), HaveField("Pos.Line", 8), HaveField("Pos.Line", 10)))
	})

	It("refuses too many nodes without making them", func() {
		Expect(failure(scenario.Parse("s.yaml", []byte(strings.Replace(head, "count: 2", "count: 9223372036854775807", 1))))).
			To(MatchError(ContainSubstring("limit of 20000 nodes")))
	})
})

var _ = Describe("Writing", func() {
	It("is short, and reads back the same", func() {
		s := parse(everything())
		text := marshal(s)
		Expect(text).To(ContainSubstring("  - at: 2s\n    rebootNode: {node: worker-1, announce: 10s, down: 1m30s, graceful: true}\n"))
		Expect(text).To(ContainSubstring("podStop: 0s"))
		again := parse(text)
		Expect(marshal(again)).To(Equal(text))
		Expect(again.Cluster.Objects[0].Object).To(Equal(s.Cluster.Objects[0].Object))
		Expect(again.Steps[7].FailPods).To(Equal(s.Steps[7].FailPods))
	})

	It("clones without sharing", func() {
		s := parse(everything())
		before, clone := marshal(s), s.Clone()
		Expect(marshal(clone)).To(Equal(before))
		clone.Cluster.Nodes[0].Labels["role"], clone.Steps[4].RebootNode.Node = "x", "x"
		clone.Steps[0].Apply.SetName("x")
		Expect(marshal(s)).To(Equal(before))
	})
})
