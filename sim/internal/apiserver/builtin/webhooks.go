package builtin

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const webhookTimeoutSeconds = 10

func defaultValidating(config *admissionv1.ValidatingWebhookConfiguration) {
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		orNew(&hook.FailurePolicy, admissionv1.Fail)
		orNew(&hook.MatchPolicy, admissionv1.Equivalent)
		orNew(&hook.NamespaceSelector, metav1.LabelSelector{})
		orNew(&hook.ObjectSelector, metav1.LabelSelector{})
		orNew(&hook.TimeoutSeconds, webhookTimeoutSeconds)
		defaultRoute(hook.Rules, hook.ClientConfig.Service)
	}
}

func defaultMutating(config *admissionv1.MutatingWebhookConfiguration) {
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		orNew(&hook.FailurePolicy, admissionv1.Fail)
		orNew(&hook.MatchPolicy, admissionv1.Equivalent)
		orNew(&hook.NamespaceSelector, metav1.LabelSelector{})
		orNew(&hook.ObjectSelector, metav1.LabelSelector{})
		orNew(&hook.TimeoutSeconds, webhookTimeoutSeconds)
		orNew(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		defaultRoute(hook.Rules, hook.ClientConfig.Service)
	}
}

func defaultRoute(rules []admissionv1.RuleWithOperations, service *admissionv1.ServiceReference) {
	for i := range rules {
		orNew(&rules[i].Scope, admissionv1.AllScopes)
	}
	if service != nil {
		orNew(&service.Port, 443)
	}
}
