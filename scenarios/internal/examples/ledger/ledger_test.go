package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
)

func TestLedger(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The example operator")
}

// complaints collects what would have failed a test.
type complaints struct {
	harness.T
	texts []string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.texts = append(c.texts, fmt.Sprintf(format, args...))
}

func complaintsOf(check func(harness.T, harness.Operator, ...string), made mistakes, path string) []string {
	c := &complaints{T: GinkgoT()}
	check(c, operator("ledger", made), path)
	return c.texts
}

var _ = Describe("Sweep", func() {
	BeforeEach(func() { GinkgoT().Setenv("QUORATE_OUT", GinkgoT().TempDir()) })

	It("finds the three mistakes, which a plain run does not, and saves each", func() {
		all := mistakes{reloadsOnChange: true, trustsCache: true, waitsForTerminating: true}
		Expect(complaintsOf(harness.Run, all, "life.yaml")).To(BeEmpty())
		Expect(complaintsOf(harness.Sweep, all, "life.yaml")).To(ConsistOf(And(
			ContainSubstring(`+ metadata.annotations.example.quorate.dev/reload: "currency=EUR"`),
			ContainSubstring("deleted PersistentVolumeClaim shop/books-0"),
			ContainSubstring("PersistentVolumeClaim shop/books-1 is left over"))))

		saved, err := filepath.Glob(filepath.Join(os.Getenv("QUORATE_OUT"), "*", "failures"))
		Expect(err).NotTo(HaveOccurred())
		Expect(saved).To(HaveLen(1))
		Expect(complaintsOf(harness.Run, all, saved[0])).To(ConsistOf(And(ContainSubstring("reload"), ContainSubstring("deleted"), ContainSubstring("left over"))))
		Expect(complaintsOf(harness.Run, mistakes{}, saved[0])).To(BeEmpty())
	})

	It("takes a teardown and a scale-down that were asked for as no harm to a quorum, whatever the fault", func() {
		harness.Sweep(GinkgoT(), operator("ledger-fixed", mistakes{}), "testdata/quorum.yaml")
	})

	It("takes nothing that Kubernetes' own controllers make for a difference", func() {
		harness.Sweep(GinkgoT(), operator("ledger-fixed", mistakes{}), "testdata/neighbours.yaml")
	})

	It("reports nothing on the twin", func() { harness.Sweep(GinkgoT(), operator("ledger-fixed", mistakes{}), "life.yaml") })
})
