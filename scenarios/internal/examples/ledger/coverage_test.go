package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("reaches more of a command that was built with -cover, the more runs its workers make", func(ctx context.Context) {
	dir, kept := GinkgoT().TempDir(), GinkgoT().TempDir()
	binary := filepath.Join(dir, "ledger")
	output, err := exec.CommandContext(ctx, "go", "build", "-cover", "-coverpkg", ".", "-ldflags", "-s -w", "-o", binary, ".").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	unreached := func(shard string) int {
		cmd := exec.CommandContext(ctx, binary, "sweep", "life", "--controller", "ledger-fixed", "--shard", shard, "--workers", "2", "--out", filepath.Join(dir, "out"))
		cmd.Env = append(cmd.Environ(), "GOCOVERDIR="+kept)
		output, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		found := regexp.MustCompile(`branches, (\d+) were never reached`).FindSubmatch(output)
		Expect(found).NotTo(BeNil(), string(output))
		n, _ := strconv.Atoi(string(found[1]))
		return n
	}
	Expect(unreached("0/3")).To(BeNumerically("<", unreached("0/10000")))
	Expect(os.ReadDir(kept)).To(HaveLen(5), "a description, and counters from each parent and from its workers")
})
