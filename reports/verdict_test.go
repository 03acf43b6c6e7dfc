package reports_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

// greenIn lists the summaries that read as a pass.
func greenIn(dir string) []string {
	GinkgoHelper()
	var junit struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	Expect(xml.Unmarshal([]byte(read(dir, "junit.xml")), &junit)).To(Succeed())
	var green []string
	for name, passes := range map[string]bool{
		"results.json": resultsIn(dir).Verdict == trace.Pass,
		"junit.xml":    junit.Failures+junit.Errors == 0,
		"summary.md":   strings.Contains(read(dir, "summary.md"), "## ✓"),
		"index.html":   strings.Contains(read(dir, "index.html"), `<h1><span class="badge good">`),
	} {
		if passes {
			green = append(green, name)
		}
	}
	return green
}

var _ = Describe("A folder that holds a pass", func() {
	var out string
	BeforeEach(func() {
		old, err := filepath.Abs("testdata/released")
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.CopyFS("released", os.DirFS(old))).To(Succeed())
		out = "out"
		publish(out, passing("s", 1))
		write("kind: Scenario\ndurration: 1m\n", out, "failures/bad.yaml")
		Expect(greenIn(out)).To(HaveLen(4))
	})
	exits := func(status string) OmegaMatcher { return MatchError(HavePrefix("exit status " + status)) }
	expectNoPassToMerge := func() {
		GinkgoHelper()
		Expect(greenIn(out)).To(BeEmpty())
		publish("good", passing("t", 1))
		Expect(quorate("report", out, "good", "--out", "again")).To(exits("3"))
		Expect(greenIn("again")).To(BeEmpty())
	}

	DescribeTable("says why a command failed early, and loses no other file", func(line, why string) {
		files := filesIn(out)
		Expect(quorate(strings.Fields(line)...)).To(exits("2"))
		Expect(read(out, "junit.xml")).To(ContainSubstring(why))
		Expect(filesIn(out)).To(ContainElements(files))
		expectNoPassToMerge()
	},
		Entry(nil, "run --sed 1", "unknown flag"),
		Entry(nil, "run --controller nobody", "unknown controller"),
		Entry(nil, "sweep", "name a scenario"),
		Entry(nil, "fuzz --runs 0", "--runs is 0"),
		Entry(nil, "replay out/failures/bad.yaml --out out", "bad.yaml"),
		Entry(nil, "report", "name at least one"),
		Entry(nil, "report nowhere", "no such file"),
		Entry(nil, "plan nowhere.yaml", "no such file"),
	)

	DescribeTable("is found behind a bad flag", func(line string) {
		publish("other", passing("s", 1))
		Expect(quorate(strings.Fields(line)...)).To(exits("2"))
		Expect(greenIn("other")).To(BeEmpty())
		Expect(greenIn(out)).To(HaveLen(4))
	}, Entry(nil, "run --sed --out other"), Entry(nil, "fuzz --seed x -z ---y --out=other --runs"))

	DescribeTable("is left alone by what writes no results", func(line string) {
		Expect(quorate(strings.Fields(line)...)).To(Succeed())
		Expect(greenIn(out)).To(HaveLen(4))
	}, Entry(nil, "run --help"), Entry(nil, "help run"), Entry(nil, "version"))

	DescribeTable("holds none once a command is stopped", func(signal syscall.Signal) {
		command := exec.Command(os.Args[0], "run", "three-node-reboot", "--seeds", "1000000")
		Expect(command.Start()).To(Succeed())
		DeferCleanup(func() { _ = command.Process.Kill() })
		Eventually(func() string { return filepath.Join(out, "three-node-reboot") }, "5m").Should(BeADirectory())
		Expect(command.Process.Signal(signal)).To(Succeed())
		Expect(command.Wait()).NotTo(Succeed())
		expectNoPassToMerge()
	}, Entry("interrupted", syscall.SIGINT), Entry("killed", syscall.SIGKILL))

	It("holds none when someone else's file is in the way", func() {
		write("mine", out, "index.html")
		Expect(quorate("run", "three-node-reboot")).To(exits("2"))
		Expect(greenIn(out)).To(BeEmpty())
		Expect(read(out, "index.html")).To(Equal("mine"))
	})

	It("holds no earlier plan", func() {
		write(`{apiVersion: v1, kind: Node, metadata: {name: n0, uid: u, resourceVersion: "1", creationTimestamp: "2024-01-01T00:00:00Z"},
  status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: r}, spec: {nodeSelector: {}, installer: {image: example.test/i:v1}}}`, "dump.yaml")
		Expect(quorate("plan", "dump.yaml", "--no-pods", "--no-budgets")).To(Succeed())
		Expect(greenIn(out)).To(HaveLen(4))
		Expect(read(out, "plan.json")).To(ContainSubstring(`"passed": true`))
		Expect(quorate("plan", "dump.yaml", "--reboot", "soon")).To(exits("2"))
		Expect(read(out, "plan.json")).To(And(ContainSubstring(`"finishes": false`), ContainSubstring(`"passed": false`)))
		Expect(read(out, "plan.html")).To(ContainSubstring("<h1>There is no plan: invalid argument"))
	})

	It("holds none after a merge that could not read a shard", func() {
		publish("a", passing("a", 1))
		write(`{"version": 1, "runs": [`, "b/results.json")
		Expect(quorate("report", "a", "b")).To(exits("2"))
		Expect(resultsIn(out).Runs).To(HaveLen(1))
		expectNoPassToMerge()
	})

	It("holds none after a merge that lacks a shard, until that is added", func() {
		Expect(quorate("report", "released")).To(MatchError(HavePrefix("exit status 3: This is 1 of the 2 shards")))
		Expect(resultsIn(out).Runs).To(HaveExactElements(HaveField("Report", Not(BeEmpty()))))
		expectNoPassToMerge()
		rest, err := reports.Open("rest")
		Expect(err).NotTo(HaveOccurred())
		rest.SetTotals(&trace.Totals{Campaigns: []string{"fuzz core, seed 1, shard 2/2"}, Runs: 1, Passed: 1})
		Expect(rest.Flush()).To(Succeed())
		Expect(greenIn("rest")).To(HaveLen(4), "a shard answers only for its own part")
		Expect(quorate("report", out, "rest")).To(Succeed())
		Expect(greenIn(out)).To(HaveLen(4))
	})

	It("is still an input after merges into it have died", func() {
		for range 2 {
			Expect(reports.OpenForMerge(out)).Error().NotTo(HaveOccurred())
			Expect(greenIn(out)).To(BeEmpty())
		}
		Expect(quorate("report", out)).To(Succeed())
		Expect(resultsIn(out).Runs).To(HaveExactElements(HaveField("Scenario", "s")))
	})

	It("can be merged into the folder above it", func() {
		Expect(os.RemoveAll("released")).To(Succeed())
		Expect(quorate("report", ".", "--out", ".")).To(Succeed())
		Expect(resultsIn(".").Runs).To(HaveLen(1))
	})

	DescribeTable("holds none for totals that the listed runs do not explain", func(totals trace.Totals) {
		o, err := reports.Open(out)
		Expect(err).NotTo(HaveOccurred())
		o.SetTotals(&totals)
		Expect(o.Flush()).To(Succeed())
		Expect(greenIn(out)).To(BeEmpty())
	},
		Entry("no runs", trace.Totals{}),
		Entry("a failure", trace.Totals{Runs: 2, Passed: 1, Failed: 1}),
		Entry("no verdict", trace.Totals{Runs: 2, Passed: 1, NoVerdict: 1}),
	)

	It("shows losses in every summary, and still passes", func() {
		r := passing("s", 1)
		r.Losses = []trace.Violation{{Invariant: "QuorumSafety", AtSeconds: 90, Message: "Two members died."}}
		publish(out, r)
		Expect(greenIn(out)).To(HaveLen(4))
		Expect(resultsIn(out).Totals.WithLosses).To(Equal(1))
		Expect([]string{read(out, "index.html"), read(out, "summary.md"), read(out, "junit.xml")}).To(
			HaveEach(ContainSubstring("QuorumSafety at 1m30s: Two members died.")))
	})
})
