package record_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestRecord(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Record")
}

func traceOf(result trace.Result, scenario string, events ...kube.Event) *trace.Trace {
	r := record.New()
	for _, e := range events {
		r.Observe(e)
	}
	return r.Trace(result, scenario)
}

func asJSON[T any](value T) string {
	GinkgoHelper()
	text, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// whole rebuilds an object with an independent implementation of merge patches.
func whole(t *trace.Trace, ref trace.ObjectRef) []byte {
	GinkgoHelper()
	if ref == 0 {
		return []byte("{}")
	}
	object, err := jsonpatch.MergePatch(whole(t, t.Objects[ref-1].Base), t.Objects[ref-1].Body)
	Expect(err).NotTo(HaveOccurred())
	return object
}

var _ = Describe("A trace", func() {
	key := kube.Key{Kind: kube.ConfigMapKind, Namespace: "n", Name: "c"}

	It("credits a reconcile that died with its last write, and with nothing that the next process logs or reports", func() {
		by := kube.Origin{Actor: kube.ActorController, Reconcile: 1}
		event := kube.Key{Kind: corev1.SchemeGroupVersion.WithKind("Event").GroupKind(), Name: "e"}
		var credited []int64
		for _, e := range traceOf(trace.Result{}, "",
			&kube.ReconcileStart{ID: 1}, &kube.Log{Reconcile: 1}, &kube.ControllerState{}, &kube.Change{Origin: by, Key: key},
			&kube.ControllerState{Up: true}, &kube.Log{Reconcile: 1}, &kube.Change{Origin: by, Key: event},
			&kube.ReconcileStart{ID: 2}, &kube.Log{Reconcile: 2}).Events {
			credited = append(credited, e.Reconcile)
		}
		Expect(credited).To(Equal([]int64{1, 1, 0, 1, 0, 0, 0, 2, 2}))
	})

	It("keeps the part in which two long values differ, and no part of a Secret", func() {
		long, password := strings.Repeat("same ", 200), strings.Repeat("hunter2", 60)
		secret := &corev1.Secret{Data: map[string][]byte{"password": []byte(password)}}
		result := trace.Result{Violations: []trace.Violation{{Mismatches: []trace.Mismatch{{Found: long + "workers=2" + long, Wanted: long + "workers=8"}, {Found: password}}}}}
		got := traceOf(result, "", &kube.Change{Key: kube.Key{Kind: kube.SecretKind, Name: "s"}, New: secret}).Result.Violations[0].Mismatches
		Expect(got[0].Found).To(MatchRegexp(`^….{1,60}workers=2.{1,300}…$`))
		Expect(got[0].Wanted).To(MatchRegexp(`^….{1,60}workers=8$`))
		Expect(got[1].Found).To(Equal("(redacted 1)"))
	})

	It("can give back every state of an object", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			word := rapid.SampledFrom([]string{"a", "b", "c", ""})
			var events []kube.Event
			for i := range rapid.IntRange(1, 6).Draw(t, "states") {
				events = append(events, &kube.Change{Key: key, New: &corev1.ConfigMap{
					ObjectMeta: metav1.ObjectMeta{ResourceVersion: fmt.Sprint(i + 1), Finalizers: rapid.SliceOf(word).Draw(t, "finalizers")},
					Data:       rapid.MapOf(word, word).Draw(t, "data"),
				}})
			}
			tr := traceOf(trace.Result{}, "", events...)
			for i, e := range events {
				NewWithT(t).Expect(whole(tr, tr.Events[i].Change.New)).To(MatchJSON(asJSON(e.(*kube.Change).New)))
			}
		})
	})

	It("puts a lane after the event that caused it", func() {
		r := record.New()
		early, late := kube.Stamp{At: time.Unix(1, 0)}, kube.Stamp{At: time.Unix(2, 0)}
		r.Lane(&judge.Lane{Stamp: early, Name: "timer"})
		r.Lane(&judge.Lane{Stamp: late, Name: "effect"})
		r.Observe(&kube.Step{Stamp: late, Detail: "cause"})
		r.Observe(&kube.Step{Stamp: late, Detail: "next"})
		Expect(asJSON(r.Trace(trace.Result{}, "").Events)).To(MatchRegexp("timer.*cause.*effect.*next"))
	})

	It("counts from time zero, stores a state once, and keeps what a call was told", func() {
		at := func(s int64) kube.Stamp { return kube.Stamp{At: time.Unix(s, 0)} }
		old := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "c", ResourceVersion: "1"}}
		current := old.DeepCopy()
		current.ResourceVersion = "2"
		tr := traceOf(trace.Result{}, "",
			&kube.Change{Stamp: at(90), Key: key, New: old},
			&kube.TimeZero{Stamp: at(100)},
			&kube.Change{Stamp: at(101), Key: key, Old: old, New: current},
			&kube.CacheRead{Stamp: at(102), Key: key, Seen: old.DeepCopy(), Count: 1, Stale: []kube.Staleness{{Key: key, Seen: old.DeepCopy(), True: current}}},
			&kube.Call{Stamp: at(103), Request: kube.Request{Verb: kube.Patch, Patch: []byte("{}")}, Err: apierrors.NewTooManyRequests("later", 1)},
		)
		Expect(tr.Objects).To(HaveLen(2))
		Expect([]float64{tr.Events[0].At, tr.Events[1].At}).To(Equal([]float64{-10, 1}))
		Expect(tr.Events[2].Read.Stale).To(Equal([]trace.Staleness{{Key: 1, Seen: 1, True: 2}}))
		Expect(tr.Events[3].Call).To(Equal(&trace.Call{Verb: "patch", Key: 2, Body: "{}", Error: "later", Code: 429}))
	})
})

