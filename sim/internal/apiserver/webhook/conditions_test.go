package webhook

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/kube"
)

func TestMatchConditions(t *testing.T) {
	const failing = `object.missing == 1`
	errCalled := errors.New("the webhook was called")
	called := MatchError(ContainSubstring(errCalled.Error()))
	for name, c := range map[string]struct {
		expressions []string
		policy      registrationv1.FailurePolicyType
		want        types.GomegaMatcher
	}{
		"all true": {[]string{
			`object.metadata.name == "a" && oldObject == null`, `request.options.kind == "CreateOptions" && !has(request.subResource)`,
			`request.userInfo.username == "me" && request.namespace == "n" && request.resource.resource == "pods"`,
		}, registrationv1.Fail, called},
		"one false":              {[]string{`true`, `request.dryRun`}, registrationv1.Fail, Succeed()},
		"false outweighs errors": {[]string{failing, `false`}, registrationv1.Fail, Succeed()},
		"an error under Fail":    {[]string{failing}, registrationv1.Fail, Satisfy(apierrors.IsForbidden)},
		"an error under Ignore":  {[]string{failing}, registrationv1.Ignore, Succeed()},
		"the authorizer":         {[]string{`authorizer.path("/").check("get").allowed()`}, registrationv1.Ignore, Satisfy(kube.IsNotModelled)},
	} {
		t.Run(name, func(t *testing.T) {
			all := []string{"*"}
			h := &hook{MutatingWebhook: registrationv1.MutatingWebhook{FailurePolicy: &c.policy, Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create}, Rule: registrationv1.Rule{APIGroups: all, APIVersions: all, Resources: all},
			}}}}
			for _, expression := range c.expressions {
				h.MatchConditions = append(h.MatchConditions, registrationv1.MatchCondition{Expression: expression})
			}
			chain := &Chain{validating: []*hook{h}, conditions: &Conditions{}, call: func(*registrationv1.WebhookClientConfig, time.Duration, []byte) ([]byte, error) {
				return nil, errCalled
			}}
			NewWithT(t).Expect(chain.Validate(&Review{
				Target: Target{Operation: admissionv1.Create, Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: "n"},
				Name:   "a", User: authenticationv1.UserInfo{Username: "me"}, Object: map[string]any{"metadata": map[string]any{"name": "a"}},
			})).To(c.want)
		})
	}
}
