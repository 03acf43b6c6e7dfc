// Package webhook calls an operator's admission webhooks as an API server
// would, but on the caller's goroutine.
package webhook

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Chain is the webhooks of one server, in the order they are called.
type Chain struct {
	mutating, validating []*hook
	call                 Caller
	conditions           *Conditions
	reviews              int
}

type hook struct {
	registrationv1.MutatingWebhook
	mutating bool
}

// New orders the webhooks that serves picks. It returns nil if there are none.
func New(mutating []*registrationv1.MutatingWebhookConfiguration, validating []*registrationv1.ValidatingWebhookConfiguration, serves func(*registrationv1.WebhookClientConfig) bool, call Caller, conditions *Conditions) *Chain {
	c := &Chain{call: call, conditions: conditions}
	for _, config := range byName(mutating) {
		for i := range config.Webhooks {
			c.mutating = append(c.mutating, &hook{config.Webhooks[i], true})
		}
	}
	for _, config := range byName(validating) {
		for _, w := range config.Webhooks {
			c.validating = append(c.validating, &hook{MutatingWebhook: registrationv1.MutatingWebhook{
				Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy,
				NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchConditions: w.MatchConditions, TimeoutSeconds: w.TimeoutSeconds,
			}})
		}
	}
	others := func(h *hook) bool { return !serves(&h.ClientConfig) }
	if c.mutating, c.validating = slices.DeleteFunc(c.mutating, others), slices.DeleteFunc(c.validating, others); len(c.mutating)+len(c.validating) == 0 {
		return nil
	}
	return c
}

func byName[T metav1.Object](configs []T) []T {
	return slices.SortedStableFunc(slices.Values(configs), func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
}

// Target is what a request does, as far as rules look at it.
type Target struct {
	Operation   admissionv1.Operation
	Resource    schema.GroupVersionResource
	Subresource string
	Namespace   string
	// Versions are the resource's served versions. A rule for any of them can match the request.
	Versions []string
}

// Review is a request that some webhook's rules cover. Object and Old may be nil.
type Review struct {
	Target
	Kind        schema.GroupVersionKind
	Name        string
	User        authenticationv1.UserInfo
	DryRun      bool
	Object, Old map[string]any
	// NamespaceLabels are nil when namespace selectors do not apply.
	NamespaceLabels labels.Labels
	// Convert changes an object's version, and Default defaults it after a patch.
	Convert func(content map[string]any, version string) (map[string]any, error)
	Default func(content map[string]any) (map[string]any, error)
}

// Covers reports whether any rule of a mutating, or a validating, webhook covers the target.
func (c *Chain) Covers(t *Target, mutating bool) bool {
	hooks := c.validating
	if mutating {
		hooks = c.mutating
	}
	return slices.ContainsFunc(hooks, func(h *hook) bool { return h.version(t) != "" })
}

// Mutate edits the review's object, and reports whether it changed.
func (c *Chain) Mutate(r *Review) (changed bool, err error) {
	var called, again []*hook
	for _, h := range c.mutating {
		asked, patched, err := c.consult(h, r)
		if err != nil {
			return false, err
		}
		if patched {
			changed, again = true, slices.Clone(called)
		}
		if asked && ptr.Deref(h.ReinvocationPolicy, "") == registrationv1.IfNeededReinvocationPolicy {
			called = append(called, h)
		}
	}
	for _, h := range called {
		if !slices.Contains(again, h) {
			continue
		}
		_, patched, err := c.consult(h, r)
		if err != nil {
			return false, err
		}
		if patched {
			again = called
		}
	}
	return changed, nil
}

// Validate asks every validating webhook, and returns the first refusal.
func (c *Chain) Validate(r *Review) (first error) {
	for _, h := range c.validating {
		if _, _, err := c.consult(h, r); first == nil {
			first = err
		}
	}
	return first
}

// version returns the version at which the webhook wants the request, or "" if its rules do not match.
func (h *hook) version(t *Target) string {
	versions := []string{t.Resource.Version}
	if ptr.Deref(h.MatchPolicy, registrationv1.Equivalent) == registrationv1.Equivalent {
		versions = append(versions, t.Versions...)
	}
	for _, version := range versions {
		resource := t.Resource.GroupResource().WithVersion(version)
		attributes := admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, t.Namespace, "", resource, t.Subresource, admission.Operation(t.Operation), nil, false, nil)
		for _, rule := range h.Rules {
			if (&rules.Matcher{Rule: rule, Attr: attributes}).Matches() {
				return version
			}
		}
	}
	return ""
}

// selects applies the webhook's selectors. The library's matchers need an informer and an accessor, which would take more code than this.
func (h *hook) selects(r *Review) (bool, error) {
	byNamespace, err := selector(h.NamespaceSelector)
	if err != nil {
		return false, fmt.Errorf("reading the namespaceSelector of webhook %s: %w", h.Name, err)
	}
	byObject, err := selector(h.ObjectSelector)
	if err != nil {
		return false, fmt.Errorf("reading the objectSelector of webhook %s: %w", h.Name, err)
	}
	if r.NamespaceLabels != nil && !byNamespace.Matches(r.NamespaceLabels) {
		return false, nil
	}
	selected := byObject.Empty() || r.Object != nil && byObject.Matches(labelsOf(r.Object)) || r.Old != nil && byObject.Matches(labelsOf(r.Old))
	if selected && r.Subresource != "" && r.Object == nil && r.Old == nil {
		return false, kube.NotModelled("webhook %s on %s/%s", h.Name, r.Resource.Resource, r.Subresource)
	}
	return selected, nil
}

func labelsOf(content map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: content}).GetLabels()
}

func selector(s *metav1.LabelSelector) (labels.Selector, error) {
	if s == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(s)
}
