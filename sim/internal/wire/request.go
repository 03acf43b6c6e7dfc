package wire

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim/kube"
)

// sizeLimit is the largest body that a real server reads.
const sizeLimit = 3 << 20

// parse fills in the call. The options matter to lists and watches.
func (x *exchange) parse(info *request.RequestInfo) (*internalversion.ListOptions, error) {
	query, options := x.http.URL.Query(), &internalversion.ListOptions{}
	call := &kube.Request{
		Verb: kube.Verb(info.Verb), Kind: x.traits.Kind, Name: info.Name, Subresource: info.Subresource,
		DryRun: query.Has("dryRun"), Force: query.Get("force") == "true",
		FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation"),
	}
	if call.FieldManager == "" && !strings.Contains(x.http.Header.Get("Content-Type"), "apply-patch") {
		call.FieldManager, _, _ = strings.Cut(x.http.UserAgent(), "/")
	}
	if x.call = call; x.traits.Namespaced {
		call.Namespace = info.Namespace
	}
	call.Cached = (call.Verb == kube.Get && call.Subresource == "" || call.Verb == kube.List) && query.Get("resourceVersion") == "0"
	switch call.Verb {
	case kube.Get:
		return options, nil
	case kube.List, kube.DeleteCollection, "watch":
		if err := metascheme.ParameterCodec.DecodeParameters(query, metav1.SchemeGroupVersion, options); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		if errs := listvalidation.ValidateListOptions(options, true); len(errs) > 0 {
			return nil, invalidOptions("List", errs)
		}
		call.Name, call.Limit, call.Continue = "", options.Limit, options.Continue
		if options.LabelSelector != nil && !options.LabelSelector.Empty() {
			call.Labels = options.LabelSelector
		}
		if options.FieldSelector != nil && !options.FieldSelector.Empty() {
			call.Fields = options.FieldSelector
		} else if info.Name != "" {
			call.Fields = fields.OneTermEqualSelector(metav1.ObjectNameField, info.Name)
		}
	case kube.Create, kube.Update, kube.Patch:
		// The three verbs share these options and their rules.
		shared := &metav1.CreateOptions{DryRun: query["dryRun"], FieldManager: query.Get("fieldManager"), FieldValidation: call.FieldValidation}
		if errs := validation.ValidateCreateOptions(shared); len(errs) > 0 {
			return nil, invalidOptions(strings.ToUpper(info.Verb[:1])+info.Verb[1:], errs)
		}
	case kube.Delete:
	default:
		return nil, apierrors.NewMethodNotSupported(x.traits.Resource(), x.http.Method)
	}
	return options, x.parseBody()
}

func invalidOptions(verb string, errs field.ErrorList) error {
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: verb + "Options"}, "", errs)
}

func (x *exchange) parseBody() (err error) {
	var body []byte
	if x.http.Body != nil {
		if body, err = io.ReadAll(io.LimitReader(x.http.Body, sizeLimit+1)); err != nil {
			return fmt.Errorf("reading the body of %s: %w", x.call, err)
		}
	}
	if len(body) > sizeLimit {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", sizeLimit))
	}
	call := x.call
	media, _, _ := mime.ParseMediaType(x.http.Header.Get("Content-Type"))
	switch call.Verb {
	case kube.Patch:
		call.PatchType, call.Patch = types.PatchType(media), body
	case kube.Create, kube.Update:
		if known := []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}; media != "" && !slices.Contains(known, media) {
			return routerError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
				"the body of the request was in an unknown format - accepted media types include: "+strings.Join(known, ", "))
		}
		if call.Object, err = x.parseObject(media, body); err == nil && call.Name == "" {
			call.Name = call.Object.GetName()
		}
	case kube.Delete, kube.DeleteCollection:
		err = x.parseDeleteOptions(media, body)
		call.DryRun = call.DryRun || len(call.Delete.DryRun) > 0
	default:
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("reading the body of %s: %v", call, err))
	}
	return nil
}

func (x *exchange) parseDeleteOptions(media string, body []byte) (err error) {
	options := &x.call.Delete
	switch {
	case len(body) == 0:
		err = metascheme.ParameterCodec.DecodeParameters(x.http.URL.Query(), metav1.SchemeGroupVersion, options)
	case media == runtime.ContentTypeProtobuf:
		_, _, err = x.protobuf.Decode(body, nil, options)
	default:
		err = kjson.Unmarshal(body, options)
	}
	options.TypeMeta = metav1.TypeMeta{}
	return err
}

// parseObject gives built-in kinds their Go type. Custom resources stay as they
// were sent, since their Go type would add and drop fields.
func (x *exchange) parseObject(media string, body []byte) (client.Object, error) {
	if media == runtime.ContentTypeProtobuf {
		decoded, _, err := x.protobuf.Decode(body, nil, nil)
		if obj, ok := decoded.(client.Object); ok || err != nil {
			return obj, err
		}
		return nil, fmt.Errorf("a %T is not an object", decoded)
	}
	var err error
	if strings.HasSuffix(media, "yaml") {
		if body, err = yaml.YAMLToJSON(body); err != nil {
			return nil, err
		}
	}
	u := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(body, &u.Object); err != nil {
		return nil, err
	}
	if x.traits.Custom || x.call.FieldValidation == metav1.FieldValidationStrict {
		return u, nil
	}
	blank, _ := x.catalog.Scheme().New(cmp.Or(u.GroupVersionKind(), x.traits.Kind))
	if obj, ok := blank.(client.Object); ok && (x.call.Subresource != "" || u.GroupVersionKind() == x.traits.Kind) {
		return obj, kjson.Unmarshal(body, obj)
	}
	return u, nil
}
