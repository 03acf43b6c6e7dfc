package reports_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("The output folder", func() {
	var parent, dir string
	BeforeEach(func() {
		parent = GinkgoT().TempDir()
		dir = filepath.Join(parent, "my out")
	})

	It("holds the promised files, after a second run too", func() {
		for range 2 {
			publish(dir, passing("pdb-stall", 1))
			Expect(filesIn(dir)).To(ConsistOf("index.html", "results.json", "junit.xml", "summary.md", "pdb-stall/core-1.html", "pdb-stall/core-1.trace.json.gz"))
		}
		Expect(read(dir, "results.json")).To(And(ContainSubstring(`"violations": []`), ContainSubstring(`"report": "pdb-stall/core-1.html"`)))
	})

	It("gives every name a place of its own inside", func() {
		var runs []trace.Result
		for _, name := range []string{"../up", "/abs", "..", ".", "", "a/b", "a-b", "A-B", "a-b", "index.html", "größe", strings.Repeat("é", 300), "a\x00\n"} {
			runs = append(runs, passing(name, 1))
		}
		places := map[string]bool{}
		for _, r := range publish(dir, runs...) {
			Expect(filepath.Join(dir, r.Report)).To(BeARegularFile())
			places[strings.ToLower(r.Report)] = true
		}
		Expect(places).To(HaveLen(len(runs)))
		Expect(filesIn(parent)).To(HaveEach(HavePrefix("my out/")))
	})

	DescribeTable("is refused if someone else's file is in the way", func(name string) {
		write("mine", dir, name)
		_, err := reports.Open(dir)
		Expect(err).To(MatchError(ContainSubstring(name + " was not written by Quorate")))
		Expect(read(dir, name)).To(Equal("mine"))
	}, Entry(nil, "index.html"), Entry(nil, "results.json"), Entry(nil, "junit.xml"), Entry(nil, "summary.md"))

	It("steps around someone else's report, and an edited reproducer", func() {
		write("mine", dir, "s/core-1.html")
		write("edited", dir, "s/found.yaml")
		Expect(publish(dir, passing("s", 1))[0].Report).To(Equal("s/core-1.2.html"))
		out, err := reports.Open(dir)
		Expect(err).NotTo(HaveOccurred())
		for range 2 {
			Expect(out.WriteFile("s/found.yaml", []byte("edit"))).To(Equal("s/found.2.yaml"))
		}
		Expect(read(dir, "s/core-1.html") + read(dir, "s/found.yaml")).To(Equal("mineedited"))
		Expect(out.WriteFile("../found.yaml", nil)).Error().To(MatchError(ContainSubstring("inside the output folder")))
	})

	It("follows no link out of itself, and still lists the run", func() {
		out, err := reports.Open(dir)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Symlink(parent, filepath.Join(dir, "s"))).To(Succeed())
		result := failing("s", 1)
		Expect(out.Add(&result, &trace.Trace{})).To(MatchError(ContainSubstring("s/core-1.html")))
		Expect(out.Flush()).To(Succeed())
		Expect(filesIn(parent)).To(HaveEach(HavePrefix("my out/")))
		Expect(resultsIn(dir).Runs).To(HaveLen(1))
	})

	It("says why it cannot be made", func() {
		write("", parent, "file")
		Expect(reports.Open(filepath.Join(parent, "file", "out"))).Error().To(MatchError(ContainSubstring("not a directory")))
	})

	It("sets the old file aside, whole, when the new one does not fit", func() {
		publish(dir, passing("s", 1))
		index := read(dir, "index.html")
		write(`{"version": 1, "runs": [{"verdict": "pass"}]}`, parent, "results.json")

		// A limit in this process would also break the log that go test keeps of it.
		limited := exec.Command("sh", "-c", `ulimit -f 4 && exec "$0" "$@"`, os.Args[0], "report", filepath.Join(parent, "results.json"), "--out", dir)
		output, err := limited.CombinedOutput()

		Expect(err).To(MatchError("exit status 2"))
		Expect(string(output)).To(ContainSubstring("writing " + filepath.Join(dir, "index.html") + ": file too large"))
		Expect(filesIn(dir)).NotTo(ContainElement(Or(Equal("index.html"), HaveSuffix(".tmp"))))
		Expect(read(dir, "index.html.old")).To(Equal(index))
		Expect(read(dir, "summary.md")).To(And(ContainSubstring("## ? "), ContainSubstring("file too large")))
	})
})

var _ = Describe("The summaries", func() {
	var dir string
	BeforeEach(func() { dir = GinkgoT().TempDir() })
	variant := func(r trace.Result, catches string) trace.Result {
		r.Controller, r.Catches = "variant", catches
		return r
	}
	undecided := passing("s", 1)
	undecided.Verdict, undecided.Reason = trace.Inconclusive, "step 2 never fired"

	DescribeTable("agree on what is a failure", func(result trace.Result, failures, errors int, title string) {
		publish(dir, result)
		var junit struct {
			Failures []string `xml:"testsuite>testcase>failure"`
			Errors   []string `xml:"testsuite>testcase>error"`
			Failed   int      `xml:"failures,attr"`
		}
		Expect(xml.Unmarshal([]byte(read(dir, "junit.xml")), &junit)).To(Succeed())
		Expect([]int{len(junit.Failures), junit.Failed, resultsIn(dir).Totals.Failed}).To(HaveEach(failures))
		Expect(junit.Errors).To(HaveLen(errors))
		Expect([]string{read(dir, "index.html"), read(dir, "summary.md")}).To(HaveEach(ContainSubstring(title)))
	},
		Entry("a pass", passing("s", 1), 0, 0, "1 run, no failures"),
		Entry("a failure", failing("<s>\x01]]>", 1), 1, 0, "1 of 1 run failed"),
		Entry("a caught variant", variant(failing("s", 1), "QuorumSafety"), 0, 0, "1 run, no failures"),
		Entry("an uncaught variant", variant(passing("s", 1), "QuorumSafety"), 1, 0, "should have violated QuorumSafety"),
		Entry("a variant caught by something else", variant(failing("s", 1), "NoPanic"), 1, 0, "should have violated NoPanic"),
		Entry("no verdict", undecided, 0, 1, "step 2 never fired"),
	)

	It("put failures first, group them by cause, and say what was never tested", func() {
		other := failing("c", 1)
		other.Violations[0].Cause = "a member was evicted"
		publish(dir, passing("fine", 1), undecided, other, failing("a", 1), failing("b", 2))
		for _, name := range []string{"index.html", "summary.md"} {
			Expect(read(dir, name)).To(MatchRegexp(`(?s)Never put to the test: ConfigConvergence.*was restarted.*2 runs.*was evicted.*never fired.*fine`))
			Expect(strings.Count(read(dir, name), "was restarted")).To(Equal(1))
		}
	})

	It("keep users' text from becoming Markdown", func() {
		r := failing("a|b", 1)
		r.Violations[0].Message, r.Replay = "<img src=x> [x](y)\n# title", "run '\n```\n'"
		publish(dir, r)
		Expect(read(dir, "summary.md")).To(And(
			ContainSubstring(`\<img src=x\> \[x\](y) \# title`), ContainSubstring(`a\|b`), ContainSubstring("````sh\n"+r.Replay+"\n````\n")))
	})
})
