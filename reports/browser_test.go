package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

const markup = `</script></data><img src="http://127.0.0.1:1/x" onerror="document.title='run'"><b id=x>'&amp;`

var _ = Describe("In a browser", Ordered, ContinueOnFailure, Label("browser"), func() {
	b := inBrowser()

	It("would notice an error and a request", func() {
		dir := GinkgoT().TempDir()
		write(`<img src="missing.png"><script>nothing()</script>`, dir, "bad.html")
		Expect(b.open(filepath.Join(dir, "bad.html"), "")).To(Succeed())
		Expect(b.complaints).To(ContainElement(ContainSubstring("nothing is not defined")))
		Expect(b.requests).To(ContainElement(HaveSuffix("missing.png")))
		b.complaints = nil
	})

	It("shows markup as text in every event, and in the index", func() {
		tr := busyTrace(100, markup)
		path := b.show(tr, "")
		injected := "document.querySelectorAll('img, #x').length"
		for _, part := range []string{"#explanation", "#story", "#belief", "#faults", "#losses", ".command"} {
			Expect(b.text(part)).To(ContainSubstring(markup), part)
		}
		Expect(b.eval("document.querySelector('#source').textContent")).To(Equal(tr.Scenario))
		for n := range 36 {
			Expect(b.eval(fmt.Sprintf(`new Promise(done => { addEventListener('hashchange', done, {once: true}); location.hash = 'e%d'; })
				.then(() => document.querySelectorAll('details').forEach(d => d.open = true))
				.then(() => new Promise(done => setTimeout(done))).then(() => %s)`, n, injected))).To(Equal("0"))
			Expect(b.text("#detail")).To(ContainSubstring(markup))
		}
		Expect(b.complaints).To(BeEmpty())

		Expect(b.open(filepath.Join(path, "../../index.html"), "")).To(Succeed())
		Expect(b.text("#problems")).To(ContainSubstring(markup))
		Expect(b.eval(injected)).To(Equal("0"))
		Expect(b.eval("decodeURI(document.querySelector('a.button').pathname)")).To(Equal(path))
	})

	It("reads the table of phrases as Go does, and leaves alone what looks like a placeholder in users' text", func() {
		const text = "{process} [a|b] $& {@request}"
		type said struct {
			Phrase, Tag, Text string
			Facts             words.Facts
		}
		for _, tr := range []*trace.Trace{busyTrace(100, text), failoverTrace(text), outageTrace(text)} {
			b.show(tr, "")
			all := decode[[]said](b, `unpacked.then(t => new Run(t)).then(run => run.events.map(e => {
				const facts = {...e, changes: null, by: null, words: null, decision: null, write: null, ...FACTS[e.type]?.(run, e)};
				return {phrase: e.type, facts, ...say(e.type, facts)};
			}))`)
			Expect(all).To(ContainElement(HaveField("Text", ContainSubstring(text))))
			for _, s := range all {
				tag, inGo := words.Say(s.Phrase, s.Facts)
				Expect([]string{tag, inGo}).To(Equal([]string{s.Tag, s.Text}))
			}
		}
	})

	It("rounds durations as Go does", func() {
		b.show(busyTrace(100, "plain"), "")
		for _, seconds := range []float64{0, 1e-6, 0.00025, 0.001005, 0.009999, 0.0405, 0.9996, 1.005, 5.02, 59.996, 60.5, 134, 3599.5, 3605, 3900, 4e9} {
			Expect(b.eval(fmt.Sprintf("span(%g)", seconds))).To(Equal(words.Span(seconds)))
		}
	})

	It("tells a lost reply from a failure, and a sweep's two endings apart", func() {
		tr := busyTrace(100, "plain")
		tr.Result.Violations[0].Invariant = "SameEndState"
		b.show(tr, "r2")
		Expect(b.text("#detail")).To(And(ContainSubstring("lost reply"), ContainSubstring("The server carried this call out"), Not(ContainSubstring("refused"))))
		Expect(b.text("#detail .diff")).To(MatchRegexp(`spec.unschedulable \+.true`))
		Expect(b.text("#belief")).To(ContainSubstring("differs from the clean run"))
		Expect(b.text("#belief .removed")).To(Equal("- plain"))
		b.show(tr, "r3")
		Expect(b.text("#detail")).To(And(ContainSubstring("refused"), Not(ContainSubstring("lost reply"))))
	})

	It("shows a binary's replicas, and its log beside its calls", func() {
		tr := failoverTrace(markup)
		b.show(tr, "r1")
		Expect(b.text("#detail")).To(And(ContainSubstring("Burst #1"), ContainSubstring("logged "+markup), ContainSubstring("delete Pod db-0")))
		Expect(b.text("#events")).To(ContainSubstring("RBAC did not let " + markup + " list pods"))
		Expect(b.eval("unpacked.then(t => replicaRows(new Run(t), new Map()).map(row => row.bands[0].map(bar => bar.text)).join(' | '))")).
			To(Equal("standby,leading,paused,no longer leading,down | standby,leading"))
		Expect(b.text("#leaders")).To(MatchRegexp(`a took Lease lock at 1s. Then, at 20s, b took Lease lock.*\nb took Lease lock at 20s, and no other`))
		Expect(b.text("#story")).To(MatchRegexp(`(?s)a took.*b took.*RBAC did not let`))
	})

	It("shows what clients saw, with an outage from its beginning", func() {
		b.show(outageTrace(markup), "e4")
		Expect(b.text("#detail")).To(ContainSubstring("could not write “" + markup + "” to k, and it may yet take effect: " + markup))
		Expect(b.text("#story")).To(And(ContainSubstring("db-0 ended"), ContainSubstring("have had an outage of 20s")))
		Expect(b.eval("unpacked.then(t => clientRows(new Run(t)).map(row => row.bands?.[0].map(bar => `${bar.from}-${bar.to} ${bar.text}`) ?? row.marks.map(m => m.tone)).join(' | '))")).
			To(Equal("0-10 served,10-30 an outage of 20s,30-60 served | good,bad,good |  | 0-10 a,30-60 b"))
	})

	It("steps, filters, zooms and jumps", func() {
		b.show(busyTrace(400, "plain"), "e0")
		Expect(b.press("jjk")).To(Succeed())
		Expect(b.eval("location.hash")).To(Equal("#e1"))
		Expect(b.press("s")).To(Succeed())
		Expect(b.text("#events [aria-current]")).To(ContainSubstring("stale read"))
		Expect(b.press("v")).To(Succeed())
		Expect(b.eval("location.hash")).To(Equal("#v0"))

		Expect(b.click("#zoom-all")).To(Succeed())
		Expect(b.text("#range")).To(HavePrefix("The whole run"))
		top := b.box("canvas").Top
		Expect(b.drag(500, 700, top+70)).To(Succeed())
		Expect(b.text("#range")).To(MatchRegexp(`^[23]\.\d+s to [56]\.\d+s`))
		By("clicking the fault's bar, in the second row")
		Expect(b.drag(600, 600, top+68)).To(Succeed())
		Expect(b.eval("location.hash")).To(HavePrefix("#e0&t="))

		Expect(b.press("v/plain-17")).To(Succeed())
		Expect(b.text("#events")).To(And(ContainSubstring("Node plain-17"), Not(ContainSubstring("Node plain-16"))))
	})

	It("credits a reconcile that died with nothing that the next process logs or reports", func() {
		b.show(restartTrace(), "r1")
		Expect(b.text("#detail")).To(And(ContainSubstring("last words"), ContainSubstring("the controller died"), Not(ContainSubstring("Starting"))))
	})

	DescribeTable("calls a race only what someone else did in between", func(edit func(*trace.Trace), verdict string) {
		tr := twoWritesTrace()
		edit(tr)
		b.show(tr, "")
		Expect(b.text("#belief .verdict")).To(Equal(verdict))
	},
		Entry("its own deletion", func(*trace.Trace) {}, "All that it read was up to date."),
		Entry("its own deletion, with the reply lost", func(tr *trace.Trace) { tr.Events[3].Call.Error = "timeout" },
			"It had not been told that its own write to 1 object went through."),
		Entry("another's deletion", func(tr *trace.Trace) {
			tr.Events[2].Reconcile, tr.Events[2].Change.Actor, tr.Events[2].Change.Call = 0, "kubelet", 0
		}, "1 object changed after it looked."),
	)

	It("shows a run in which nothing happened", func() {
		result := passing("empty", 1)
		result.Verdict, result.Reason = trace.Inconclusive, "The backend would not start."
		b.show(&trace.Trace{Result: result}, "")
		Expect(b.text("header")).To(And(ContainSubstring("No verdict"), ContainSubstring(result.Reason)))
		Expect(b.press("jvs+-0")).To(Succeed())
	})

	It("says so when the page itself was cut short", func() {
		path := b.show(busyTrace(2000, "plain"), "")
		page := read(path)
		write(page[:strings.Index(page, "</data>")-500], path)
		Expect(b.open(path, "")).To(Succeed())
		Expect(b.text("#problem")).To(ContainSubstring("truncated"))
	})

	It("handles 100,000 events in under 20 MB", func() {
		path := b.show(busyTrace(100_000, "worker"), "")
		Expect(len(read(path))).To(BeNumerically("<", 20<<20))
		Expect(b.click("#belief a.stale")).To(Succeed())
		Expect(b.text("#detail .chosen")).To(ContainSubstring("not cordoned"))
		Expect(b.eval("document.querySelectorAll('*').length < 1500")).To(Equal("true"))
	})
})

// BenchmarkOpen times a report of 100,000 events, from navigation to its first drawn frame.
func BenchmarkOpen(bench *testing.B) {
	g := NewWithT(bench)
	path, err := reportOf(bench.TempDir(), busyTrace(100_000, "worker"))
	g.Expect(err).NotTo(HaveOccurred())
	b, err := startBrowser(bench.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	defer b.stop()
	for bench.Loop() {
		g.Expect(b.open(path, "")).To(Succeed())
	}
	g.Expect(b.complaints).To(BeEmpty())
	info, err := os.Stat(path)
	g.Expect(err).NotTo(HaveOccurred())
	bench.ReportMetric(float64(info.Size())/1e6, "MB")
}
