package harness_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorate-dev/quorate/harness"
)

// settling is a scenario that makes the ConfigMap a at 1s, and is judged as a sweep's runs are.
const settling = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: settling}
duration: 40m
sweep: {settles: true}
cluster: {nodes: [{name: worker}]}
steps:
  - {at: 1s, apply: &a {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}}
`

const (
	deleteA = "  - {at: 1m, delete: {kind: ConfigMap, namespace: app, name: a}}\n"
	remakeA = deleteA + "  - {at: 2m, apply: *a}\n"
)

// onA acts on the ConfigMap a, for as long as it exists.
func onA(act func(context.Context, client.Client, *corev1.ConfigMap) error) harness.Operator {
	return onConfigMaps("on-a", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		var cm corev1.ConfigMap
		if err := c.Get(ctx, req.NamespacedName, &cm); err != nil || req.Name != "a" {
			return client.IgnoreNotFound(err)
		}
		return act(ctx, c, &cm)
	})
}

func ownedBy(cm *corev1.ConfigMap, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cm.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{
		{APIVersion: "v1", Kind: "ConfigMap", Name: cm.Name, UID: cm.UID, Controller: new(true)},
	}}
}

func podOf(cm *corev1.ConfigMap, name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: ownedBy(cm, name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.test/app"}}}}
}

func failuresOf(explore func(harness.T, harness.Operator, ...string), op harness.Operator, text string) []string {
	GinkgoT().Setenv("QUORATE_OUT", GinkgoT().TempDir())
	t := &spyT{T: GinkgoT()}
	explore(t, op, scenarioFile(text))
	return t.failures
}

var _ = Describe("A run that must settle", func() {
	finalizing := func(lets bool) harness.Operator {
		return onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if going := cm.DeletionTimestamp != nil; !going && controllerutil.AddFinalizer(cm, "example.test/own") || going && lets && controllerutil.RemoveFinalizer(cm, "example.test/own") {
				return c.Update(ctx, cm)
			}
			return nil
		})
	}

	DescribeTable("ends each deletion", func(op harness.Operator, steps string, stuck bool) {
		found := failuresOf(harness.Run, op, settling+steps+deleteA)
		if stuck {
			Expect(found).To(ConsistOf(And(ContainSubstring("DeletionsEnd"), ContainSubstring("finalizer example.test/own"))))
		} else {
			Expect(found).To(BeEmpty())
		}
	},
		Entry("which a kept finalizer does not", finalizing(false), "", true),
		Entry("as a removed one does", finalizing(true), "", false),
		Entry("unless another object still names it", finalizing(false),
			"  - {at: 2s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: user, namespace: app}, data: {uses: a}}}\n", false),
		Entry("though one in another namespace has that name in it", finalizing(false),
			"  - {at: 2s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: user, namespace: far}, data: {uses: a}}}\n", true),
		Entry("unless it is protected", finalizing(false),
			"  - {at: 2s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {metadata: {annotations: {example.test/deletion-protection: 'true'}}}}}\n", false),
		Entry("unless a drawn value may be why", finalizing(false),
			"  - {at: 2s, optional: true, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {keep: always}}}}\n", false),
		Entry("unless someone else's finalizer holds it too", finalizing(false),
			"  - {at: 2s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {metadata: {finalizers: [example.test/own, example.test/other]}}}}\n", false),
	)

	It("ends a deletion with the namespace too, in which a clean-up can make nothing", func() {
		needsAPod := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if cm.DeletionTimestamp == nil {
				controllerutil.AddFinalizer(cm, "example.test/own")
			} else if err := client.IgnoreAlreadyExists(c.Create(ctx, podOf(cm, "clean-up"))); err != nil {
				return err
			} else {
				controllerutil.RemoveFinalizer(cm, "example.test/own")
			}
			return c.Update(ctx, cm)
		})
		Expect(failuresOf(harness.Run, needsAPod, settling+deleteA)).To(BeEmpty())
		GinkgoT().Setenv("QUORATE_RUNS", "26")
		Expect(failuresOf(harness.Fuzz, needsAPod, settling)).To(ConsistOf(ContainSubstring("never lets a deleted ConfigMap go")))
		Expect(failuresOf(harness.Fuzz, finalizing(true), settling)).To(BeEmpty())
		const untimed = "  - {when: {kind: ConfigMap, namespace: app, name: a, cel: 'true'}, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: new}}}}\n"
		Expect(failuresOf(harness.Fuzz, needsAPod, settling+untimed)).To(ConsistOf(ContainSubstring("never lets")), "the story's own patch is no drawn value")
	})

	It("stops failing after a fault, but may go on refusing a value", func() {
		const lostReply = "  - {at: 0s, apiFault: {verb: create, kind: Secret, error: LostReply, count: 1}}\n"
		insists := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if cm.Data["made"] != "" {
				return nil
			}
			if err := c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(cm, "twin")}); err != nil {
				return err
			}
			cm.Data = map[string]string{"made": "yes"}
			return c.Update(ctx, cm)
		})
		refuses := onA(func(context.Context, client.Client, *corev1.ConfigMap) error { return errors.New("no such flavour") })
		Expect(failuresOf(harness.Run, insists, settling+lostReply)).To(ConsistOf(And(ContainSubstring("ErrorsEnd"), ContainSubstring("already exists"))))
		Expect(failuresOf(harness.Run, twins, settling+lostReply)).To(BeEmpty())
		Expect(failuresOf(harness.Run, refuses, settling+lostReply)).To(BeEmpty())
		Expect(failuresOf(harness.Run, refuses, settling)).To(BeEmpty())
	})

	It("is not excused for one object because many others fail without faults too", func() {
		op := onConfigMaps("refuses-many", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			if req.Name != "late" {
				return errors.New("no such flavour")
			}
			return c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}})
		})
		text := settling + "  - {at: 0s, apiFault: {verb: create, kind: Secret, error: LostReply, count: 1}}\n"
		for i := range 5 {
			text += fmt.Sprintf("  - {at: 1s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: refused-%d, namespace: app}}}\n", i)
		}
		text += "  - {at: 15m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: app}}}\n"
		Expect(failuresOf(harness.Run, op, text)).To(ConsistOf(ContainSubstring("still fails to reconcile app/late")))
	})

	DescribeTable("stops replacing pods", func(rounds, found int) {
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			for i := range rounds {
				pod := podOf(cm, fmt.Sprint("app-", i))
				if err := c.Create(ctx, pod); err != nil {
					return err
				}
				if time.Sleep(time.Minute); ctx.Err() != nil {
					return nil
				}
				if err := c.Delete(ctx, pod); err != nil {
					return err
				}
			}
			return nil
		})
		Expect(failuresOf(harness.Run, op, settling)).To(And(HaveLen(found), Not(ContainElement(Not(ContainSubstring("ReplacementsEnd"))))))
	}, Entry("after a few", 8, 0), Entry("and does not go on", 30, 1))

	DescribeTable("gives no object an owner that has been made again", func(remembers bool, found int) {
		var first *corev1.ConfigMap
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if first == nil || !remembers || cm.CreationTimestamp.Equal(&first.CreationTimestamp) {
				first = cm
			}
			time.Sleep(15 * time.Second)
			return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(first, "twin")}))
		})
		const touch = "  - {at: 3m, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: new}}}}\n"
		Expect(failuresOf(harness.Run, op, settling+remakeA+touch)).To(And(HaveLen(found), Not(ContainElement(Not(ContainSubstring("OwnersLive"))))))
	}, Entry("as one that it remembers is", true, 1), Entry("and passes with the one that is there", false, 0))

	It("is swept with the old object's children still in its cache", func() {
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if cm.Data["made"] != "" {
				return nil
			}
			twin := &corev1.Secret{ObjectMeta: ownedBy(cm, "twin")}
			if c.Get(ctx, client.ObjectKeyFromObject(twin), &corev1.Secret{}) != nil {
				if err := client.IgnoreAlreadyExists(c.Create(ctx, twin)); err != nil {
					return err
				}
			}
			cm.Data = map[string]string{"made": "yes"}
			return c.Update(ctx, cm)
		})
		GinkgoT().Setenv("QUORATE_RUNS", "16")
		Expect(failuresOf(harness.Fuzz, op, settling+remakeA)).To(ContainElement(ContainSubstring("Secret app/twin is missing")))
	})

	It("goes on past an optional edit that is refused, and past no other", func() {
		const invalid = "  - {at: 1m, %spatch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {'not a key': x}}}}\n"
		Expect(failuresOf(harness.Run, twins, settling+fmt.Sprintf(invalid, "optional: true, "))).To(BeEmpty())
		Expect(failuresOf(harness.Run, twins, settling+fmt.Sprintf(invalid, ""))).To(ConsistOf(ContainSubstring("not a key")))

		const overtaken = "  - {at: 2m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {v: late}}}\n" +
			"  - {at: 1m, optional: true, patch: {kind: ConfigMap, namespace: app, name: a, merge: {immutable: true}}}\n"
		Expect(failuresOf(harness.Run, twins, settling+overtaken)).To(ConsistOf(ContainSubstring("optional step had run before it")))

		GinkgoT().Setenv("QUORATE_RUNS", "64")
		Expect(failuresOf(harness.Fuzz, finalizing(true), settling+fmt.Sprintf(invalid, "optional: true, "))).To(BeEmpty(), "in a story with drawn edits")
	})
})
