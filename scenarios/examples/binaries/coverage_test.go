package binaries_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

func TestACampaignNamesTheBranchesThatItNeverReached(t *testing.T) {
	u, kept := newUser(t), t.TempDir()
	u.env = []string{"GOCOVERDIR=" + kept}
	u.describe("widgets", "", "")
	u.write("story.yaml", `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: story}
duration: 1m
steps: [{at: 1s, apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}}]
`)
	output := u.quorate(0, "sweep", "story.yaml", "--operator", "quorate.yaml", "--shard", "1/1000", "--workers", "1")
	u.Expect(output).To(MatchRegexp(`Of the operator's \d+ branches, \d+ were never reached.\n  \S+/widgets/\S+\.go:\d+`))

	file, err := os.Open(filepath.Join(u.dir, "out", "results.json"))
	u.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = file.Close() }()
	results, err := trace.ReadResults(file)
	u.Expect(err).NotTo(HaveOccurred())
	var unreached []string
	for _, f := range results.Totals.Code {
		_, name, _ := strings.Cut(f.Name, "/binaries/")
		source, err := os.ReadFile(name)
		u.Expect(err).NotTo(HaveOccurred())
		for i, line := range strings.Split(string(source), "\n") {
			if slices.Contains(f.Unreached, i+1) {
				unreached = append(unreached, line)
			}
		}
	}
	u.Expect(unreached).To(And(ContainElement(ContainSubstring("r.Panic")), Not(ContainElement(ContainSubstring(") Reconcile(")))))
	u.Expect(filepath.Glob(filepath.Join(kept, "covcounters.*"))).NotTo(BeEmpty())
}
