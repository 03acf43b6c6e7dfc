package kube

import "strings"

// Access is what RBAC decides on. Path is set instead of a resource for a URL such as /metrics.
type Access struct {
	User string
	// Verb may also be "watch", or one that only RBAC knows.
	Verb                         string
	Group, Resource, Subresource string
	Namespace, Name              string
	Path                         string
}

// Target names the resource or path, as "deployments.apps/scale" or "/metrics".
func (a *Access) Target() string {
	if a.Path != "" {
		return a.Path
	}
	return strings.TrimSuffix(strings.TrimSuffix(a.Resource+"."+a.Group, ".")+"/"+a.Subresource, "/")
}

// Anonymous is the user of a binary's call that has no token.
const Anonymous = "system:anonymous"

// UserOf is the user that a ServiceAccount authenticates as.
func UserOf(namespace, account string) string {
	return "system:serviceaccount:" + namespace + ":" + account
}

// GroupsOf lists the groups that authentication gives a user.
func GroupsOf(user string) []string {
	if user == Anonymous {
		return []string{"system:unauthenticated"}
	}
	if rest, found := strings.CutPrefix(user, "system:serviceaccount:"); found {
		namespace, _, _ := strings.Cut(rest, ":")
		return []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}
	}
	return []string{"system:authenticated"}
}
