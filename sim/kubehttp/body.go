package kubehttp

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim/kube"
)

// BodyParser reads the bodies of requests.
type BodyParser struct {
	scheme   *runtime.Scheme
	protobuf *protobuf.Serializer
}

// NewBodyParser returns a parser that knows the scheme's types.
func NewBodyParser(scheme *runtime.Scheme) BodyParser {
	return BodyParser{scheme, protobuf.NewSerializer(scheme, scheme)}
}

// Parse adds a request's body to its call. An error is the StatusError with which a server refuses the request.
// If typed is false, an object in JSON or YAML stays unstructured, since a Go type would add and drop fields.
func (p BodyParser) Parse(call *kube.Request, r *http.Request, body []byte, typed bool) (err error) {
	media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch call.Verb {
	case kube.Patch:
		call.PatchType, call.Patch = types.PatchType(media), body
	case kube.Create, kube.Update:
		if known := []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}; media != "" && !slices.Contains(known, media) {
			return StatusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
				"the body of the request was in an unknown format - accepted media types include: "+strings.Join(known, ", "))
		}
		if call.Object, err = p.parseObject(call, media, body, typed); err == nil && call.Name == "" {
			call.Name = call.Object.GetName()
		}
	case kube.Delete, kube.DeleteCollection:
		switch {
		case len(body) == 0:
			err = metascheme.ParameterCodec.DecodeParameters(r.URL.Query(), metav1.SchemeGroupVersion, &call.Delete)
		case media == runtime.ContentTypeProtobuf:
			_, _, err = p.protobuf.Decode(body, nil, &call.Delete)
		default:
			err = kjson.Unmarshal(body, &call.Delete)
		}
		call.Delete.TypeMeta, call.DryRun = metav1.TypeMeta{}, call.DryRun || len(call.Delete.DryRun) > 0
	default:
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("reading the body of %s: %v", call, err))
	}
	return nil
}

func (p BodyParser) parseObject(call *kube.Request, media string, body []byte, typed bool) (_ client.Object, err error) {
	switch media {
	case runtime.ContentTypeProtobuf:
		decoded, _, err := p.protobuf.Decode(body, nil, nil)
		if obj, ok := decoded.(client.Object); ok || err != nil {
			return obj, err
		}
		return nil, fmt.Errorf("a %T is not an object", decoded)
	case runtime.ContentTypeYAML:
		if body, err = yaml.YAMLToJSON(body); err != nil {
			return nil, err
		}
	}
	u := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(body, &u.Object); err != nil {
		return nil, err
	}
	if typed && (call.Subresource != "" || u.GroupVersionKind() == call.Kind) {
		blank, _ := p.scheme.New(cmp.Or(u.GroupVersionKind(), call.Kind))
		if obj, ok := blank.(client.Object); ok {
			return obj, kjson.Unmarshal(body, obj)
		}
	}
	return u, nil
}
