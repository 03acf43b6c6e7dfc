package rbac

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Confirm stops a user from granting permissions that the user lacks, by writing a role or a binding.
// Old is nil for a creation, and nameInURL is empty for a POST.
func (p *Policy) Confirm(user string, e, old *Entry, nameInURL string) error {
	groups := kube.GroupsOf(user)
	waiver := kube.Access{User: user, Verb: "escalate", Group: rbacv1.GroupName, Resource: plural(e.Kind), Namespace: e.Namespace, Name: nameInURL}
	binds := e.Kind == roleBinding || e.Kind == clusterRoleBinding
	if binds {
		waiver.Verb, waiver.Resource, waiver.Name = "bind", plural(e.Role.Kind), e.Role.Name
	}
	if waived, _ := p.Decide(waiver, groups); waived {
		return nil
	}
	// A real server names this resource even in its errors about missing roles.
	granted, written := e.Rules, rbacv1.Resource(plural(e.Kind))
	if binds {
		var found bool
		if granted, found = p.rulesOf(e.Role, e.Namespace); !found {
			return apierrors.NewNotFound(written, e.Role.Name)
		}
	}
	forbid := func(text string) error {
		return apierrors.NewForbidden(written, e.Name, errors.New(text))
	}
	h := p.permissionsOf(user, groups, e.Namespace)
	held := h.rules()
	if covered, lacking := validation.Covers(held, granted); !covered {
		text := fmt.Sprintf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s", user, groups, describe(lacking))
		if len(h.missingRoles) > 0 {
			text += fmt.Sprintf("; resolution errors: [%v]", h.problems(written.Resource))
		}
		return forbid(text)
	}
	if e.aggregates() || old != nil && old.aggregates() {
		all := []string{"*"}
		if covered, _ := validation.Covers(held, []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}, {Verbs: all, NonResourceURLs: all}}); !covered {
			return forbid("must have cluster-admin privileges to use the aggregationRule")
		}
	}
	return nil
}

func plural(kind string) string { return strings.ToLower(kind) + "s" }

func (e *Entry) aggregates() bool {
	return e.Aggregation != nil && len(e.Aggregation.ClusterRoleSelectors) > 0
}

// describe formats rules that have one verb each. It gives one line to each resource, and one to each verb of a URL.
func describe(rules []rbacv1.PolicyRule) string {
	var lines []string
	verbs := map[string][]string{}
	for _, r := range rules {
		if len(r.NonResourceURLs) > 0 {
			lines = append(lines, fmt.Sprintf("{NonResourceURLs:%q, Verbs:%q}", r.NonResourceURLs, r.Verbs))
			continue
		}
		target := fmt.Sprintf("APIGroups:%q, Resources:%q", r.APIGroups, r.Resources)
		if len(r.ResourceNames) > 0 {
			target += fmt.Sprintf(", ResourceNames:%q", r.ResourceNames)
		}
		verbs[target] = append(verbs[target], r.Verbs...)
	}
	for target := range verbs {
		lines = append(lines, fmt.Sprintf("{%s, Verbs:%q}", target, verbs[target]))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}
