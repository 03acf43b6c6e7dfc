//go:build kind

package shipped_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("quorate run --backend kind", Label("kind"), Ordered, ContinueOnFailure, func() {
	// The longest comes first. The runs mostly wait, so they overlap.
	runs := []struct {
		scenario, controller, violates string
		reboots                        map[string]int
	}{
		{scenario: "pdb-stall", controller: "core", reboots: map[string]int{"worker-0": 1, "worker-1": 1, "worker-2": 1}},
		{scenario: "restart-during-reboot", controller: "core"},
		{scenario: "restart-during-reboot", controller: "no-precondition", violates: "QuorumSafety"},
		{scenario: "deferred-config", controller: "core"},
	}
	sessions := make([]*gexec.Session, len(runs))
	out := func(i int) string {
		return must(filepath.Abs(filepath.Join(checkout, "out", "kind", runs[i].scenario+"-"+runs[i].controller)))
	}

	BeforeAll(func(ctx context.Context) {
		shell := newTerminal(os.DevNull)
		for i, run := range runs {
			Expect(os.RemoveAll(out(i))).To(Succeed())
			temp := GinkgoT().TempDir()
			session := must(gexec.Start(shell.command(context.WithoutCancel(ctx), "TMPDIR="+temp,
				"quorate", "run", run.scenario, "--backend", "kind", "--controller", run.controller, "--out", out(i)), nil, nil))
			DeferCleanup(func() { Eventually(session.Interrupt()).Should(gexec.Exit()) })
			sessions[i] = session
			// Making a cluster is the costly part, and this file is written once it is done.
			Eventually(ctx, func() bool {
				return session.ExitCode() >= 0 || len(must(filepath.Glob(temp+"/*/quorate-*.kubeconfig"))) > 0
			}, 15*time.Minute).Should(BeTrue())
		}
	})

	for i, run := range runs {
		verdict, status := trace.Pass, 0
		if run.violates != "" {
			verdict, status = trace.Fail, 1
		}
		It(fmt.Sprintf("gives %s the verdict %s in %s", run.controller, verdict, run.scenario), func(ctx context.Context) {
			session := sessions[i]
			Eventually(ctx, session, 45*time.Minute).Should(gexec.Exit())
			Expect(session.ExitCode()).To(Equal(status), "%s%s", session.Out.Contents(), session.Err.Contents())
			file := must(os.Open(filepath.Join(out(i), "results.json")))
			defer file.Close()
			result := must(trace.ReadResults(file)).Runs[0]
			AddReportEntry("result", fmt.Sprintf("%s in %.0f s, reboots %v", result.Verdict, result.WallSeconds, result.Reboots))
			Expect(result).To(And(HaveField("Backend", "kind"), HaveField("Verdict", verdict)))
			Expect(result.Faults).To(And(Not(BeEmpty()), HaveEach(HaveField("TookEffect", true))))
			Expect(fmt.Sprint(result.Reboots)).To(Equal(fmt.Sprint(run.reboots)))
			if run.violates != "" {
				Expect(result.Violations).To(ContainElement(HaveField("Invariant", run.violates)))
			}
		})
	}
})
