package differential_test

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const hookedLabel = "hooked"

// hookHandlers act on what the label and the annotation named "hook" ask for.
func hookHandlers() map[string]http.Handler {
	return map[string]http.Handler{
		"/mutate": &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
			annotations := metadataOf(r.Object.Raw).Annotations
			if annotations == nil {
				annotations = map[string]string{}
			}
			annotations["seen"] = string(r.Operation) + " " + r.Resource.Version + " " + r.Resource.Resource + " " + r.SubResource
			return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/metadata/annotations", Value: annotations})
		})},
		"/validate": &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
			if r.Operation == admissionv1.Delete && metadataOf(r.OldObject.Raw).Labels["hook"] == "keep" {
				return admission.Denied("it is to be kept")
			}
			if m := metadataOf(r.Object.Raw); m.Annotations["hook"] == "deny" {
				return admission.Denied("it was " + m.Annotations["seen"])
			}
			return admission.Allowed("")
		})},
	}
}

func metadataOf(raw []byte) *metav1.ObjectMeta {
	var obj metav1.PartialObjectMetadata
	if len(raw) > 0 {
		check(json.Unmarshal(raw, &obj))
	}
	return &obj.ObjectMeta
}

// hookConfigurations send the hooked namespaces' objects to the handlers, or to paths that have none.
func hookConfigurations(url string, authority []byte) (*registrationv1.MutatingWebhookConfiguration, *registrationv1.ValidatingWebhookConfiguration) {
	rules := func(resources []string, operations ...registrationv1.OperationType) []registrationv1.RuleWithOperations {
		return []registrationv1.RuleWithOperations{{Operations: operations, Rule: registrationv1.Rule{
			APIGroups: []string{"*"}, APIVersions: []string{"v1"}, Resources: resources, Scope: new(registrationv1.NamespacedScope),
		}}}
	}
	labelled := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	hook := func(name string, objects *metav1.LabelSelector, policy registrationv1.FailurePolicyType) registrationv1.ValidatingWebhook {
		return registrationv1.ValidatingWebhook{
			Name: name + ".hooks.example.com", ClientConfig: registrationv1.WebhookClientConfig{URL: new(url + "/" + name), CABundle: authority},
			Rules: rules([]string{"*"}, registrationv1.OperationAll), NamespaceSelector: labelled(hookedLabel, "true"), ObjectSelector: objects,
			FailurePolicy: &policy, SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}
	}
	broken := hook("broken", labelled("hook", "broken"), registrationv1.Fail)
	broken.MatchConditions = []registrationv1.MatchCondition{
		{Name: "updates", Expression: `request.operation == "UPDATE" && object.metadata.name == "a"`},
		{Name: "request", Expression: `request.options.kind == "UpdateOptions" && !has(request.subResource) && oldObject != null`},
	}
	m, name := hook("mutate", labelled("hook", "mutate"), registrationv1.Fail), metav1.ObjectMeta{Name: "hooks"}
	mutate := registrationv1.MutatingWebhook{
		Name: m.Name, ClientConfig: m.ClientConfig, Rules: rules([]string{"*", "*/status"}, registrationv1.Create, registrationv1.Update),
		NamespaceSelector: m.NamespaceSelector, ObjectSelector: m.ObjectSelector, SideEffects: m.SideEffects, AdmissionReviewVersions: m.AdmissionReviewVersions,
	}
	return &registrationv1.MutatingWebhookConfiguration{ObjectMeta: name, Webhooks: []registrationv1.MutatingWebhook{mutate}},
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: name, Webhooks: []registrationv1.ValidatingWebhook{
			hook("validate", nil, registrationv1.Fail), broken, hook("optional", labelled("hook", "optional"), registrationv1.Ignore),
		}}
}
