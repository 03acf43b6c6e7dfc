package harness_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness"
)

const afterTwin = `  - when: {kind: Secret, namespace: app, name: a, cel: 'true'}
    patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: first}}}
`

// marksFirst notes that it has made a twin before making it.
func marksFirst(ctx context.Context, c client.Client, req ctrl.Request) error {
	var cm corev1.ConfigMap
	if err := c.Get(ctx, req.NamespacedName, &cm); err != nil || req.Name != "a" || cm.Labels["done"] != "" {
		return client.IgnoreNotFound(err)
	}
	cm.Labels = map[string]string{"done": "yes"}
	if err := c.Update(ctx, &cm); err != nil {
		return err
	}
	return createTwin(ctx, c, req)
}

// keepsOne keeps one Secret with a generated name. After an error it tries again
// without looking, or starts afresh, and then deletes what is too many.
func keepsOne(afresh bool) harness.Operator {
	return onConfigMaps("keeps-one", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		secret := func() *corev1.Secret {
			return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, GenerateName: "one-"}}
		}
		var secrets corev1.SecretList
		for time.Sleep(time.Second); req.Name == "a"; time.Sleep(time.Second) {
			if err := c.List(ctx, &secrets, client.InNamespace(req.Namespace)); err != nil || len(secrets.Items) == 1 {
				return err
			}
			if len(secrets.Items) > 1 {
				_ = c.Delete(ctx, &secrets.Items[0])
			} else if err := c.Create(ctx, secret()); err != nil && afresh {
				_ = c.DeleteAllOf(ctx, secret(), client.InNamespace(req.Namespace))
			} else if err != nil {
				_ = c.Create(ctx, secret())
			}
		}
		return nil
	})
}

var _ = Describe("A sweep", func() {
	failures := func(op harness.Operator, text string) []string {
		GinkgoT().Setenv("QUORATE_OUT", GinkgoT().TempDir())
		t := &spyT{T: GinkgoT()}
		harness.Sweep(t, op, scenarioFile(text))
		return t.failures
	}

	It("fails a controller that gets stuck before a step which waits for it", func() {
		Expect(failures(onConfigMaps("marks-first", marksFirst), oneConfigMap+afterTwin)).To(ConsistOf(ContainSubstring("ends without a Secret")))
		Expect(failures(twins, oneConfigMap+afterTwin)).To(BeEmpty())
	})

	It("does not blame the controller when a fault lets one edit overtake another", func() {
		slow := onConfigMaps("slow", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			if req.Name != "a" {
				return nil
			}
			if err := createTwin(ctx, c, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "app", Name: "early"}}); err != nil {
				return err
			}
			return createTwin(ctx, c, req)
		})
		Expect(failures(slow, oneConfigMap+afterTwin+`  - {at: 1500ms, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: second}}}}
expect: [{atEnd: {kind: ConfigMap, namespace: app, name: a, cel: object.data.v == "second"}}]`)).To(BeEmpty())
	})

	It("keeps the scenario's own crash in the run that it compares with", func() {
		// The controller is down for all of the brief ConfigMap's life, so it rightly makes no twin of that.
		const unseen = `  - {at: 10s, crashController: {down: 1m}}
  - {at: 20s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: brief, namespace: app}}}
  - {at: 30s, delete: {kind: ConfigMap, namespace: app, name: brief}}
`
		keeps := onConfigMaps("keeps-twins", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			var cm corev1.ConfigMap
			if err := c.Get(ctx, req.NamespacedName, &cm); err != nil || req.Name != "a" && (req.Name != "brief" || time.Since(cm.CreationTimestamp.Time) > 10*time.Second) {
				return client.IgnoreNotFound(err)
			}
			return createTwin(ctx, c, req)
		})
		Expect(failures(keeps, oneConfigMap+unseen)).To(BeEmpty())
	})

	It("lets a controller take back a replica too many, but not replace one", func() {
		Expect(failures(keepsOne(false), oneConfigMap)).To(BeEmpty())
		Expect(failures(keepsOne(true), oneConfigMap)).To(ConsistOf(ContainSubstring("deletes a Secret that the clean run kept")))
	})
})
