package wire

import (
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// verbsOf lists what a real server allows on a resource.
func verbsOf(t *rules.Traits) []string {
	switch {
	case t.Review, t.Unmodelled && t.Plural == "bindings":
		return []string{"create"}
	case t.Unmodelled:
		return []string{"get", "list"}
	case t.Kind.GroupKind() == kube.NamespaceKind:
		return []string{"create", "delete", "get", "list", "patch", "update", "watch"}
	}
	return []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
}

// checkRoute refuses the requests for which a real server has no handler.
func checkRoute(t *rules.Traits, info *request.RequestInfo) error {
	lists := info.Verb == "list" || info.Verb == "watch"
	// A list may have a name, which comes from its field selector.
	named, misplaced := len(info.Parts) > 1, t.Namespaced && info.Namespace == ""
	switch {
	case named && (misplaced || t.Review), info.Namespace != "" && !t.Namespaced && info.Resource != "namespaces":
		return notFound()
	case info.Subresource != "":
		return nil
	case !slices.Contains(verbsOf(t), info.Verb), misplaced && !lists,
		named && info.Verb == "create", !named && (info.Verb == "update" || info.Verb == "patch"):
		return kubehttp.StatusError(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the server does not allow this method on the requested resource")
	}
	return nil
}

// unserved answers a request for an unknown resource. As on a real server,
// the answer is a Status only within the built-in groups.
func (t *Transport) unserved(group string) (*http.Response, error) {
	if slices.ContainsFunc(t.catalog.Resources(), func(r *rules.Traits) bool { return r.Kind.Group == group && !r.Custom }) {
		return nil, notFound()
	}
	return kubehttp.Text(http.StatusNotFound, "404 page not found\n"), nil
}

func notFound() error {
	return kubehttp.StatusError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
}
