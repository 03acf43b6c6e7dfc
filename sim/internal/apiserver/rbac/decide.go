package rbac

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/quorate-dev/quorate/sim/kube"
)

// masters is the group that a real server lets through before it asks RBAC.
const masters = "system:masters"

// Decide says whether a user in these groups has an access, with the reason that a real server gives.
func (p *Policy) Decide(a kube.Access, groups []string) (allowed bool, reason string) {
	if slices.Contains(groups, masters) {
		return true, ""
	}
	h := p.held(a.User, groups, a.Namespace)
	for _, g := range h.grants {
		for i := range g.rules {
			if allows(&g.rules[i], &a) {
				return true, "RBAC: allowed by " + g.source
			}
		}
	}
	if len(h.dangling) > 0 {
		reason = "RBAC: " + utilerrors.NewAggregate(h.dangling).Error()
	}
	return false, reason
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

// A real server escapes the request's own words, in case a browser shows them.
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
