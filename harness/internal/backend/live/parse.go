package live

import (
	"mime"
	"net/http"
	"strconv"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// verbWatch is no call: it opens a stream.
const verbWatch kube.Verb = "watch"

var resolver = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// parse reads the address and query of an operator's request. It returns nil
// for one that is not about stored objects, such as discovery or a pod's log.
// The kind is empty if the server has not served it.
func (c *catalog) parse(r *http.Request) *kube.Request {
	info, err := resolver.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest {
		return nil
	}
	switch info.Subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return nil
	}
	q := r.URL.Query()
	req := &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorController, Reconcile: reconcileOf(r.Context())},
		Verb:   kube.Verb(info.Verb), Namespace: info.Namespace, Name: info.Name, Subresource: info.Subresource,
		Continue: q.Get("continue"), DryRun: q.Has("dryRun"), Force: q.Get("force") == "true",
		FieldManager: q.Get("fieldManager"), FieldValidation: q.Get("fieldValidation"),
	}
	req.Kind, _ = c.Mapper().KindFor(schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource})
	if req.Kind.GroupKind() == kube.NamespaceKind {
		req.Namespace = ""
	}
	if req.Verb == kube.List || req.Verb == kube.DeleteCollection {
		req.Name = ""
	}
	// The server refuses what does not parse.
	req.Limit, _ = strconv.ParseInt(q.Get("limit"), 10, 64)
	if selector := q.Get("labelSelector"); selector != "" {
		req.Labels, _ = labels.Parse(selector)
	}
	if selector := q.Get("fieldSelector"); selector != "" {
		req.Fields, _ = fields.ParseSelector(selector)
	}
	return req
}

// parseBody adds what the body says. One that cannot be read is the server's to refuse.
func (c *catalog) parseBody(req *kube.Request, contentType string, body []byte) {
	contentType, _, _ = mime.ParseMediaType(contentType)
	switch req.Verb {
	case kube.Patch:
		req.PatchType, req.Patch = types.PatchType(contentType), body
	case kube.Delete, kube.DeleteCollection:
		if contentType == runtime.ContentTypeProtobuf {
			_, _, _ = protobuf.NewSerializer(c.scheme, c.scheme).Decode(body, nil, &req.Delete)
		} else {
			_ = json.Unmarshal(body, &req.Delete)
		}
		req.DryRun = req.DryRun || len(req.Delete.DryRun) > 0
	case kube.Create, kube.Update:
		req.Object = c.parseObject(req.Kind, contentType, body)
		if eviction, ok := req.Object.(*policyv1.Eviction); ok && eviction.DeleteOptions != nil {
			req.DryRun = req.DryRun || len(eviction.DeleteOptions.DryRun) > 0
		}
		if req.Object != nil && isCreation(req) {
			req.Name = req.Object.GetName()
		}
	case kube.Get, kube.List:
	}
}

func (c *catalog) parseObject(kind schema.GroupVersionKind, contentType string, body []byte) client.Object {
	if contentType == runtime.ContentTypeProtobuf {
		decoded, _, _ := protobuf.NewSerializer(c.scheme, c.scheme).Decode(body, nil, nil)
		obj, _ := decoded.(client.Object)
		return obj
	}
	var declared metav1.TypeMeta
	if json.Unmarshal(body, &declared) == nil && declared.Kind != "" {
		kind = declared.GroupVersionKind()
	}
	obj, _ := c.decode(kind, body)
	return obj
}
