package envtest_test

import (
	"context"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("quorate run --backend envtest", func() {
	It("removes its control plane on Ctrl-C", func(ctx context.Context) {
		temp := GinkgoT().TempDir()
		cmd := quorate(ctx, "run", "pdb-stall", "--backend", "envtest", "--out", GinkgoT().TempDir())
		cmd.Env = append(cmd.Environ(), "TMPDIR="+temp)
		session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		Eventually(filepath.Glob, 3*time.Minute, time.Second).WithArguments(filepath.Join(temp, "*", "quorate-*.kubeconfig")).ShouldNot(BeEmpty())
		Eventually(session.Interrupt(), time.Minute).Should(gexec.Exit())
		Expect(session.ExitCode()).NotTo(BeZero())
		Expect(os.ReadDir(temp)).To(BeEmpty())
	})

	It("exits 3 and says what to install when there is no control plane", func(ctx context.Context) {
		empty := GinkgoT().TempDir()
		cmd := quorate(ctx, "run", "pdb-stall", "--backend", "envtest")
		cmd.Dir, cmd.Env = empty, append(cmd.Environ(), "PATH="+empty, "KUBEBUILDER_ASSETS=")
		said, _ := cmd.CombinedOutput()
		Expect(string(said)).To(ContainSubstring("make envtest-tools"))
		Expect(cmd.ProcessState.ExitCode()).To(Equal(3))
	})
})
