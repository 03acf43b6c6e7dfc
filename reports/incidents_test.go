package reports_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

var library = flag.String("library", "", "the output of `make scenario`, whose first screens are then checked too")

// cutOff lists the elements that are wider than the screen, or than the room that they have.
// The list of events is left out, since the pane beside it has each line in full.
const cutOff = `[...document.querySelectorAll('html, body *:not(#events *, input, progress, .bar)')]
	.filter(e => e.checkVisibility() && (e.getBoundingClientRect().right > innerWidth + 1 || e.clientWidth && e.scrollWidth > e.clientWidth + 1))
	.map(e => e.tagName + '.' + e.className + ': ' + e.textContent.slice(0, 40))`

// These come from the real command, operator and library.
var _ = Describe("The pages of real runs", Ordered, ContinueOnFailure, Label("browser"), func() {
	b := inBrowser()
	var dir, sweepOutput string
	at := func(path string) string { return filepath.Join(dir, path) }
	open := func(report, fragment string) {
		GinkgoHelper()
		Expect(b.open(at("run/"+report+"-1.html"), fragment)).To(Succeed())
	}
	BeforeAll(func() {
		dir = GinkgoT().TempDir()
		Expect(quorate("run", "stale-cache-precondition", "restart-during-reboot", "pdb-stall", "deferred-config", "cordoned-peer", "crash-during-reboot",
			"edit-during-install", "config-interrupts", "graceful-shutdown", "repair-beside-a-cordon", "--out", at("run"))).To(Succeed())
		err := quorate("sweep", "testdata/sweep.yaml", "--controller", "swallows-transient-error", "--workers", "1", "--out", at("sweep"))
		Expect(err).To(MatchError(HavePrefix("exit status 1")))
		sweepOutput = err.Error()
		Expect(quorate("plan", "testdata/two-rollouts.yaml", "--no-budgets", "--out", at("plan"))).To(Succeed())
		Expect(quorate("report", "testdata/saved", "testdata/released", "--out", at("saved"))).To(MatchError(HavePrefix("exit status 1")))
	})

	It("have first screens that agree with their traces", Label("library"), func() {
		dirs := []string{at("run"), at("sweep"), at("plan"), at("saved")}
		if *library != "" {
			dirs = append(dirs, must(filepath.Abs(*library)))
		}
		var untruths []string
		for _, dir := range dirs {
			runs := slices.DeleteFunc(resultsIn(dir).Runs, func(r trace.Result) bool { return r.Report == "" })
			Expect(runs).NotTo(BeEmpty(), dir)
			for _, r := range runs {
				Expect(b.visit(fileURL(filepath.Join(dir, r.Report), ""))).To(Succeed())
				tr := must(trace.Read(strings.NewReader(read(dir, r.Trace))))
				for _, text := range append(untruthsOf(decode[screen](b, screenNow), tr), b.complaints...) {
					untruths = append(untruths, r.Report+": "+text)
				}
			}
			AddReportEntry(fmt.Sprintf("%d reports in %s", len(runs), filepath.Base(dir)), ReportEntryVisibilityFailureOrVerbose)
		}
		Expect(strings.Join(untruths, "\n")).To(BeEmpty())
	})

	It("word each event, list its fields and explain each stale read as Go does", func() {
		var compared agreement
		for _, dir := range []string{at("run"), at("sweep"), at("plan"), at("saved")} {
			for _, r := range slices.DeleteFunc(resultsIn(dir).Runs, func(r trace.Result) bool { return r.Report == "" }) {
				By(r.Report)
				Expect(b.visit(fileURL(filepath.Join(dir, r.Report), ""))).To(Succeed())
				compared.events(b, filepath.Join(dir, r.Trace))
				compared.staleReads(b, must(trace.Read(strings.NewReader(read(dir, r.Trace)))))
			}
		}
		AddReportEntry("compared", compared, ReportEntryVisibilityFailureOrVerbose)
		Expect([]int{compared.rows, compared.beliefs}).To(HaveEach(BeNumerically(">", 20)))
	})

	DescribeTable("would not agree, if they lied", func(report string, lie func(*screen), complaint string) {
		open(report, "")
		s := decode[screen](b, screenNow)
		lie(&s)
		Expect(untruthsOf(s, must(trace.Read(strings.NewReader(read(at("run"), report+"-1.trace.json.gz")))))).To(ContainElement(ContainSubstring(complaint)))
	},
		Entry("about a time", "pdb-stall/core", func(s *screen) { s.Story[0].Time = "59m" }, "time"),
		Entry("by omission", "config-interrupts/core", func(s *screen) { s.Story = slices.Delete(s.Story, 2, 3) }, "leaves out"),
		Entry("about the next look", "edit-during-install/early-return-on-deferred", func(s *screen) { s.Looks = s.Looks[:1] }, "next look"),
		Entry("about staleness", "stale-cache-precondition/cached-precondition", func(s *screen) { s.Verdict = "All that it read was up to date." }, "stale"),
		Entry("about a race", "graceful-shutdown/no-precondition", func(s *screen) { s.Verdict = "1 object changed after it looked." }, "changed after"),
		Entry("about the truth", "cordoned-peer/ignores-cordons", func(s *screen) { s.Rows[0].True = "ready, not cordoned" }, "Node cp-2"),
	)

	It("lead from the index to the stale read behind cached-precondition", func() {
		Expect(b.open(at("run/index.html"), "")).To(Succeed())
		Expect(b.text("h1")).To(ContainSubstring("no failures"))
		Expect(b.follow(`#caught a[href*="/cached-precondition"]`)).To(Succeed())
		Expect(b.text("h1")).To(MatchRegexp("Caught, as intended.*QuorumSafety was violated"))
		Expect(b.text("#belief")).To(MatchRegexp(`(?s)Pod etcd/etcd-cp-2\s+Running, ready.*stale read.*not ready`))
		Expect(b.box(".replay").Bottom).To(BeNumerically("<=", 768), "on the first screen")

		Expect(b.click("#belief a.stale")).To(Succeed())
		Expect(b.text("#detail .chosen .believed")).To(ContainSubstring("Running, ready"))
		Expect(b.text("#detail .chosen .true")).To(ContainSubstring("Running, not ready"))
		Expect(b.text("#detail")).To(MatchRegexp(`(?si)violated QuorumSafety.*woken by.*writes.*quorate.dev/permit.*returned`))
	})

	DescribeTable("say what the controller knew", func(report, story, belief string) {
		open(report, "")
		Expect(b.text("#story")).To(MatchRegexp("(?s)" + story))
		Expect(b.text("#belief")).To(MatchRegexp("(?s)" + belief))
		Expect(len(read(at("run"), report+"-1.html"))).To(BeNumerically("<", 1_000_000))
	},
		Entry(nil, "restart-during-reboot/no-precondition", "cordoned Node cp-2.*quorate.dev/permit.*violation", `Node cp-2\s+Nothing: this reconcile did not read it.*ready, cordoned`),
		Entry(nil, "pdb-stall/terminating-counts-as-drained", "evicted Pod data/zk.*violation", "was up to date.*terminating.*terminating"),
		Entry(nil, "deferred-config/forgets-deferred-config", "workers=8.*requeue after 10m.*Succeeded", `"workers=2"\s+"workers=8".*changed after it looked.*Running.*Succeeded`),
		Entry(nil, "edit-during-install/early-return-on-deferred", "workers=8.*violation", `It next looked at 1m1\ds`),
		Entry(nil, "graceful-shutdown/no-precondition", "evicted Pod data/zk.*violation", "All that it read was up to date"),
		Entry(nil, "cordoned-peer/ignores-cordons", "cordoned Node cp-2.*violation", `Node cp-2\s+ready, cordoned.*ready, cordoned`),
		Entry(nil, "crash-during-reboot/forgets-reboot", "was rebooted.*created Pod.*was rebooted.*violation", "just before the write"),
		Entry(nil, "restart-during-reboot/core", "sees Node changes 20s late", "out of date"),
		Entry(nil, "config-interrupts/core", `workers=8.*6 more, from 5m.*motd`, "never as much as a second"),
	)

	It("set the value that an expectation found beside the one that it wanted", func() {
		open("stale-cache-precondition/cached-precondition", "")
		Expect(b.eval("[...document.querySelectorAll('#violations a')].find(a => a.text.includes('expectation')).click()")).To(Equal("undefined"))
		Expect(b.text("#detail")).To(And(MatchRegexp(`p.spec.nodeName\s+"cp-0"\s+"cp-2"`), Not(ContainSubstring("no such key"))))
	})

	It("list a reconcile's events as events, and not as writes", func() {
		open("stale-cache-precondition/cached-precondition", "r2")
		writes, told, _ := strings.Cut(must(b.text("#detail")), "LOGS AND EVENTS")
		Expect(writes).NotTo(ContainSubstring("reported"))
		Expect(told).To(MatchRegexp("(?s)reported Normal RevisionCreated.*reported Normal Cordoned"))
	})

	It("lead from the index to a loss", func() {
		Expect(b.open(at("run/index.html"), "")).To(Succeed())
		Expect(b.follow(`a.loss[href*="repair-beside-a-cordon/core"]`)).To(Succeed())
		Expect(b.text("#detail")).To(ContainSubstring("could not have prevented this"))
		Expect(decode[[]drawn](b, drawnText)).To(ContainElement(HaveField("Text", "! loss")))
	})

	It("give a replay that leaves its results alone", func() {
		Expect(b.open(at("sweep/index.html"), "")).To(Succeed())
		ofSweep := must(b.text(".command code"))
		open("deferred-config/forgets-deferred-config", "")
		for from, command := range map[string]string{"sweep": ofSweep, "run": must(b.text(".command code"))} {
			before := read(at(from), "results.json")
			Expect(quorate(strings.Fields(command)[1:]...)).To(MatchError(HavePrefix("exit status 1")))
			Expect(resultsIn(at(from + "/replay")).Runs).To(HaveLen(1))
			Expect(read(at(from), "results.json")).To(Equal(before))
		}
	})

	It("give each cause of a campaign the name and the count that the terminal gave it, after a merge too", func() {
		var causes []string
		for _, m := range regexp.MustCompile(`FAIL (.*) \(runs: (\d+)`).FindAllStringSubmatch(sweepOutput, -1) {
			causes = append(causes, "✕ Failed "+m[1]+" "+m[2]+" run")
		}
		Expect(causes).To(ContainElement(Not(HaveSuffix(" 1 run"))))
		Expect(quorate("report", at("sweep"), "--out", at("sweep-again"))).To(MatchError(HavePrefix("exit status 1")))
		for _, folder := range []string{"sweep", "sweep-again"} {
			Expect(b.open(at(folder+"/index.html"), "")).To(Succeed())
			Expect(decode[[]string](b, "[...document.querySelectorAll('.problem h3')].map(e => e.textContent.replace(/s$/, ''))")).To(ConsistOf(causes))
		}
	})

	It("say who led a binary's replicas, and what RBAC refused them", func() {
		Expect(b.open(at("saved/failover/widgets-1.html"), "")).To(Succeed())
		Expect(b.text("#leaders")).To(MatchRegexp(`(?s)of 2 replicas.*during set-up. Then, at 1s, it ended.*took Lease .* at 18`))
		Expect(b.text("#refusals")).To(MatchRegexp(`widgets get secrets a in default at 25s, and \d+ more like it`))
		Expect(b.eval("document.querySelectorAll('.removed').length")).To(Equal("0"), "the rule to add is no removal")
		Expect(b.click("#refusals a")).To(Succeed())
		Expect(b.text("#detail")).To(ContainSubstring("secrets"))
	})

	It("show a reconcile on envtest, and say what that does not record", func() {
		Expect(b.open(at("saved/deferred-config/core-1.html"), "r2")).To(Succeed())
		Expect(b.text(".crumbs")).To(ContainSubstring("backend envtest"))
		Expect(b.text("#detail")).To(MatchRegexp(`(?s)WOKEN BY\s+Not recorded.*live read.*RETURNED`))
	})

	It("give a plan by rollout and with its remedies, and keep each plan through merges", func() {
		Expect(os.CopyFS(at("other-plan"), os.DirFS(at("plan")))).To(Succeed())
		for _, name := range []string{"plan.html", "results.json"} {
			write(read(at("other-plan"), name)+"\n", at("other-plan"), name)
		}
		Expect(quorate("report", at("plan"), "--out", at("plans"))).To(Succeed())
		Expect(quorate("report", at("other-plan"), at("plans"), at("plan"), "--out", at("plans"))).To(Succeed())
		Expect(read(at("plans/plan.2.json"))).To(Equal(read(at("plan/plan.json"))))
		for _, c := range [][3]string{{"plan", "plan.html", "core-1.html"}, {"plans", "plan.html", "core-1.html"}, {"plans", "plan.2.html", "core-1.2.html"}} {
			Expect(b.open(at(c[0]+"/index.html"), "")).To(Succeed())
			Expect(b.follow(`a[href="` + c[1] + `"]`)).To(Succeed())
			Expect(b.text("h1")).To(ContainSubstring("would finish: 3 of 3 nodes for driver and 3 of 3 nodes for kernel"))
			Expect(b.text("table")).To(And(MatchRegexp(`node2\sdriver`), MatchRegexp(`node2\skernel`)))
			Expect(b.text("body")).To(MatchRegexp(`Bare pods that would be lost \(1\)\s+Remedy. Remove drain.force`))
			Expect(b.follow(`a[href^="plan/"]`)).To(Succeed())
			Expect(b.eval("location.pathname + ' ' + $('.crumbs a:last-child').pathname")).To(Equal(at(c[0]+"/plan/"+c[2]) + " " + at(c[0]+"/"+c[1])))
		}
	})

	DescribeTable("cut nothing off", func(width int) {
		Expect(b.resize(width, 720)).To(Succeed())
		for _, page := range []string{
			"run/index.html", "sweep/index.html", "plan/index.html", "plan/plan.html", "plan/plan/core-1.html", "run/deferred-config/forgets-deferred-config-1.html",
			"sweep/" + resultsIn(at("sweep")).Runs[0].Report, "saved/failover/widgets-1.html", "saved/deferred-config/core-1.html",
		} {
			Expect(b.visit(fileURL(at(page), ""))).To(Succeed())
			Expect(decode[[]string](b, cutOff)).To(BeEmpty(), page)
			Expect(b.complaints).To(BeEmpty(), page)
		}
		Expect(decode[[]string](b, "($('h1').style.whiteSpace = 'nowrap', $('h1').append('and more '.repeat(40)), "+cutOff+")")).NotTo(BeEmpty())
	}, Entry(nil, 360), Entry(nil, 1280))

	It("work in Firefox", Label("firefox"), func() {
		f := startFirefox()
		f.visit(fileURL(at("run/index.html"), "q=cached-precondition"))
		Expect(f.eval("document.querySelector('#matches').textContent")).To(HavePrefix("1 of "))
		f.visit(f.eval("document.querySelector('#caught tr:not([hidden]) a').href") + "#r2&t=10,20")
		Eventually(f.eval).WithArguments("document.body.dataset.ready").WithTimeout(patience).Should(Equal("true"))
		Expect(f.eval("document.querySelector('#problem').textContent")).To(BeEmpty())
		Expect(f.eval("document.querySelector('#belief').innerText")).To(ContainSubstring("stale read"))
		Expect(f.eval("document.querySelector('#range').innerText + document.querySelector('#detail').innerText")).To(MatchRegexp("^10s to 20s.*Reconcile #2"))
		Expect(f.eval("(c => new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)).size > 20)(document.querySelector('canvas'))")).To(Equal("true"))
		f.visit(fileURL(at("plan/plan.html"), ""))
		Expect(f.eval("document.body.innerText")).To(ContainSubstring("Remedy"))
	})
})
