package rbac

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Decide reports whether a user in these groups is allowed an access, with the reason that a real server gives.
func (p *Policy) Decide(a kube.Access, groups []string) (allowed bool, reason string) {
	if slices.Contains(groups, user.SystemPrivilegedGroup) {
		return true, ""
	}
	h := p.permissionsOf(a.User, groups, a.Namespace)
	for _, g := range h.grants {
		for i := range g.rules {
			if allows(&g.rules[i], &a) {
				return true, "RBAC: allowed by " + g.source
			}
		}
	}
	if len(h.missingRoles) > 0 {
		reason = "RBAC: " + h.problems("").Error()
	}
	return false, reason
}

// Rules lists what a user may do in a namespace.
func (p *Policy) Rules(name string, groups []string, namespace string) (status authorizationv1.SubjectRulesReviewStatus) {
	h := p.permissionsOf(name, groups, namespace)
	for _, r := range h.rules() {
		if len(r.Resources) > 0 {
			status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{Verbs: r.Verbs, APIGroups: r.APIGroups, Resources: r.Resources, ResourceNames: r.ResourceNames})
		}
		if len(r.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: r.Verbs, NonResourceURLs: r.NonResourceURLs})
		}
	}
	if len(h.missingRoles) > 0 {
		status.EvaluationError = h.problems("").Error()
	}
	return status
}

func allows(rule *rbacv1.PolicyRule, a *kube.Access) bool {
	switch {
	case !covers(rule.Verbs, a.Verb):
		return false
	case a.Path != "":
		return slices.ContainsFunc(rule.NonResourceURLs, func(url string) bool {
			return url == a.Path || strings.HasSuffix(url, "*") && strings.HasPrefix(a.Path, strings.TrimRight(url, "*"))
		})
	case !covers(rule.APIGroups, a.Group), len(rule.ResourceNames) > 0 && !slices.Contains(rule.ResourceNames, a.Name):
		return false
	}
	return covers(rule.Resources, resourceOf(a)) || a.Subresource != "" && slices.Contains(rule.Resources, "*/"+a.Subresource)
}

func covers(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

func resourceOf(a *kube.Access) string {
	if a.Subresource == "" {
		return a.Resource
	}
	return a.Resource + "/" + a.Subresource
}

// A real server escapes the parts that come from the request, in case a browser shows them.
var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Authorize returns nil, or the error with which a real server refuses the request.
func (p *Policy) Authorize(a kube.Access) error {
	allowed, reason := p.Decide(a, kube.GroupsOf(a.User))
	if allowed {
		return nil
	}
	what := fmt.Sprintf("resource %q in API group %q", resourceOf(&a), a.Group)
	switch {
	case a.Path != "":
		what = fmt.Sprintf("path %q", a.Path)
	case a.Namespace != "":
		what += fmt.Sprintf(" in the namespace %q", a.Namespace)
	default:
		what += " at the cluster scope"
	}
	message := markup.Replace(fmt.Sprintf("User %q cannot %s %s", a.User, a.Verb, what))
	if reason != "" {
		message += ": " + reason
	}
	return apierrors.NewForbidden(schema.GroupResource{Group: a.Group, Resource: a.Resource}, a.Name, errors.New(message))
}
