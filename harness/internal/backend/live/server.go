package live

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/sim/kube"
)

// server speaks HTTP to the API server. Unlike client-go it neither checks nor
// repeats a call, so each answer is the server's own. Any goroutine may use it.
type server struct {
	*catalog
	base        *url.URL
	http        *http.Client
	timeline    timeline
	objectLocks objectLocks
}

// reply is an HTTP response, read to its end.
type reply struct {
	code   int
	header http.Header
	body   []byte
}

func read(resp *http.Response, err error) (*reply, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return &reply{resp.StatusCode, resp.Header, body}, err
}

func (r *reply) refusal() error {
	if r.code < http.StatusMultipleChoices {
		return nil
	}
	var status metav1.Status
	if json.Unmarshal(r.body, &status) != nil || status.Kind != "Status" {
		return apierrors.NewGenericServerResponse(r.code, "", schema.GroupResource{}, "", string(r.body), 0, true)
	}
	status.TypeMeta = metav1.TypeMeta{}
	return &apierrors.StatusError{ErrStatus: status}
}

func (s *server) encode(ctx context.Context, req *kube.Request, extra url.Values) (*http.Request, error) {
	address, err := s.address(req)
	if err != nil {
		return nil, err
	}
	address.RawQuery = query(req, extra).Encode()
	method, contentType, body := http.MethodGet, runtime.ContentTypeJSON, []byte(nil)
	switch req.Verb {
	case kube.Get, kube.List:
	case kube.Create:
		method = http.MethodPost
		body, err = s.marshal(req)
	case kube.Update:
		method = http.MethodPut
		body, err = s.marshal(req)
	case kube.Patch:
		method, contentType, body = http.MethodPatch, string(req.PatchType), req.Patch
	case kube.Delete, kube.DeleteCollection:
		options := req.Delete
		if req.DryRun {
			// With a body, the server ignores the query's options.
			options.DryRun = []string{metav1.DryRunAll}
		}
		method = http.MethodDelete
		body, err = json.Marshal(options)
	default:
		err = fmt.Errorf("unknown verb %q", req.Verb)
	}
	if err != nil {
		return nil, err
	}
	out, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Content-Type", contentType)
	out.Header.Set("Accept", runtime.ContentTypeJSON)
	out.Header.Set("User-Agent", cmp.Or(req.Actor, "quorate"))
	return out, nil
}

func (s *server) address(req *kube.Request) (*url.URL, error) {
	mapping, err := s.Mapper().RESTMapping(req.Kind.GroupKind(), req.Kind.Version)
	if err != nil {
		return nil, err
	}
	parts := []string{"apis", req.Kind.Group, mapping.Resource.Version}
	if req.Kind.Group == "" {
		parts[0] = "api"
	}
	if req.Namespace != "" && mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		parts = append(parts, "namespaces", url.PathEscape(req.Namespace))
	}
	parts = append(parts, mapping.Resource.Resource)
	if req.Verb == kube.List || req.Verb == kube.DeleteCollection || req.Verb == kube.Create && req.Subresource == "" {
		return s.base.JoinPath(parts...), nil
	}
	// These would address the whole collection, or its namespace.
	if req.Name == "" || req.Name == "." || req.Name == ".." {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s needs an object's name, and %q is not a valid one", req.Verb, req.Name))
	}
	return s.base.JoinPath(append(parts, url.PathEscape(req.Name), req.Subresource)...), nil
}

func query(req *kube.Request, extra url.Values) url.Values {
	q := url.Values{}
	maps.Copy(q, extra)
	set := func(name, value string, when bool) {
		if when && value != "" {
			q.Set(name, value)
		}
	}
	if req.Labels != nil {
		set("labelSelector", req.Labels.String(), true)
	}
	if req.Fields != nil {
		set("fieldSelector", req.Fields.String(), true)
	}
	set("limit", strconv.FormatInt(req.Limit, 10), req.Limit != 0)
	set("continue", req.Continue, true)
	set("dryRun", metav1.DryRunAll, req.DryRun)
	set("fieldManager", req.FieldManager, true)
	set("fieldValidation", req.FieldValidation, true)
	set("force", "true", req.Force)
	return q
}

func (s *server) marshal(req *kube.Request) ([]byte, error) {
	if req.Object == nil {
		return nil, apierrors.NewBadRequest(req.String() + " has no body")
	}
	if typeMeta := req.Object.GetObjectKind(); typeMeta.GroupVersionKind().Empty() {
		kind, err := apiutil.GVKForObject(req.Object, s.scheme)
		if err != nil {
			kind = req.Kind
		}
		typeMeta.SetGroupVersionKind(kind)
	}
	return json.Marshal(req.Object)
}

// answer converts a reply to the form in which the simulator answers.
func (s *server) answer(req *kube.Request, r *reply) (response kube.Response, err error) {
	if err := r.refusal(); err != nil {
		return response, err
	}
	var body struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
	}
	if err := json.Unmarshal(r.body, &body); err != nil {
		return response, fmt.Errorf("decoding the answer to %s: %w", req, err)
	}
	switch {
	case body.Kind == "Status":
	case req.Verb == kube.List || req.Verb == kube.DeleteCollection:
		response.Continue = body.Metadata.Continue
		response.Items, err = s.decodeItems(req.Kind, r.body)
	case body.Kind == "PartialObjectMetadata":
		response.Object, err = s.decode(req.Kind, r.body)
	default:
		response.Object, err = s.decode(body.GroupVersionKind(), r.body)
	}
	response.Created = r.code == http.StatusCreated && req.Subresource == ""
	// A dry run, or a kind that is not stored, echoes whatever revision it was sent.
	if _, stored := s.watched()[req.Kind.GroupKind()]; stored && !req.DryRun {
		response.Revision, _ = strconv.ParseUint(body.Metadata.ResourceVersion, 10, 64)
		s.timeline.learn(response.Revision)
	}
	return response, err
}

func (s *server) decodeItems(kind schema.GroupVersionKind, body []byte) ([]client.Object, error) {
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	err := json.Unmarshal(body, &list)
	items := make([]client.Object, len(list.Items))
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = s.decode(kind, list.Items[i])
	}
	return items, err
}

// list is the harness's own read, which waits for a server that is still filling its cache.
func (s *server) list(ctx context.Context, req *kube.Request, extra url.Values, accept string) (kube.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	for {
		out, err := s.encode(ctx, req, extra)
		if err != nil {
			return kube.Response{}, err
		}
		out.Header.Set("Accept", accept)
		r, err := read(s.http.Do(out)) //nolint:bodyclose // read closes it.
		if err != nil {
			return kube.Response{}, err
		}
		if r.code != http.StatusTooManyRequests || !sleep(ctx, retryPause) {
			return s.answer(req, r)
		}
	}
}
