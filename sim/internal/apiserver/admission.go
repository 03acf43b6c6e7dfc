package apiserver

import (
	"cmp"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/webhook"
	"github.com/quorate-dev/quorate/sim/kube"
)

// mutate runs the server's own mutating plugins, and then the webhooks.
func (c *call) mutate(obj, old rules.Object) (rules.Object, error) {
	if err := c.admit(obj, old); err != nil {
		return nil, err
	}
	review, err := c.review(operationOn(old), obj, old, true)
	if review == nil {
		return obj, err
	}
	if changed, err := c.detectWebhookWrite(func() (bool, error) { return c.webhooks.Mutate(review) }); !changed {
		return obj, err
	}
	if obj, err = c.kind.Decode(&unstructured.Unstructured{Object: review.Object}, false); err != nil {
		return nil, err
	}
	if err := c.checkAddress(obj); err != nil {
		return nil, err
	}
	return obj, c.admit(obj, old)
}

func (c *call) admit(obj, old rules.Object) error {
	if c.subresource != "" {
		return nil
	}
	return c.kind.AdmitMutating(obj, old, c)
}

// callAllWebhooks calls the mutating and then the validating webhooks, for a request that their patches cannot change.
func (c *call) callAllWebhooks(operation admissionv1.Operation, obj, old rules.Object) error {
	if err := c.callWebhooks(operation, obj, old, true); err != nil {
		return err
	}
	return c.callWebhooks(operation, obj, old, false)
}

func (c *call) callWebhooks(operation admissionv1.Operation, obj, old rules.Object, mutating bool) error {
	review, err := c.review(operation, obj, old, mutating)
	if review == nil {
		return err
	}
	_, err = c.detectWebhookWrite(func() (bool, error) {
		if mutating {
			return c.webhooks.Mutate(review)
		}
		return false, c.webhooks.Validate(review)
	})
	return err
}

// detectWebhookWrite runs f, and ends the run if a webhook wrote the object under review. A real server would restart
// the request, which is not modelled.
func (c *call) detectWebhookWrite(f func() (bool, error)) (bool, error) {
	before := c.stored()
	changed, err := f()
	if c.stored() != before {
		return false, kube.NotModelled("a webhook that writes the object of %s", c.req)
	}
	return changed, err
}

// review describes the call to webhooks. It is nil if no rule covers the call.
func (c *call) review(operation admissionv1.Operation, obj, old rules.Object, mutating bool) (_ *webhook.Review, err error) {
	if c.webhooks == nil || c.key.Kind.Group == registrationv1.GroupName {
		return nil, nil
	}
	traits := c.kind.traits
	target := webhook.Target{
		Operation: operation, Resource: traits.Kind.GroupVersion().WithResource(traits.Plural), Subresource: c.subresource, Namespace: c.key.Namespace,
	}
	if versions := c.now().versions[c.key.Kind]; traits.Custom || len(versions) > 1 {
		for _, r := range versions {
			target.Versions = append(target.Versions, r.traits.Kind.Version)
		}
	}
	if !c.webhooks.Covers(&target, mutating) {
		return nil, nil
	}
	r := &webhook.Review{Target: target, Kind: traits.Kind, Name: c.key.Name, User: c.userInfo(cmp.Or(c.req.User, c.req.Actor)), DryRun: c.dryRun}
	r.Convert = func(content map[string]any, version string) (map[string]any, error) {
		return c.now().known[c.key.Kind.WithVersion(version)].ConvertJSON(content)
	}
	r.Default = c.redefault
	switch c.subresource {
	case rules.Scale, rules.Binding, rules.Token:
		// The review has no object for these subresources, so a webhook that matches the call ends the run as not modelled.
	case rules.Eviction:
		r.Kind, r.Default = obj.GetObjectKind().GroupVersionKind(), func(content map[string]any) (map[string]any, error) { return content, nil }
		r.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	default:
		if obj != nil {
			r.Object, err = c.kind.Encode(obj)
		}
		if old != nil && err == nil {
			r.Old, err = c.kind.Encode(old)
		}
	}
	if err != nil {
		return nil, err
	}
	ns := c.store.Get(kube.Key{Kind: kube.NamespaceKind, Name: c.key.Namespace})
	if c.key.Kind == kube.NamespaceKind {
		if ns = obj; obj == nil {
			ns = old
		}
	}
	if ns != nil {
		r.NamespaceLabels = labels.Set(ns.GetLabels())
	}
	return r, nil
}

func (c *call) redefault(content map[string]any) (map[string]any, error) {
	obj, err := c.kind.Decode(&unstructured.Unstructured{Object: content}, false)
	if err != nil {
		return nil, err
	}
	return c.kind.Encode(obj)
}
