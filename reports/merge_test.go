package reports_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("Merging", func() {
	var parent string
	at := func(name string) string { return filepath.Join(parent, name) }
	merge := func(into string, paths ...string) error {
		out, err := reports.OpenForMerge(at(into))
		Expect(err).NotTo(HaveOccurred())
		_, err = out.Merge(paths...)
		Expect(out.Flush()).To(Succeed())
		return err
	}
	// Each shard ran 100 times, and saved one failure under the same names as the other.
	BeforeEach(func() {
		parent = GinkgoT().TempDir()
		for i, shard := range []string{"one", "two"} {
			out, err := reports.Open(at(shard))
			Expect(err).NotTo(HaveOccurred())
			result := failing("fuzz", 1)
			result.Reproducer, err = out.WriteFile("fuzz/found.yaml", []byte(shard))
			Expect(err).NotTo(HaveOccurred())
			result.Replay = "quorate replay '/a pod/fuzz/found.yaml' --out '/a pod/replay'"
			Expect(out.Add(&result, &trace.Trace{Scenario: shard})).To(Succeed())
			out.SetTotals(&trace.Totals{Campaigns: []string{fmt.Sprintf("fuzz, shard %d/3", i+1)}, Runs: 100, Passed: 99, Failed: 1,
				Faults: []trace.Tally{{Name: "cordon", Hits: 3, Of: 5}}, Code: trace.Code{{Name: "op/<main>.go", Branches: 9, Unreached: []int{10 + i, 40, 50}}}})
			Expect(out.Flush()).To(Succeed())
		}
	})
	expectBoth := func(dir string) {
		GinkgoHelper()
		results := resultsIn(dir)
		Expect(results.Totals.Runs).To(Equal(200))
		Expect(results.Totals.Faults).To(Equal([]trace.Tally{{Name: "cordon", Hits: 6, Of: 10}}))
		Expect(read(dir, "index.html")).To(ContainSubstring("This is 2 of the 3 shards of fuzz."))
		Expect(read(dir, "index.html")).To(And(ContainSubstring("9 branches, 2 were never reached."), ContainSubstring("op/&lt;main&gt;.go</summary>40, 50<")))
		var shards []string
		for _, r := range results.Runs {
			tr, err := trace.Read(strings.NewReader(read(dir, r.Trace)))
			Expect(err).NotTo(HaveOccurred())
			Expect(read(dir, r.Reproducer)).To(Equal(tr.Scenario))
			Expect(r.Replay).To(Equal("quorate replay " + filepath.Join(dir, r.Reproducer) + " --out " + filepath.Join(dir, "replay")))
			shards = append(shards, tr.Scenario)
		}
		Expect(shards).To(ConsistOf("one", "two"))
	}

	It("sums shards, and counts nothing twice", func() {
		for range 2 {
			Expect(merge("all", parent, at("one"), at("two/fuzz/core-1.trace.json.gz"))).To(Succeed())
			expectBoth(at("all"))
		}
	})

	DescribeTable("counts nothing twice that an earlier merge holds", func(first, second []string, then ...string) {
		paths := func(names []string) (all []string) {
			for _, name := range names {
				all = append(all, at(name))
			}
			return all
		}
		Expect(merge("first", paths(first)...)).To(Succeed())
		Expect(merge("second", paths(second)...)).To(Succeed())
		Expect(merge("all", paths(then)...)).To(Succeed())
		expectBoth(at("all"))
	},
		Entry("given again", []string{"one", "two"}, []string{"two"}, "first", "two"),
		Entry("given first", []string{"one", "two"}, []string{"two"}, "two", "first"),
		Entry("in two merges", []string{"two"}, []string{"one", "two"}, "first", "second"),
		Entry("in a merge of merges", []string{"one"}, []string{"first", "two"}, "second", "one"),
		Entry("as a trace", []string{"two/fuzz/core-1.trace.json.gz"}, []string{"one"}, "first", "second", "two"),
		Entry("as a trace that a merge rewrote", []string{"one", "two"}, []string{"one"}, "first/fuzz/core-1.trace.json.gz", "one", "two"),
	)

	It("believes the totals of a merge whose parts do not add up", func() {
		Expect(merge("first", at("one"), at("two"))).To(Succeed())
		write(strings.Replace(read(at("first/results.json")), `"listed": 1`, `"listed": 7`, 1), at("first/results.json"))
		Expect(merge("all", at("first"))).To(Succeed())
		expectBoth(at("all"))
	})

	It("keeps the plan of a release that did not record it", func() {
		r := passing("plan", 1)
		r.Notes = []string{"It would finish. The plan is in plan.html."}
		publish(at("old"), r)
		write("page", at("old/plan.html"))
		write("data", at("old/plan.json"))
		Expect(merge("all", at("old"))).To(Succeed())
		Expect(read(at("all"), resultsIn(at("all")).Runs[0].Plan)).To(Equal("page"))
	})

	It("loses nothing of a shard that it merges into", func() {
		Expect(merge("two", at("one"), at("two"))).To(Succeed())
		expectBoth(at("two"))
	})

	It("makes the same report from the trace alone", func() {
		r := publish(at("run"), failing("s", 1))[0]
		write(read(at("run"), r.Trace), at("moved.gz"))
		Expect(merge("again", at("moved.gz"))).To(Succeed())
		Expect(read(at("again"), r.Report)).To(Equal(read(at("run"), r.Report)))
	})

	It("names what it cannot read, and keeps the rest", func() {
		cut := at("one/fuzz/core-1.trace.json.gz")
		write(read(cut)[:100], cut)
		Expect(merge("all", at("one"), at("two"), at("three"))).To(MatchError(And(
			ContainSubstring(cut+": the trace is truncated"), ContainSubstring("three: no such file"))))
		Expect(resultsIn(at("all")).Runs).To(ConsistOf(HaveField("Report", BeEmpty()), HaveField("Report", Not(BeEmpty()))))
	})
})

var _ = Describe("Reading a trace", func() {
	It("gives back what was written, and calls every shorter file truncated", func() {
		want := busyTrace(40, markup)
		var file bytes.Buffer
		Expect(trace.Write(&file, want)).To(Succeed())
		Expect(trace.Read(bytes.NewReader(file.Bytes()))).To(Equal(want))
		for n := 1; n < file.Len(); n++ {
			Expect(trace.Read(bytes.NewReader(file.Bytes()[:n]))).Error().To(MatchError(ContainSubstring("is truncated")), "at %d", n)
		}
	})

	DescribeTable("explains a refusal", func(text, message string) {
		Expect(trace.Read(strings.NewReader(text))).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry("empty", "", "is empty"),
		Entry("unpacked and cut", `{"format":"quorate-trace","version":1,"events":[{`, "is truncated"),
		Entry("newer", `{"format":"quorate-trace","version":2,"events":"of another shape"}`, "version 2, and this Quorate reads version 1"),
		Entry("other JSON", `{"version":1}`, "not a Quorate trace"),
		Entry("a report", `<!doctype html>`, "not a Quorate trace"),
		Entry("a loop", `{"format":"quorate-trace","version":1,"keys":[{}],"objects":[{"key":1,"base":1}]}`, "object 1 refers to"),
		Entry("a missing object", `{"format":"quorate-trace","version":1,"keys":[{}],"events":[{"change":{"key":1,"new":4}}]}`, "event 0 refers to"),
	)
})
