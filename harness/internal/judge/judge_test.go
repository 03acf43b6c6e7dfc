package judge_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("NoPanic", func() {
	const stack = "goroutine 1:\npanic({0x1, 0x2})\n\tpanic.go:1\nruntime.panicmem(...)\n\tpanic.go:2\nexample.test/widgets.(*R).Reconcile(0x0, {0x1})\n\tr.go:3\n"

	It("fails a panic, even in the set-up, once", func() {
		s := newStream(&scenario.Scenario{}, &plugin.Operator{})
		for range 3 {
			s.emit(&kube.ReconcileEnd{ID: s.begin().Reconcile, Panic: "nil map", Stack: stack})
		}
		found := s.end()
		Expect(found).To(violated("NoPanic", "of w by controller widgets panicked: nil map"))
		Expect(found.Violations[0].Cause).To(Equal("panic in widgets.(*R).Reconcile"))
	})

	It("fails a panic that kills the process", func() {
		s := newStream(&scenario.Scenario{}, &plugin.Operator{})
		s.emit(&kube.ControllerState{Panic: "closed channel"})
		Expect(s.end()).To(violated("NoPanic", "closed channel"))
	})
})

var _ = Describe("a plug-in's invariant", func() {
	with := func(name string, f func(plugin.Run, *kube.Change)) *plugin.Operator {
		return &plugin.Operator{Invariants: []plugin.Invariant{{Name: name, Watch: func(run plugin.Run) {
			run.OnChange(kube.NodeKind, func(c *kube.Change) { f(run, c) })
		}}}}
	}
	noNodes := func(run plugin.Run, c *kube.Change) { run.Failf("%s exists.", c.Key) }

	It("is judged from time zero, on its own kind", func() {
		s := newStream(&scenario.Scenario{}, with("NoNodes", noNodes))
		s.put(others, node(0))
		s.zero()
		s.put(others, member(1))
		s.put(others, node(1))
		Expect(s.end()).To(violated("NoNodes", "Node n1"))
	})

	It("has its findings capped", func() {
		s := newStream(&scenario.Scenario{}, with("NoNodes", noNodes))
		s.zero()
		for i := range 100 {
			s.put(others, node(i))
		}
		Expect(s.end()).To(And(HaveField("Violations", HaveLen(5)), HaveField("Notes", ConsistOf(ContainSubstring("95 more")))))
	})

	It("leaves no verdict when it panics", func() {
		s := newStream(&scenario.Scenario{}, with("Broken", func(plugin.Run, *kube.Change) { panic("oops") }))
		s.put(others, node(0))
		Expect(s.end().Inconclusive).To(ContainSubstring("oops"))
	})

	It("needs a name of its own", func() {
		_, err := judge.New(judge.Config{Scenario: &scenario.Scenario{}, Operator: with("NoPanic", noNodes)})
		Expect(err).To(MatchError(ContainSubstring("two invariants are named NoPanic")))
	})
})

