package differential_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/quorate-dev/quorate/sim"
)

// scriptDifference lists the lines that only one side has.
func scriptDifference(simulated, actual string) string {
	var lines []string
	only := func(side string, these, those []string) {
		for _, line := range these {
			if i := slices.Index(those, line); i >= 0 {
				those = slices.Delete(those, i, i+1)
			} else {
				lines = append(lines, side+line)
			}
		}
	}
	only("simulated: ", strings.Split(simulated, "\n"), strings.Split(actual, "\n"))
	only("real:      ", strings.Split(actual, "\n"), strings.Split(simulated, "\n"))
	return strings.Join(lines, "\n")
}

var _ = Describe("The models, beside the real controllers", Ordered, ContinueOnFailure, Label("models"), func() {
	scripts := slices.Concat(scriptsOfWorkloads(), scriptsOfControl(), scriptsOfNodes(), scriptsOfUpkeep(), scriptsOfAdmission(), scriptsOfKinds(), scriptsOfManifests())
	if only := os.Getenv("QUORATE_STORIES"); only != "" {
		scripts = slices.DeleteFunc(scripts, func(st script) bool { return !slices.Contains(strings.Split(only, ","), st.name) })
	}
	simulated := map[string][]scriptCheckpoint{}
	var runs map[string]*scriptRun

	BeforeAll(func(ctx context.Context) {
		catalog, err := sim.NewCatalog(scheme.Scheme, nil)
		Expect(err).NotTo(HaveOccurred())
		for _, st := range scripts {
			simulated[st.name], err = simulateScript(ctx, catalog, st)
			Expect(err).NotTo(HaveOccurred(), st.name)
		}
		runs, err = enactScripts(ctx, scripts, simulated)
		Expect(err).NotTo(HaveOccurred())
	})

	for _, st := range scripts {
		It("agree on "+st.name, func() {
			want, run := simulated[st.name], runs[st.name]
			for i, got := range run.seen {
				if difference := scriptDifference(want[i].view, got.view); difference != "" {
					Fail("At the checkpoint " + got.label + ":\n" + difference)
				}
			}
			Expect(run.err).NotTo(HaveOccurred())
			Expect(run.seen).To(And(Not(BeEmpty()), HaveLen(len(want))))
			// A label is a pattern, so that the two cannot agree on nothing having happened.
			for _, got := range run.seen {
				Expect(regexp.MustCompile(got.label).MatchString(got.view)).To(BeTrue(), "%s is not in\n%s", got.label, got.view)
			}
		})
	}
})
