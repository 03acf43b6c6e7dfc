package envtest_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

const examples = "../../../../scenarios/examples/binaries/"

func runExample(ctx context.Context, example, file string, args ...string) upshot {
	GinkgoHelper()
	d, err := description.Load(ctx, filepath.Join(examples, example, description.FileName))
	Expect(err).NotTo(HaveOccurred())
	// The description's own build adds time zones, with a tag that would compile every package again.
	d.Images[0].Binary = filepath.Join(GinkgoT().TempDir(), example)
	build := exec.CommandContext(ctx, "go", "build", "-ldflags", "-s -w", "-o", d.Images[0].Binary, d.Programs[0].Package)
	build.Dir, build.Env, build.Stderr = d.Programs[0].Dir, append(os.Environ(), "CGO_ENABLED=0"), GinkgoWriter
	Expect(build.Run()).To(Succeed())

	d.Images[0].Args = append(d.Images[0].Args, args...)
	operators, err := d.Operators(nil)
	Expect(err).NotTo(HaveOccurred())
	registry, err := engine.NewRegistry(operators...)
	Expect(err).NotTo(HaveOccurred())
	subject, err := registry.Subject("")
	Expect(err).NotTo(HaveOccurred())
	loaded, err := scenario.Load(file)
	Expect(err).NotTo(HaveOccurred())
	outcome, err := engine.Run(ctx, engine.Request{Scenario: loaded[0], Subject: subject, Backend: envtest.New()})
	Expect(err).NotTo(HaveOccurred())
	AddReportEntry("notes", outcome.Result.Notes, ReportEntryVisibilityFailureOrVerbose)
	return upshotOf(&outcome.Result)
}

var _ = Describe("An operator's binary on envtest", func() {
	passed := And(HaveField("Reason", ""), HaveField("Violated", BeEmpty()), HaveField("Verdict", trace.Pass))

	It("serves its webhooks with cert-manager's certificate, and outlives its leader", func(ctx context.Context) {
		Expect(runExample(ctx, "widgets", "testdata/widgets-failover.yaml")).To(And(passed, HaveField("TookEffect", HaveLen(1))))
	})

	if *everything {
		It("has its requests and commands answered by stubs", func(ctx context.Context) {
			Expect(runExample(ctx, "plain", examples+"plain/survey.yaml")).To(passed)
		})

		It("confirms an ending that a crash changes, and passes the operator without the mistake", func(ctx context.Context) {
			const file = "testdata/widgets-crash.yaml"
			Expect(runExample(ctx, "widgets", file, "--mistake-status-first")).To(HaveField("Violated", ConsistOf(ContainSubstring("SameEndState"))))
			Expect(runExample(ctx, "widgets", file)).To(And(passed, HaveField("TookEffect", HaveLen(1))))
		})
	}
})
