package differential_test

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/sim/kube"
)

// policyCase is some roles and bindings, and what users then try.
type policyCase struct {
	Objects  []client.Object
	Accesses []kube.Access
	Writes   []policyWrite
}

// policyWrite is a dry run, so that the policy stays as it is.
type policyWrite struct {
	User string
	// Verb is create, update, patch (an apply) or finalize (a patch that only adds a finalizer).
	Verb   string
	Object client.Object
}

const home, away = "home", "away"

func some[T any](d dice, choices ...T) (out []T) {
	for range 1 + d.IntN(2) {
		out = append(out, pick.One(d, choices...))
	}
	return out
}

func (d dice) user() string {
	return pick.One(d, kube.UserOf(home, "robot"), kube.UserOf(home, "robot"), kube.UserOf(home, "robot"), kube.UserOf(away, "robot"), "alice", kube.Anonymous)
}

func (d dice) rules(urls bool) (rules []rbacv1.PolicyRule) {
	for range 1 + d.IntN(3) {
		rule := rbacv1.PolicyRule{Verbs: some(d, "*", "*", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")}
		switch {
		case urls && d.oneIn(5):
			rule.NonResourceURLs = some(d, "*", "/metrics", "/metrics/*", "/met*", "/debug")
		case d.oneIn(3):
			rule.APIGroups, rule.Resources = []string{rbacv1.GroupName}, some(d, "*", "roles", "clusterroles", "rolebindings", "clusterrolebindings")
			rule.Verbs = some(d, "*", "bind", "escalate", "create", "create")
		default:
			rule.APIGroups = some(d, "", "", "apps", "*")
			rule.Resources = some(d, "*", "pods", "pods/status", "pods/*", "*/status", "*/scale", "secrets", "deployments", "deployments/scale", "nodes")
		}
		if rule.Resources != nil && d.oneIn(4) {
			rule.ResourceNames = some(d, "a", "b", "*", "view")
		}
		rules = append(rules, rule)
	}
	return rules
}

func (d dice) subjects(namespaced bool) []rbacv1.Subject {
	choices := []rbacv1.Subject{
		{Kind: "ServiceAccount", Namespace: home, Name: "robot"}, {Kind: "ServiceAccount", Namespace: away, Name: "robot"},
		{Kind: "User", Name: "alice"}, {Kind: "User", Name: kube.UserOf(home, "robot")}, {Kind: "User", Name: "robot"},
		{Kind: "Group", Name: "system:serviceaccounts:" + home}, {Kind: "Group", Name: "system:authenticated"}, {Kind: "Group", Name: "system:unauthenticated"},
	}
	if namespaced {
		choices = append(choices, rbacv1.Subject{Kind: "ServiceAccount", Name: "robot"}, rbacv1.Subject{Kind: "ServiceAccount", Name: "robot"})
	}
	return some(d, choices...)
}

func (d dice) policyObject(kind int, name string) client.Object {
	global, local := metav1.ObjectMeta{Name: name}, metav1.ObjectMeta{Name: name, Namespace: pick.One(d, home, home, home, away, metav1.NamespaceSystem)}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: pick.One(d, "a", "a", "a", "b", "b", "b", "absent",
		"view", "edit", "admin", "cluster-admin", "gathered", "system:auth-delegator", "system:monitoring")}
	switch kind {
	case 0:
		return &rbacv1.Role{ObjectMeta: local, Rules: d.rules(false)}
	case 1:
		return &rbacv1.ClusterRole{ObjectMeta: global, Rules: d.rules(true)}
	case 2:
		if d.oneIn(2) {
			ref.Kind, ref.Name = "Role", pick.One(d, "a", "a", "b", "extension-apiserver-authentication-reader")
		}
		return &rbacv1.RoleBinding{ObjectMeta: local, RoleRef: ref, Subjects: d.subjects(true)}
	}
	return &rbacv1.ClusterRoleBinding{ObjectMeta: global, RoleRef: ref, Subjects: d.subjects(false)}
}

func (d dice) access() kube.Access {
	if d.oneIn(6) {
		return kube.Access{User: d.user(), Verb: pick.One(d, "get", "get", "delete"), Path: pick.One(d, "/metrics/absent", "/metricsx", "/debug", "/version", "/apis", "/a<b")}
	}
	a := pick.One(d,
		kube.Access{Resource: "pods"}, kube.Access{Resource: "pods", Subresource: "status"}, kube.Access{Resource: "secrets"}, kube.Access{Resource: "nodes"},
		kube.Access{Group: "apps", Resource: "deployments"}, kube.Access{Group: "apps", Resource: "deployments", Subresource: "scale"},
		kube.Access{Group: "example.com", Resource: "extras"}, kube.Access{Resource: "configmaps"})
	a.User, a.Verb = d.user(), pick.One(d, "get", "update", "patch", "delete", "list", "watch", "create", "deletecollection")
	if a.Subresource != "" || slices.Contains([]string{"get", "update", "patch", "delete"}, a.Verb) {
		a.Verb, a.Name = pick.One(d, "get", "update", "patch", "delete"), pick.One(d, "a", "b", "extension-apiserver-authentication")
	}
	if a.Resource != "nodes" {
		a.Namespace = pick.One(d, home, home, home, away, metav1.NamespaceSystem, "")
	}
	return a
}

func policyCases() *rapid.Generator[policyCase] {
	return rapid.Custom(func(t *rapid.T) (c policyCase) {
		d := dice{T: t}
		for kind := range 4 {
			for _, name := range []string{"a", "b"} {
				if !d.oneIn(4) {
					c.Objects = append(c.Objects, d.policyObject(kind, name))
				}
			}
		}
		for range 30 {
			c.Accesses = append(c.Accesses, d.access())
		}
		for range 15 {
			w := policyWrite{User: d.user(), Verb: pick.One(d, "create", "update", "patch"), Object: d.policyObject(d.IntN(4), pick.One(d, "a", "new"))}
			if role, ok := w.Object.(*rbacv1.ClusterRole); ok && d.oneIn(3) {
				role.Rules, role.AggregationRule = nil, gathering("none")
			}
			if len(c.Objects) > 0 && d.oneIn(8) {
				w.Verb, w.Object = "finalize", pick.One(d, c.Objects...)
			}
			c.Writes = append(c.Writes, w)
		}
		return c
	})
}

func gathering(role string) *rbacv1.AggregationRule {
	return &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: aggregatedTo(role)}}}
}

func aggregatedTo(role string) map[string]string {
	return map[string]string{fmt.Sprintf("%s/aggregate-to-%s", rbacv1.GroupName, role): "true"}
}

// standingPolicy is in place for all cases. It aggregates to and from the default roles, and lets anyone edit policy.
func standingPolicy() []client.Object {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	return []client.Object{
		&rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: "extras", Labels: aggregatedTo("view")},
			Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"example.com"}, Resources: []string{"extras"}, Verbs: []string{"get", "list"}}},
		},
		&rbacv1.ClusterRole{ObjectMeta: named("gathered"), AggregationRule: gathering("edit")},
		&rbacv1.ClusterRole{ObjectMeta: named("editor"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"*"}, Verbs: []string{"update", "patch"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: named("editor"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "editor"}, Subjects: []rbacv1.Subject{{Kind: "Group", Name: "system:authenticated"}},
		},
	}
}
