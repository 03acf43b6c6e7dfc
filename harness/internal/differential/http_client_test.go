package differential_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// asOperator calls f inside a fresh simulator, with the config that an operator's manager has there.
func asOperator(config sim.Config, f func(*rest.Config)) error {
	done, setup := make(chan struct{}), config.Wiring.Setup
	config.Wiring.Setup = func(ctx context.Context, mgr manager.Manager) error {
		return errors.Join(setup(ctx, mgr), mgr.Add(manager.RunnableFunc(func(context.Context) error {
			defer close(done)
			time.Sleep(time.Second)
			f(mgr.GetConfig())
			return nil
		})))
	}
	finished := func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
	return sim.Run(context.Background(), config, func(c sim.Cluster) error {
		c.Start(0)
		if err := c.RunUntil(c.Now().Add(time.Hour), finished); err != nil || finished() {
			return err
		}
		return errors.New("the client was still waiting after an hour")
	})
}

// remote makes a player's calls with client-go, to either server alike.
type remote struct {
	kube.Catalog
	ctx    context.Context
	client *rest.RESTClient
	// media is what it sends and accepts for built-in kinds. Custom resources have only JSON.
	media string
	// envelope is what the latest response said besides its object.
	envelope string
}

func newRemote(ctx context.Context, config *rest.Config, catalog kube.Catalog, media string) *remote {
	r := &remote{Catalog: catalog, ctx: ctx, media: media}
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, "tester/v1", rest.NoWarnings{}
	config.NegotiatedSerializer = anyKind{serializer.NewCodecFactory(clientscheme.Scheme).WithoutConversion()}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next, r} })
	r.client = must(rest.UnversionedRESTClientFor(config))
	return r
}

// anyKind lets one client watch custom resources too.
type anyKind struct{ runtime.NegotiatedSerializer }

func (a anyKind) DecoderToVersion(d runtime.Decoder, v runtime.GroupVersioner) runtime.Decoder {
	return orUnstructured{a.NegotiatedSerializer.DecoderToVersion(d, v)}
}

type orUnstructured struct{ runtime.Decoder }

func (d orUnstructured) Decode(data []byte, kind *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	obj, actual, err := d.Decoder.Decode(data, kind, into)
	if runtime.IsNotRegisteredError(err) {
		return unstructured.UnstructuredJSONScheme.Decode(data, nil, nil)
	}
	return obj, actual, err
}

type recorder struct {
	next http.RoundTripper
	into *remote
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := r.next.RoundTrip(req)
	if err != nil || req.URL.Query().Has("watch") && res.StatusCode == http.StatusOK {
		return res, err
	}
	body, err := io.ReadAll(res.Body)
	_ = res.Body.Close()
	res.Body, r.into.envelope = io.NopCloser(bytes.NewReader(body)), envelopeOf(res, body)
	return res, err
}

func envelopeOf(res *http.Response, body []byte) string {
	text := fmt.Sprintf("%d %s retry=%q", res.StatusCode, res.Header.Get("Content-Type"), res.Header.Get("Retry-After"))
	obj, kind, _ := orUnstructured{clientscheme.Codecs.UniversalDeserializer()}.Decode(body, nil, nil)
	if kind != nil {
		text += " " + kind.String()
	}
	if s, ok := obj.(*metav1.Status); ok {
		text += fmt.Sprintf(" %s %d %s", s.Status, s.Code, s.Reason)
		if d := s.Details; d != nil && d.Kind+d.Name != "" && s.Code != http.StatusInternalServerError {
			text += fmt.Sprintf(" about %q %q %q %q", d.Group, d.Kind, d.Name, d.UID)
		}
	}
	return text
}

func (r *remote) mediaFor(kind schema.GroupVersionKind) string {
	if clientscheme.Scheme.Recognizes(kind) {
		return r.media
	}
	return runtime.ContentTypeJSON
}