var _ = Describe("Redaction", func() {
	const value = "hunter2 \"swordfish\""
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	key := kube.Key{Kind: kube.SecretKind, Namespace: "n", Name: "db"}
	secret := &corev1.Secret{Data: map[string][]byte{"password": []byte(value)}}
	refused := func(patch string) kube.Event {
		return &kube.Call{Request: kube.Request{Verb: kube.Patch, Kind: kube.SecretKind.WithVersion("v1"), Patch: []byte(patch)}, Err: fmt.Errorf("refused: %s", patch)}
	}
	// leaky quotes the value in every place and spelling, before its source makes it known.
	leaky := func(scenario string, source ...kube.Event) string {
		raw := []byte(value)
		text := fmt.Sprintf("%s %q %v %x %s", value, value, raw, raw, encoded)
		copied := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"a": text}}, Data: map[string]string{"url": text}}
		violations := []trace.Violation{{Message: text, Details: []string{text}}}
		return asJSON(traceOf(
			trace.Result{Violations: violations, Losses: violations, Reason: text, Notes: []string{text}, Faults: []trace.FaultRecord{{Detail: text}}},
			scenario+"\n# "+value+"\n",
			append([]kube.Event{
				&kube.Log{Message: text, Fields: []string{"k", text}},
				&kube.ReconcileEnd{Err: fmt.Errorf("%s", text), Panic: text},
				&kube.Step{Detail: text},
				&kube.Effect{Data: map[string]string{"k": text}},
				&kube.Change{Key: kube.Key{Kind: kube.ConfigMapKind}, New: copied},
				&kube.Call{Request: kube.Request{Verb: kube.Create, Object: copied}},
				&kube.Call{Request: kube.Request{Verb: kube.Patch, Patch: []byte(asJSON(copied))}},
			}, source...)...))
	}
	revealing := Or(ContainSubstring("hunter2"), ContainSubstring("swordfish"), ContainSubstring(encoded[:12]), ContainSubstring("104 117 110"), ContainSubstring("68756e74"))

	It("hides a token, and not the name of the namespace that comes with it", func() {
		token := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "store"}, Data: map[string][]byte{"token": []byte(value), "namespace": []byte("store")}}
		text := leaky("", &kube.Change{Key: key, New: token}, &kube.Log{Message: "looking in store"})
		Expect(text).To(And(Not(revealing), ContainSubstring("looking in store")))
	})

	It("leaves text alone that is no Secret's", func() { Expect(leaky("")).To(revealing) })

	DescribeTable("hides a value everywhere, wherever it came from", func(scenario string, source ...kube.Event) {
		Expect(leaky(scenario, source...)).To(And(Not(revealing), ContainSubstring("(redacted 1)"), Not(ContainSubstring("Not shown"))))
	},
		Entry("a stored Secret", "", &kube.Change{Key: key, New: secret}),
		Entry("a last-applied annotation", "", &kube.Change{Key: key, New: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: asJSON(secret)},
		}}}),
		Entry("a refused create", "", &kube.Call{Request: kube.Request{Verb: kube.Create, Kind: kube.SecretKind.WithVersion("v1"), Object: secret}}),
		Entry("a merge patch", "", refused(`{"stringData":{"p":`+asJSON(value)+`}}`)),
		Entry("a JSON patch", "", refused(`[{"op":"add","path":"/data/p","value":"`+encoded+`"}]`)),
		Entry("a manifest in the scenario", "objects: [{kind: Secret, data: {p: "+encoded+"}}]"),
		Entry("a step that never fired", "patch:\n  kind: Secret\n  merge:\n    stringData:\n      p: >-\n        hunter2\n        \"swordfish\""),
		Entry("an anchor", "a: &a {p: '"+value+"'}\nb: {kind: Secret, stringData: {<<: *a}}"),
	)

	It("shows that a value changed, and does not hunt for a short one", func() {
		short := &corev1.Secret{Data: map[string][]byte{"password": []byte("on")}}
		tr := traceOf(trace.Result{}, "", &kube.Change{Key: key, Old: secret, New: short}, &kube.Log{Message: "going on"})
		Expect(whole(tr, 1)).To(ContainSubstring(`"password":"(redacted 1)"`))
		Expect(whole(tr, 2)).To(ContainSubstring(`"password":"(redacted 2)"`))
		Expect(tr.Events[1].Log.Message).To(Equal("going on"))
		Expect(secret.Data).To(HaveKeyWithValue("password", []byte(value)))
	})
})
