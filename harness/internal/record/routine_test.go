package record_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("A binary's trace", func() {
	It("keeps an election's failures and new holders, and no renewal", func() {
		key := kube.Key{Kind: kube.LeaseKind, Namespace: "n", Name: "lock"}
		held := func(by string) *coordinationv1.Lease {
			return &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &by}}
		}
		by := func(id int64) kube.Origin { return kube.Origin{Process: "b", User: "u", Call: id} }
		call := func(id int64, err error) *kube.Call {
			return &kube.Call{Err: err, Request: kube.Request{Origin: by(id), Verb: kube.Update, Kind: key.Kind.WithVersion("v1"), Namespace: "n", Name: "lock"}}
		}
		t := traceOf(trace.Result{}, "", &kube.ProcessState{Process: "a", Phase: kube.ProcessLeads, Detail: key.String()},
			&kube.Change{Origin: by(1), Key: key, Old: held("a"), New: held("b")}, call(1, nil),
			&kube.Change{Origin: by(2), Key: key, Old: held("b"), New: held("b")}, call(2, nil), call(3, errors.New("down")))
		Expect(t.Events).To(HaveExactElements(HaveField("Replica.Phase", "leads"), HaveField("Change.Call", int64(1)),
			And(HaveField("Call.ID", int64(1)), HaveField("Process", "b"), HaveField("User", "u")), HaveField("Call.Error", "down")))
	})

	DescribeTable("keeps a read that repeats only if it is quick enough to be a loop",
		func(period time.Duration, kept int) {
			var events []kube.Event
			for id := int64(1); id <= 5; id++ {
				at := kube.Stamp{At: time.Unix(0, 0).Add(time.Duration(id) * period)}
				events = append(events, &kube.ReconcileStart{Stamp: at, ID: id, Controller: "a", Inferred: true},
					&kube.Call{Stamp: at, Request: kube.Request{Origin: kube.Origin{Reconcile: id}, Verb: kube.List}}, &kube.ReconcileEnd{Stamp: at, ID: id})
			}
			Expect(traceOf(trace.Result{}, "", events...).Events).To(HaveLen(3 * kept))
		},
		Entry(nil, 10*time.Second, 1),
		Entry(nil, time.Second, 5),
	)

	It("hides a Secret in its log, its panics and its refusals", func() {
		const value = "hunter2-hunter2"
		t := traceOf(trace.Result{}, "", &kube.Log{Process: "a", Message: value, Fields: []string{"password", value}},
			&kube.ProcessState{Phase: kube.ProcessPanicked, Detail: value, Stack: value}, &kube.Denial{Message: value},
			&kube.Change{Key: kube.Key{Kind: kube.SecretKind, Name: "s"}, New: &corev1.Secret{Data: map[string][]byte{"k": []byte(value)}}})
		Expect(t.Events).To(HaveLen(4))
		Expect(asJSON(t)).NotTo(ContainSubstring(value))
	})
})