var _ = Describe("expectations", func() {
	is := func(expression string) *scenario.Check {
		return &scenario.Check{Kind: "ConfigMap", Namespace: "data", Name: "app", CEL: expression}
	}
	a, b, c := is(`object.data.v == "a"`), is(`object.data.v == "b"`), is(`object.data.v == "c"`)

	// The value is a at first, b for an instant at 10 s, and a again until the end at a minute.
	DescribeTable("over one run",
		func(e scenario.Expectation, met bool, outcome OmegaMatcher) {
			s := newStream(&scenario.Scenario{Expect: []scenario.Expectation{e}}, &plugin.Operator{})
			set := func(v string) { s.put(others, configMap("app", map[string]string{"v": v})) }
			set("c")
			set("a")
			s.zero()
			s.wait(10 * time.Second)
			set("b")
			set("a")
			s.wait(50 * time.Second)
			Expect(s.Met(s.now)).To(Equal(met))
			Expect(s.end()).To(outcome)
		},
		Entry("always, held", scenario.Expectation{Always: is(`object.data.v != "c"`)}, true, passed()),
		Entry("always, broken for an instant", scenario.Expectation{Always: a}, true, violated("Expect", "should always hold")),
		Entry("never, held", scenario.Expectation{Never: c}, true, passed()),
		Entry("never, of an object that never existed", scenario.Expectation{Never: &scenario.Check{Kind: "ConfigMap", Name: "typo", CEL: "true"}}, true,
			HaveField("Notes", ConsistOf(ContainSubstring("its object never existed")))),
		Entry("never, broken", scenario.Expectation{Never: b}, true, violated("Expect", "should never hold")),
		Entry("eventually, just in time", scenario.Expectation{Eventually: b, Within: 10 * time.Second}, true, passed()),
		Entry("eventually, late", scenario.Expectation{Eventually: b, Within: 9 * time.Second}, true, violated("Expect", "within 9s")),
		Entry("eventually, not at all", scenario.Expectation{Eventually: c}, false, violated("Expect", "never held")),
		Entry("eventually, with time left", scenario.Expectation{Eventually: c, Within: time.Hour}, false,
			And(HaveField("Violations", BeEmpty()), HaveField("Inconclusive", ContainSubstring("the run ended")))),
		Entry("atEnd, held", scenario.Expectation{AtEnd: a}, true, passed()),
		Entry("atEnd, broken", scenario.Expectation{AtEnd: b}, false, violated("Expect", "at the end")),
		Entry("a misspelt field that would fail", scenario.Expectation{Always: is(`object.data.typo == "a"`)}, true,
			And(HaveField("Violations", BeEmpty()), HaveField("Inconclusive", ContainSubstring("never be evaluated")))),
		Entry("a misspelt field that would pass", scenario.Expectation{Never: is(`object.data.typo == "a"`)}, true,
			HaveField("Inconclusive", ContainSubstring("never be evaluated"))),
	)

	DescribeTable("say what they found, and keep no error from earlier", func(name, expression string, never bool, want ...string) {
		check := &scenario.Check{Kind: "ConfigMap", Namespace: "data", Name: name, CEL: expression}
		e := scenario.Expectation{AtEnd: check}
		if never {
			e = scenario.Expectation{Never: check}
		}
		s := newStream(&scenario.Scenario{Expect: []scenario.Expectation{e}}, &plugin.Operator{})
		s.put(others, configMap("app", nil))
		s.zero()
		s.put(others, configMap("app", map[string]string{"v": "a", "w": "b"}))
		s.put(others, configMap("other", map[string]string{"v": "c"}))
		v := s.end().Violations[0]
		Expect(v.Details).To(BeEmpty())
		var got []string
		for _, m := range v.Mismatches {
			got = append(got, strings.TrimPrefix(m.String(), "ConfigMap data/"))
		}
		Expect(got).To(Equal(want))
	},
		Entry(nil, "app", `object.data.v == "a" && "x" == object.data.w`, false, `app: object.data.w: found "b", wanted "x"`),
		Entry(nil, "app", `object.data.v in ["x"] || 3 < size(object.data)`, false, `app: object.data.v: found "a", wanted one of ["x"]`, `app: size(object.data): found 2, wanted over 3`),
		Entry(nil, "app", `object.data.v == "x" && object.data.u == "x"`, false, `app: object.data.v: found "a", wanted "x"`, `app: object.data.u: found (unset: there is no u), wanted "x"`),
		Entry(nil, "app", `object.data.v == "a"`, true, `app: object.data.v: found "a", wanted not "a"`),
		Entry(nil, "app", `!object.data.v.startsWith("a")`, false, `app: object.data.v.startsWith("a"): found true, wanted false`),
		Entry(nil, "", `objects.all(o, o.data.?v.orValue("") == "a")`, false, `other: o.data.?v.orValue(""): found "c", wanted "a"`),
		Entry(nil, "", `objects.filter(o, o.data.v == "x").exists(o, true)`, false, `objects.filter(o, o.data.v == "x"): found [], wanted at least one element`),
		Entry(nil, "gone", `true`, false, `gone: object: found (does not exist), wanted one that passes the check`),
	)
})
