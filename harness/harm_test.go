package harness_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness"
)

var _ = Describe("Harm on the way", func() {
	compared := strings.Replace(settling, "settles: true", "sameEndState: true", 1)
	const (
		restart = "  - {at: 5m, crashController: {}}\n"
		edit    = "  - {at: %s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: %s}}}}\n"
	)
	// whenOld makes objects, and then does more if a was made a while ago: after a restart, or an edit.
	whenOld := func(objects func(*corev1.ConfigMap) []client.Object, more func(context.Context, client.Client, []client.Object) error) harness.Operator {
		return onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) (err error) {
			create := func() {
				for _, obj := range objects(cm) {
					err = errors.Join(err, client.IgnoreAlreadyExists(c.Create(ctx, obj)))
				}
			}
			if create(); err == nil && time.Since(cm.CreationTimestamp.Time) > time.Minute {
				err = more(ctx, c, objects(cm))
				time.Sleep(20 * time.Second)
				create()
			}
			return err
		})
	}
	password := func(cm *corev1.ConfigMap) []client.Object {
		return []client.Object{&corev1.Secret{ObjectMeta: ownedBy(cm, "login"), StringData: map[string]string{"password": rand.String(12)}}}
	}
	update := func(ctx context.Context, c client.Client, objects []client.Object) error {
		return c.Update(ctx, objects[0])
	}

	It("is a password that is written again, unless the clean run does so too or the field is ignored", func() {
		op := whenOld(password, update)
		found := failuresOf(harness.Run, op, compared+restart)
		Expect(found).To(ConsistOf(ContainSubstring("replaced the generated value data.password of Secret app/login")))
		Expect(failuresOf(harness.Run, op, compared+fmt.Sprintf(edit, "5m1s", "new")+restart)).To(BeEmpty())
		ignored := strings.Replace(compared, "true}", "true, ignore: [{kind: Secret, fields: [data]}]}", 1)
		Expect(failuresOf(harness.Run, op, ignored+restart)).To(BeEmpty())
	})

	It("is a deletion of something that the story itself deletes later", func() {
		op := whenOld(password, func(ctx context.Context, c client.Client, objects []client.Object) error {
			return c.Delete(ctx, objects[0])
		})
		for _, later := range []string{
			strings.Replace(deleteA, "1m", "10m", 1),
			"  - {at: 5m50s, cordon: {node: worker-0, for: 5s}}\n" + strings.Replace(deleteA, "1m", "6m", 1),
		} {
			Expect(failuresOf(harness.Run, op, compared+restart+later)).To(ConsistOf(ContainSubstring("deleted Secret app/login, which the run without faults kept")))
		}
	})

	It("is a deletion that Kubernetes makes of what was given a dead owner", func() {
		op := whenOld(password, func(ctx context.Context, c client.Client, objects []client.Object) error {
			objects[0].GetOwnerReferences()[0].UID = "gone"
			return update(ctx, c, objects)
		})
		Expect(failuresOf(harness.Run, op, compared+restart)).To(ConsistOf(ContainSubstring("and so Kubernetes deleted Secret app/login")))
	})

	It("is a Service that is left with no pod for a while", func() {
		served := func(cm *corev1.ConfigMap) []client.Object {
			pod := podOf(cm, "app")
			pod.Labels = map[string]string{"app": "a"}
			return []client.Object{pod, &corev1.Service{ObjectMeta: ownedBy(cm, "app"), Spec: corev1.ServiceSpec{ClusterIP: "None", Selector: pod.Labels}}}
		}
		op := whenOld(served, func(ctx context.Context, c client.Client, objects []client.Object) error {
			label := func(value string) error {
				return c.Patch(ctx, objects[0], client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"metadata":{"labels":{"app":%q}}}`, value)))
			}
			return errors.Join(label("none"), label("a"))
		})
		Expect(failuresOf(harness.Run, op, compared+restart)).To(ConsistOf(ContainSubstring("leaves Service app/app with no ready pod")))
	})

	It("is not what was made for an owner that had just gone", func() {
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			time.Sleep(5 * time.Second)
			return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(cm, "twin")}))
		})
		const lag = "  - {at: 50s, informerLag: {delay: 80s, for: 3m}}\n"
		Expect(failuresOf(harness.Run, op, compared+fmt.Sprintf(edit, "55s", "new")+remakeA+lag)).To(BeEmpty())
	})

	It("is not what an operator leaves unmended after a drawn value that it does not act on", func() {
		const failing = "  - {at: 0s, apiFault: {verb: create, kind: Secret, error: ServerError, count: 1}}\n"
		careless := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if cm.Data["v"] == "" {
				_ = c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(cm, "twin")})
			}
			return nil
		})
		refused := fmt.Sprintf(edit, "10m", "refused")
		Expect(failuresOf(harness.Run, careless, compared+refused+failing)).To(ConsistOf(ContainSubstring("Secret app/twin is missing")))
		Expect(failuresOf(harness.Run, careless, compared+strings.Replace(refused, "patch:", "optional: true, patch:", 1)+failing)).To(BeEmpty())
	})

	It("is not what a controller makes from a spec whose edit it has yet to see", func() {
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				var twin corev1.Secret
				if c.Get(ctx, client.ObjectKeyFromObject(cm), cm) == nil && c.Get(ctx, client.ObjectKey{Namespace: "app", Name: "twin"}, &twin) != nil {
					_ = c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(cm, "twin"), StringData: cm.Data})
				}
			}
			return nil
		})
		steps := fmt.Sprintf(edit, "2m", "new") + "  - {at: 2m5s, delete: {kind: Secret, namespace: app, name: twin}}\n"
		Expect(failuresOf(harness.Run, op, compared+steps+"  - {at: 110s, informerLag: {kind: ConfigMap, delay: 1m, for: 2m}}\n")).To(BeEmpty())
	})

	It("is not the lack of what only an edit that was soon undone would have left", func() {
		// It keeps a Secret for each value that it has seen, as StatefulSets keep volumes.
		op := onA(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Secret{ObjectMeta: ownedBy(cm, "for-"+cm.Data["v"]+"0")}))
		})
		edits := fmt.Sprintf(edit, "2m", "brief") + fmt.Sprintf(edit, "2m10s", "final")
		Expect(failuresOf(harness.Run, op, compared+edits+"  - {at: 110s, crashController: {down: 1m}}\n")).To(BeEmpty())
	})
})
