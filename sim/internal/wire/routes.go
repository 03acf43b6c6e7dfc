package wire

import (
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

const plainText = "text/plain; charset=utf-8"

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
		return routerError(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the server does not allow this method on the requested resource")
	}
	return nil
}

// unserved answers with a Status only within the built-in groups, as a real server does.
func (t *Transport) unserved(group string) (*http.Response, error) {
	if slices.ContainsFunc(t.catalog.Resources(), func(r *rules.Traits) bool { return r.Kind.Group == group && !r.Custom }) {
		return nil, notFound()
	}
	return respond(http.StatusNotFound, plainText, strings.NewReader("404 page not found\n")), nil
}

func notFound() error {
	return routerError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
}

func routerError(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message, Details: &metav1.StatusDetails{}}}
}
