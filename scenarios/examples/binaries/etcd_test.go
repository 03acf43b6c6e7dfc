package binaries_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

func (u *user) runOnEtcd(want int, file string) []trace.Result {
	dir, err := filepath.Abs("../etcd")
	u.Expect(err).NotTo(HaveOccurred())
	u.quorate(want, "run", filepath.Join(dir, file), "--operator", dir)
	return u.results()
}

func TestRealEtcdShowsTheFoundingIncident(t *testing.T) {
	u := newUser(t)
	runs := u.runOnEtcd(0, "scenarios/restart-during-reboot.yaml")
	u.Expect(runs).To(HaveExactElements(HaveField("Controller", "core"), HaveField("Controller", "no-precondition")))
	u.Expect(runs[0].Losses).To(BeEmpty())
	for _, name := range []string{"ClientsServed", "Linearizable", "WritesKept"} {
		u.Expect(runs[0].Invariants).To(ContainElement(trace.Coverage{Name: name, Tested: true}))
	}
	u.Expect(os.ReadFile(filepath.Join(u.dir, "out", runs[1].Report))).To(MatchRegexp(`could not write for [12]\d(\.\d)?s, where an election may take 6s, after the controller restarted`))
}

func TestRealEtcdWithLocalReadsIsNotLinearizable(t *testing.T) {
	u := newUser(t)
	u.Expect(u.runOnEtcd(1, "faulty/local-reads.yaml")[0].Violations).To(ConsistOf(And(
		HaveField("Invariant", "Linearizable"), HaveField("Message", MatchRegexp(`^Client hasty read .* from cp-2`)))))
}

func TestRealEtcdRestoredFromAnOldCopyLosesWrites(t *testing.T) {
	u := newUser(t)
	u.Expect(u.runOnEtcd(1, "faulty/old-copy.yaml")[0].Violations).To(ContainElement(HaveField("Invariant", "WritesKept")))
}
