package builtin

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const webhookTimeoutSeconds = 10

func defaultValidating(config *admissionv1.ValidatingWebhookConfiguration) {
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		setIfNil(&hook.FailurePolicy, admissionv1.Fail)
		setIfNil(&hook.MatchPolicy, admissionv1.Equivalent)
		setIfNil(&hook.NamespaceSelector, metav1.LabelSelector{})
		setIfNil(&hook.ObjectSelector, metav1.LabelSelector{})
		setIfNil(&hook.TimeoutSeconds, webhookTimeoutSeconds)
		defaultRulesAndPort(hook.Rules, hook.ClientConfig.Service)
	}
}

func defaultMutating(config *admissionv1.MutatingWebhookConfiguration) {
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		setIfNil(&hook.FailurePolicy, admissionv1.Fail)
		setIfNil(&hook.MatchPolicy, admissionv1.Equivalent)
		setIfNil(&hook.NamespaceSelector, metav1.LabelSelector{})
		setIfNil(&hook.ObjectSelector, metav1.LabelSelector{})
		setIfNil(&hook.TimeoutSeconds, webhookTimeoutSeconds)
		setIfNil(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		defaultRulesAndPort(hook.Rules, hook.ClientConfig.Service)
	}
}

func defaultRulesAndPort(rules []admissionv1.RuleWithOperations, service *admissionv1.ServiceReference) {
	for i := range rules {
		setIfNil(&rules[i].Scope, admissionv1.AllScopes)
	}
	if service != nil {
		setIfNil(&service.Port, 443)
	}
}
