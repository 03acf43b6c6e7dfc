// Package rbac decides what users may do, from the stored roles and bindings and Kubernetes' default ones.
package rbac

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	role               = "Role"
	clusterRole        = "ClusterRole"
	roleBinding        = "RoleBinding"
	clusterRoleBinding = "ClusterRoleBinding"
)

// Policy reads roles and bindings on demand and caches them. It is valid only until one of them is written.
type Policy struct {
	store  kube.Reader
	byKind map[string][]*Entry
	cache  map[permissionsKey]*permissions
}

// New returns the policy of what is in a store now.
func New(store kube.Reader) *Policy {
	return &Policy{store: store, byKind: map[string][]*Entry{}, cache: map[permissionsKey]*permissions{}}
}

type permissionsKey struct{ user, groups, namespace string }

// permissions are everything that a user may do in one namespace, or outside any.
type permissions struct {
	grants []grant
	// missingRoles are the roles that its bindings name and that do not exist.
	missingRoles []rbacv1.RoleRef
}

func (h *permissions) rules() (rules []rbacv1.PolicyRule) {
	for _, g := range h.grants {
		rules = append(rules, g.rules...)
	}
	return rules
}

// problems reports the missing roles. Like a real server, it names them as the given resource, or else by their own kinds.
func (h *permissions) problems(resource string) utilerrors.Aggregate {
	var errs []error
	for _, ref := range h.missingRoles {
		errs = append(errs, apierrors.NewNotFound(rbacv1.Resource(cmp.Or(resource, strings.ToLower(ref.Kind))), ref.Name))
	}
	return utilerrors.NewAggregate(errs)
}

type grant struct {
	rules  []rbacv1.PolicyRule
	source string
}

func (p *Policy) permissionsOf(user string, groups []string, namespace string) *permissions {
	key := permissionsKey{user, strings.Join(groups, "\x00"), namespace}
	if h := p.cache[key]; h != nil {
		return h
	}
	h := &permissions{}
	for _, b := range slices.Concat(p.entries(clusterRoleBinding), p.entries(roleBinding)) {
		if b.Namespace != "" && b.Namespace != namespace {
			continue
		}
		subject := b.subjectFor(user, groups)
		if subject == "" {
			continue
		}
		rules, found := p.rulesOf(b.Role, b.Namespace)
		if !found {
			h.missingRoles = append(h.missingRoles, b.Role)
			continue
		}
		name := strings.TrimSuffix(b.Name+"/"+b.Namespace, "/")
		h.grants = append(h.grants, grant{rules, fmt.Sprintf("%s %q of %s %q to %s", b.Kind, name, b.Role.Kind, b.Role.Name, subject)})
	}
	p.cache[key] = h
	return h
}

// subjectFor describes the first subject that includes the user. It is empty if none does.
func (e *Entry) subjectFor(user string, groups []string) string {
	for _, s := range e.Subjects {
		if s.Namespace == "" {
			s.Namespace = e.Namespace
		}
		switch {
		case s.Kind == rbacv1.UserKind && s.Name == user, s.Kind == rbacv1.GroupKind && slices.Contains(groups, s.Name):
			return fmt.Sprintf("%s %q", s.Kind, s.Name)
		case s.Kind == rbacv1.ServiceAccountKind && s.Namespace != "" && kube.UserOf(s.Namespace, s.Name) == user:
			return fmt.Sprintf("%s %q", s.Kind, s.Name+"/"+s.Namespace)
		}
	}
	return ""
}

// rulesOf resolves the reference of a binding in a namespace.
func (p *Policy) rulesOf(ref rbacv1.RoleRef, namespace string) (rules []rbacv1.PolicyRule, found bool) {
	switch ref.Kind {
	case role:
	case clusterRole:
		namespace = ""
	default:
		return nil, false
	}
	for _, r := range p.entries(ref.Kind) {
		if r.Name == ref.Name && r.Namespace == namespace {
			return p.gather(r, map[*Entry]bool{}), true
		}
	}
	return nil, false
}

// gather resolves aggregation itself, since the model of the aggregation controller neither sees nor writes default roles.
func (p *Policy) gather(whole *Entry, seen map[*Entry]bool) (rules []rbacv1.PolicyRule) {
	seen[whole] = true
	if whole.Aggregation == nil {
		return whole.Rules
	}
	for i := range whole.Aggregation.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&whole.Aggregation.ClusterRoleSelectors[i])
		if err != nil {
			continue
		}
		for _, part := range p.entries(clusterRole) {
			if seen[part] || !selector.Matches(labels.Set(part.Labels)) {
				continue
			}
			for _, rule := range p.gather(part, seen) {
				if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return sameRule(&r, &rule) }) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

func sameRule(a, b *rbacv1.PolicyRule) bool {
	return slices.Equal(a.Resources, b.Resources) && slices.Equal(a.Verbs, b.Verbs) && slices.Equal(a.APIGroups, b.APIGroups) &&
		slices.Equal(a.ResourceNames, b.ResourceNames) && slices.Equal(a.NonResourceURLs, b.NonResourceURLs)
}

// entries lists a kind by name. A stored object replaces the default with the same name.
func (p *Policy) entries(kind string) []*Entry {
	entries, known := p.byKind[kind]
	if known {
		return entries
	}
	stored := schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}
	for _, obj := range p.store.List(stored, "", nil) {
		entries = append(entries, EntryOf(obj))
	}
	for _, e := range defaults()[kind] {
		if p.store.Get(kube.Key{Kind: stored, Namespace: e.Namespace, Name: e.Name}) == nil {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	p.byKind[kind] = entries
	return entries
}

// EntryOf returns nil for an object that is no role or binding.
func EntryOf(obj client.Object) *Entry {
	switch o := obj.(type) {
	case *rbacv1.Role:
		return &Entry{Kind: role, Namespace: o.Namespace, Name: o.Name, Rules: o.Rules}
	case *rbacv1.ClusterRole:
		return &Entry{Kind: clusterRole, Name: o.Name, Labels: o.Labels, Rules: o.Rules, Aggregation: o.AggregationRule}
	case *rbacv1.RoleBinding:
		return &Entry{Kind: roleBinding, Namespace: o.Namespace, Name: o.Name, Role: o.RoleRef, Subjects: o.Subjects}
	case *rbacv1.ClusterRoleBinding:
		return &Entry{Kind: clusterRoleBinding, Name: o.Name, Role: o.RoleRef, Subjects: o.Subjects}
	}
	return nil
}
