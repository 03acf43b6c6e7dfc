// Package kubehttp translates between the HTTP API of Kubernetes and package kube.
// The simulator serves requests with it, and the real backends observe them with it.
package kubehttp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Watch is the verb of a request that opens a watch. Such a request is never passed to kube.API.
const Watch kube.Verb = "watch"

var resolver = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Resolve reads a request's method and path.
func Resolve(r *http.Request) (*request.RequestInfo, error) { return resolver.NewRequestInfo(r) }

// AccessOf returns what RBAC must allow for a user's request.
func AccessOf(r *http.Request, user string) kube.Access {
	// A malformed path is refused later. The resolver still returns the parts that it could read.
	info, _ := Resolve(r)
	if !info.IsResourceRequest {
		return kube.Access{User: user, Verb: info.Verb, Path: info.Path}
	}
	return kube.Access{
		User: user, Verb: info.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
	}
}

// IsStream reports whether a subresource carries a stream of bytes instead of an object.
func IsStream(subresource string) bool {
	return slices.Contains([]string{"log", "exec", "attach", "portforward", "proxy"}, subresource)
}

// Parse reads everything but the body of a request for a resource of that kind. The options are set for lists and watches.
// An error is the StatusError with which a server refuses the request. The call is returned even then, as far as it was read.
func Parse(r *http.Request, info *request.RequestInfo, kind schema.GroupVersionKind) (*kube.Request, *internalversion.ListOptions, error) {
	query, options := r.URL.Query(), &internalversion.ListOptions{}
	call := &kube.Request{
		Verb: kube.Verb(info.Verb), Kind: kind, Namespace: info.Namespace, Name: info.Name, Subresource: info.Subresource,
		DryRun: query.Has("dryRun"), Force: query.Get("force") == "true",
		FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation"),
	}
	// The resolver places a Namespace inside itself.
	if info.Resource == "namespaces" && info.Name == info.Namespace {
		call.Namespace = ""
	}
	if call.FieldManager == "" && !strings.Contains(r.Header.Get("Content-Type"), "apply-patch") {
		call.FieldManager, _, _ = strings.Cut(r.UserAgent(), "/")
	}
	call.Cached = (call.Verb == kube.Get && call.Subresource == "" || call.Verb == kube.List) && query.Get("resourceVersion") == "0"
	var err error
	switch call.Verb {
	case kube.Get, kube.Delete:
	case kube.List, kube.DeleteCollection, Watch:
		err = parseListOptions(call, query, options)
	case kube.Create, kube.Update, kube.Patch:
		// The three verbs share these options and their rules.
		shared := &metav1.CreateOptions{DryRun: query["dryRun"], FieldManager: query.Get("fieldManager"), FieldValidation: call.FieldValidation}
		err = invalidOptions(strings.ToUpper(info.Verb[:1])+info.Verb[1:], validation.ValidateCreateOptions(shared))
	default:
		err = apierrors.NewMethodNotSupported(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, r.Method)
	}
	return call, options, err
}

func parseListOptions(call *kube.Request, query url.Values, options *internalversion.ListOptions) error {
	name := call.Name
	call.Name = ""
	if err := metascheme.ParameterCodec.DecodeParameters(query, metav1.SchemeGroupVersion, options); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	call.Limit, call.Continue = options.Limit, options.Continue
	if options.LabelSelector != nil && !options.LabelSelector.Empty() {
		call.Labels = options.LabelSelector
	}
	if options.FieldSelector != nil && !options.FieldSelector.Empty() {
		call.Fields = options.FieldSelector
	} else if name != "" {
		call.Fields = fields.OneTermEqualSelector(metav1.ObjectNameField, name)
	}
	return invalidOptions("List", listvalidation.ValidateListOptions(options, true))
}

func invalidOptions(verb string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: verb + "Options"}, "", errs)
}
