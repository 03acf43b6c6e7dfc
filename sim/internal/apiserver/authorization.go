package apiserver

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rbac"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Authorize returns nil, or the error with which RBAC refuses a request. Do does not call it.
func (s *Server) Authorize(a kube.Access) error { return s.rbac().Authorize(a) }

func (s *Server) rbac() *rbac.Policy {
	if s.policy == nil {
		s.policy = rbac.New(&s.store)
	}
	return s.policy
}

// authorizeCreation also requires the verb create for an update or an apply that creates its object.
func (c *call) authorizeCreation(old rules.Object) error {
	if c.req.User == "" || old != nil || c.req.Verb == kube.Create {
		return nil
	}
	return c.Authorize(kube.Access{
		User: c.req.User, Verb: string(kube.Create), Group: c.key.Kind.Group, Resource: c.kind.traits.Plural, Namespace: c.key.Namespace, Name: c.key.Name,
	})
}

// preventEscalation checks a user's write of a role or a binding.
func (c *call) preventEscalation(obj, old rules.Object) error {
	if c.req.User == "" || c.key.Kind.Group != rbacv1.GroupName || old != nil && changesOnlyOwnersAndFinalizers(obj, old) {
		return nil
	}
	name := c.key.Name
	if c.req.Verb == kube.Create {
		name = ""
	}
	return c.rbac().Confirm(c.req.User, rbac.EntryOf(obj), rbac.EntryOf(old), name)
}

// changesOnlyOwnersAndFinalizers reports whether an update changes no more than owners and finalizers.
func changesOnlyOwnersAndFinalizers(obj, old rules.Object) bool {
	rest := obj.DeepCopyObject().(rules.Object)
	m, before := rules.Meta(rest), rules.Meta(old)
	m.OwnerReferences, m.Finalizers, m.ManagedFields = before.OwnerReferences, before.Finalizers, before.ManagedFields
	return equality.Semantic.DeepEqual(rest, old)
}

// namesDefaultRBAC reports whether a user's call names one of the default roles or bindings, which a real server
// stores and this one does not.
func (c *call) namesDefaultRBAC() bool {
	return c.req.User != "" && c.key.Kind.Group == rbacv1.GroupName && rbac.IsDefault(c.key) && c.stored() == nil
}
