package main

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
)

func TestDatabase(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The database operator")
}

// complaints collects what would have failed a test.
type complaints struct {
	harness.T
	texts []string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.texts = append(c.texts, fmt.Sprintf(format, args...))
}

func complaintsOf(op harness.Operator, path string) []string {
	c := &complaints{T: GinkgoT()}
	harness.Run(c, op, path)
	return c.texts
}

var _ = BeforeEach(func() { GinkgoT().Setenv("QUORATE_OUT", GinkgoT().TempDir()) })

// The searches around life.yaml take minutes, so these replay what they found.
var _ = DescribeTable("A mistake's reproducer fails with it and passes without",
	func(name, message string) {
		path := "testdata/" + name + ".yaml"
		Expect(variants).To(HaveKey(name))
		Expect(complaintsOf(operator(name, variants[name]), path)).To(ConsistOf(ContainSubstring(message)))
		Expect(complaintsOf(operator(name, mistakes{}), path)).To(BeEmpty())
	},
	Entry("sweep: a password made again", "regenerates-password", "replaced the generated value data.PASSWORD of Secret shop/orders"),
	Entry("sweep: a quorum counted from the cache", "counts-from-cache", "leaves quorum shop/orders with 1 of its 3 members"),
	Entry("sweep: a create that cannot be repeated", "binds-once", "still fails to reconcile shop/orders"),
	Entry("sweep: a swallowed error", "swallows-error", "Pod shop/orders-3 is missing"),
	Entry("fuzz: pods that restart with the operator", "hashes-start-time", "deleted Pod shop/orders-2, which the run without faults kept"),
	Entry("fuzz: an owner remembered by name", "remembers-owner", "with the UID of an earlier one that is gone"),
	Entry("fuzz: a clean-up that cannot be repeated", "cleans-up-once", "has not removed its finalizer example.quorate.dev/binding"),
	Entry("fuzz: a finalizer removed too soon", "releases-first", "ClusterRoleBinding database:shop:orders is left over"),
	Entry("fuzz: a cached Database that is gone", "trusts-cached-spec", "ClusterRoleBinding database:shop:orders is left over"),
	Entry("fuzz: pods replaced without end", "checks-first-container", "the pods of StatefulSet shop/orders"),
)

var _ = It("finds a mistake that needs one optional field by the first run with copies", func() {
	GinkgoT().Setenv("QUORATE_RUNS", "17")
	c := &complaints{T: GinkgoT()}
	harness.Fuzz(c, operator("checks-first-container", variants["checks-first-container"]), "testdata/short-life.yaml")
	Expect(c.texts).To(ContainElement(ContainSubstring("the pods of StatefulSet shop/orders-")))
})

var _ = Describe("The corrected operator", func() {
	It("passes a sweep", func() { harness.Sweep(GinkgoT(), operator("database", mistakes{}), "testdata/short-life.yaml") })

	It("is not blamed for what only comes of being late", func() { harness.Run(GinkgoT(), operator("database", mistakes{}), "testdata/rightly") })

	It("passes a short fuzz", func() {
		GinkgoT().Setenv("QUORATE_SEED", "1")
		GinkgoT().Setenv("QUORATE_RUNS", "30")
		harness.Fuzz(GinkgoT(), operator("database", mistakes{}), "life.yaml")
	})
})