func (r *remote) address(method string, req *kube.Request) *rest.Request {
	mapping := must(r.Mapper().RESTMapping(req.Kind.GroupKind(), req.Kind.Version))
	root := path.Join("/apis", req.Kind.Group, req.Kind.Version)
	if req.Kind.Group == "" {
		root = "/api/v1"
	}
	if req.Namespace != "" {
		root = path.Join(root, "namespaces", req.Namespace)
	}
	name := req.Name
	if req.Verb == kube.List || req.Verb == kube.DeleteCollection || req.Verb == kube.Create && req.Subresource == "" {
		name = ""
	}
	out := r.client.Verb(method).AbsPath(root, mapping.Resource.Resource, name, req.Subresource).MaxRetries(0).SetHeader("Accept", r.mediaFor(req.Kind))
	set := func(name, value string, when bool) {
		if when && value != "" {
			out.Param(name, value)
		}
	}
	if req.Labels != nil {
		set("labelSelector", req.Labels.String(), true)
	}
	if req.Fields != nil {
		set("fieldSelector", req.Fields.String(), true)
	}
	set("limit", strconv.FormatInt(req.Limit, 10), req.Limit > 0)
	set("continue", req.Continue, true)
	set("dryRun", metav1.DryRunAll, req.DryRun)
	set("fieldManager", req.FieldManager, true)
	set("fieldValidation", req.FieldValidation, true)
	set("force", "true", req.Force)
	return out
}

func (r *remote) withBody(out *rest.Request, obj runtime.Object, media string) *rest.Request {
	if _, loose := obj.(runtime.Unstructured); loose || media == runtime.ContentTypeJSON {
		return out.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(must(json.Marshal(obj)))
	}
	info, _ := runtime.SerializerInfoForMediaType(clientscheme.Codecs.SupportedMediaTypes(), media)
	return out.SetHeader("Content-Type", media).Body(must(runtime.Encode(info.Serializer, obj)))
}

func (r *remote) Do(req *kube.Request) (res kube.Response, err error) {
	var out *rest.Request
	switch req.Verb {
	case kube.Get, kube.List:
		out = r.address(http.MethodGet, req)
	case kube.Patch:
		out = r.address(http.MethodPatch, req).SetHeader("Content-Type", string(req.PatchType)).Body(req.Patch)
	case kube.Delete, kube.DeleteCollection:
		options := req.Delete.DeepCopy()
		if options.APIVersion, options.Kind = "v1", "DeleteOptions"; req.DryRun {
			options.DryRun = []string{metav1.DryRunAll}
		}
		out = r.withBody(r.address(http.MethodDelete, req), options, r.mediaFor(req.Kind))
	default:
		if header := req.Object.GetObjectKind(); header.GroupVersionKind().Empty() {
			header.SetGroupVersionKind(must(apiutil.GVKForObject(req.Object, r.Scheme())))
		}
		method := map[kube.Verb]string{kube.Create: http.MethodPost, kube.Update: http.MethodPut}[req.Verb]
		out = r.withBody(r.address(method, req), req.Object, r.mediaFor(req.Kind))
	}
	result := out.Do(r.ctx).WasCreated(&res.Created)
	body, _ := result.Raw()
	if err := result.Error(); err != nil {
		return kube.Response{}, err
	}
	obj, kind, err := orUnstructured{clientscheme.Codecs.UniversalDeserializer()}.Decode(body, nil, nil)
	if _, bare := obj.(*metav1.Status); bare || err != nil {
		return res, err
	}
	if !strings.HasSuffix(kind.Kind, "List") {
		res.Object = r.typed(obj, *kind)
		return res, nil
	}
	list := obj.(metav1.ListInterface)
	res.Continue, res.Revision = list.GetContinue(), must(strconv.ParseUint(cmp.Or(list.GetResourceVersion(), "0"), 10, 64))
	return res, meta.EachListItem(obj, func(item runtime.Object) error {
		res.Items = append(res.Items, r.typed(item, req.Kind))
		return nil
	})
}

// typed reads a custom resource through its Go type if it has one, as its operator would.
func (r *remote) typed(obj runtime.Object, kind schema.GroupVersionKind) client.Object {
	if u, loose := obj.(*unstructured.Unstructured); loose {
		if blank, err := r.Scheme().New(kind); err == nil && json.Unmarshal(must(json.Marshal(u)), blank) == nil {
			return blank.(client.Object)
		}
		return u
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return obj.(client.Object)
}

func (r *remote) Get(key kube.Key) client.Object {
	for _, kind := range r.Kinds() {
		if kind.GroupKind() == key.Kind && key.Name != "" {
			res, _ := r.Do(&kube.Request{Verb: kube.Get, Kind: kind, Namespace: key.Namespace, Name: key.Name})
			return res.Object
		}
	}
	return nil
}
