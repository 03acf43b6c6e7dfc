package engine

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestABinarysCallsButForLeasesCountAsWork(t *testing.T) {
	g, r := NewWithT(t), &run{}
	read := func(req kube.Request) {
		req.Verb, req.Process = kube.Get, "operator-0"
		for range 11 {
			r.counters.observe(&kube.Call{Request: req})
		}
	}
	read(kube.Request{Kind: kube.LeaseKind.WithVersion("v1")})
	g.Expect(r.exceededLimit(10 * workPerCall)).To(Succeed())
	read(kube.Request{Kind: kube.PodKind.WithVersion("v1")})
	g.Expect(r.exceededLimit(10 * workPerCall)).To(MatchError(errCutShort))
}

func TestOnlyABinarysReadsAndProcessesAreInTheDigest(t *testing.T) {
	sum := func(events ...kube.Event) string {
		d := newDigest()
		for _, e := range events {
			d.observe(e)
		}
		return d.String()
	}
	read := func(process string) kube.Event {
		return &kube.Call{Request: kube.Request{Verb: kube.Get, Origin: kube.Origin{Process: process}}}
	}
	g := NewWithT(t)
	g.Expect(sum(read(""))).To(Equal(sum()))
	g.Expect(sum(read("a"))).NotTo(BeElementOf(sum(), sum(read("b"))))
	g.Expect(sum(&kube.ProcessState{Phase: kube.ProcessLeads})).NotTo(Equal(sum(&kube.ProcessState{Phase: kube.ProcessExited})))
}

func TestAWriteThatStaysInvalidIsNoted(t *testing.T) {
	g := NewWithT(t)
	r := &run{Request: Request{Subject: &Subject{Plugin: &plugin.Operator{Packaged: &plugin.Packaged{}}}}, counters: counters{rejectedWrites: rejectedWrites{}, writes: 1}}
	req := kube.Request{Origin: kube.Origin{Process: "operator-0"}, Verb: kube.Create, Kind: kube.PodKind.WithVersion("v1"), Namespace: "data", Name: "db"}
	for range minRejections {
		g.Expect(r.idleNotes()).To(BeEmpty())
		r.counters.observe(&kube.Call{Request: req, Err: apierrors.NewInvalid(kube.PodKind, "db", nil)})
	}
	g.Expect(r.idleNotes()).To(ConsistOf(ContainSubstring("3 times to create Pod data/db")))
	r.counters.observe(&kube.Call{Request: req, Committed: true})
	g.Expect(r.idleNotes()).To(BeEmpty())
}
