package scenarios_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
)

var _ = Describe("The simulated cluster does what a real one does", func() {
	files, err := filepath.Glob(filepath.Join("testdata", "cluster", "*.yaml"))
	It("in the files that say so", func() {
		Expect(err).NotTo(HaveOccurred())
		Expect(files).NotTo(BeEmpty())
	})
	for _, file := range files {
		It("in "+filepath.Base(file), func() { harness.Run(GinkgoT(), coreOperator(), file) })
	}
})
