package cluster_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

func leaseRequest(verb kube.Verb, node string) *kube.Request {
	r := request(verb, "coordination.k8s.io/v1 Lease "+node)
	r.Namespace = corev1.NamespaceNodeLease
	return r
}

// leaseAge is how old a node's Lease is by its renewTime, and by the server's stamp.
func (w *world) leaseAge(node string) (byNode, byServer time.Duration) {
	res, err := w.Do(leaseRequest(kube.Get, node))
	w.must(err)
	lease := res.Object.(*coordinationv1.Lease)
	w.Expect(w.List(kube.LeaseKind, "", nil)).To(ContainElement(lease))
	return w.Now().Sub(lease.Spec.RenewTime.Time), w.Now().Sub(lease.ManagedFields[len(lease.ManagedFields)-1].Time.Time)
}

func (w *world) expectLeaseAge(node string, byNode, byServer time.Duration) {
	a, b := w.leaseAge(node)
	w.Expect(a - byNode).To(BeNumerically("~", 5*time.Second, 5*time.Second))
	w.Expect(b - byServer).To(BeNumerically("~", 5500*time.Millisecond, 5500*time.Millisecond))
}

var _ = Describe("A node's Lease", func() {
	It("is renewed while the machine is up, at the node's own phase, with no commit", func() {
		simulate(2, func(w *world) {
			commits := 0
			w.Subscribe(func(*kube.Change) { commits++ })
			for range 30 {
				w.wait(time.Hour + 700*time.Millisecond)
				w.expectLeaseAge("n0", 0, 0)
			}
			w.Expect(commits).To(BeZero())
			first, _ := w.leaseAge("n0")
			second, _ := w.leaseAge("n1")
			w.Expect(first).NotTo(Equal(second))

			w.must(w.PowerOff("n0"))
			w.wait(30 * time.Second)
			w.expectLeaseAge("n0", 30*time.Second, 30*time.Second)
			w.must(w.PowerOn("n0"))
			byNode, _ := w.leaseAge("n0")
			w.Expect(byNode).To(BeNumerically("<", time.Millisecond))
		})
	})

	It("has its renewTime by the node's clock, and its managed fields by the server's", func() {
		simulate(1, func(w *world) {
			w.must(w.SkewClock("n0", -time.Hour))
			w.wait(time.Minute)
			w.expectLeaseAge("n0", time.Hour, 0)
		})
	})

	It("shows someone else's write until the next renewal, is made again, and goes with its node", func() {
		simulate(1, func(w *world) {
			w.wait(time.Minute)
			patch := leaseRequest(kube.Patch, "n0")
			patch.PatchType, patch.Patch = types.MergePatchType, []byte(`{"spec":{"renewTime":"1999-01-01T00:00:00.000000Z"}}`)
			w.do(patch)
			byNode, _ := w.leaseAge("n0")
			w.Expect(byNode).To(BeNumerically(">", time.Hour))
			w.wait(10 * time.Second)
			w.expectLeaseAge("n0", 0, 0)

			w.do(leaseRequest(kube.Delete, "n0"))
			w.wait(10 * time.Second)
			w.expectLeaseAge("n0", 0, 0)

			w.remove("v1 Node n0")
			w.wait(time.Minute)
			w.Expect(w.List(kube.LeaseKind, "", nil)).To(BeEmpty())
		})
	})
})
