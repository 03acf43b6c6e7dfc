package apiserver_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("A ServiceAccount", func() {
	var s *server
	account := func() *corev1.ServiceAccount { return &corev1.ServiceAccount{ObjectMeta: named("robot")} }
	secret := func() *corev1.Secret { return &corev1.Secret{ObjectMeta: named("anchor")} }
	BeforeEach(func() { s = newServer(Default, 1) })

	DescribeTable("has tokens that end", func(end func(), words string) {
		s.create(account())
		s.create(secret())
		req := s.request(kube.Create, account())
		req.Subresource, req.Object = "token", &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: "anchor"},
		}}
		spec := authenticationv1.TokenReviewSpec{Token: s.must(req).(*authenticationv1.TokenRequest).Status.Token}
		Expect(s.create(&authenticationv1.TokenReview{Spec: spec})).To(HaveField("Status.User.Username", kube.UserOf("default", "robot")))
		end()
		Expect(s.create(&authenticationv1.TokenReview{Spec: spec})).To(And(HaveField("Status.Authenticated", false), HaveField("Status.Error", ContainSubstring(words))))
	},
		Entry("in time", func() { s.clock.now = s.clock.now.Add(62 * time.Minute) }, "expired"),
		Entry("with their object", func() { s.must(s.request(kube.Delete, secret())) }, "invalidated"),
		Entry("when it is made anew", func() {
			s.must(s.request(kube.Delete, account()))
			s.create(account())
		}, "invalidated"),
	)

	It("is the user that webhooks see", func() {
		uid := s.create(account()).GetUID()
		var seen authenticationv1.UserInfo
		hook := &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
			seen = r.UserInfo
			return admission.Allowed("")
		})}
		s.SetWebhooks(nil, []*registrationv1.ValidatingWebhookConfiguration{{Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "secrets.example.com", ClientConfig: registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Path: new("/check")}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}}}}, func() http.Handler { return hook })
		req := s.request(kube.Create, secret())
		req.User = kube.UserOf("default", "robot")
		s.must(req)
		Expect(seen).To(Equal(authenticationv1.UserInfo{
			Username: req.User, UID: string(uid), Groups: []string{"system:serviceaccounts", "system:serviceaccounts:default", "system:authenticated"},
		}))
	})
})
