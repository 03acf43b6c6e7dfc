package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// format is how the client wants its answer.
type format struct {
	media string
	// partial asks for metadata only, and table for kubectl's columns.
	partial, table bool
}

// negotiate picks the first acceptable format, and reports whether there is one.
func (x *exchange) negotiate() bool {
	for offer := range strings.SplitSeq(x.http.Header.Get("Accept"), ",") {
		media, params, _ := mime.ParseMediaType(offer)
		partial := strings.HasPrefix(params["as"], "PartialObjectMetadata")
		switch {
		case params["as"] == "Table" && params["v"] == "v1" && x.viewer != nil:
			x.format = format{media: runtime.ContentTypeJSON, table: true}
			return true
		case params["as"] != "" && !partial:
		case media == runtime.ContentTypeProtobuf && (partial || !x.traits.Custom):
			x.format = format{media: media, partial: partial}
			return true
		case media == runtime.ContentTypeJSON, media == "*/*", media == "application/*", offer == "":
			x.format = format{media: runtime.ContentTypeJSON, partial: partial}
			return true
		}
	}
	return false
}

func (x *exchange) answer(result *kube.Response) (response *http.Response, err error) {
	code := http.StatusOK
	if result.Created || x.call.Verb == kube.Create {
		code = http.StatusCreated
	}
	var body runtime.Object
	switch {
	case x.format.table && x.call.Verb == kube.List:
		body, err = x.table(result.Items, result.Revision, result.Continue)
	case x.format.table && result.Object != nil && x.call.Subresource != rules.Scale:
		body, err = x.table([]client.Object{result.Object}, kube.RevisionOf(result.Object), "")
	case x.call.Verb == kube.List || x.call.Verb == kube.DeleteCollection:
		body, err = x.list(result)
	case result.Object != nil:
		body, err = x.present(result.Object)
	case x.call.Verb == kube.Create:
		body = &metav1.Status{TypeMeta: statusType(), Status: metav1.StatusSuccess, Code: http.StatusCreated}
	default:
		body = &metav1.Status{
			TypeMeta: statusType(), Status: metav1.StatusSuccess,
			Details: &metav1.StatusDetails{Name: x.call.Name, Group: x.traits.Kind.Group, Kind: x.traits.Plural, UID: result.Deleted},
		}
	}
	if err != nil {
		return nil, err
	}
	data, err := x.encode(body)
	return kubehttp.Respond(code, x.format.media, bytes.NewReader(data)), err
}

// present converts a stored object to the version and the form that the client asked for.
func (x *exchange) present(stored client.Object) (client.Object, error) {
	obj, err := x.catalog.Convert(stored, x.traits.Kind)
	if kube.IsNotModelled(err) {
		x.server.Unmodelled(err)
	} else if status, failed := errors.AsType[*apierrors.StatusError](err); failed {
		return nil, status
	}
	if err != nil || !x.format.partial {
		return obj, err
	}
	return metadataOf(obj), nil
}

// customList needs no Go type for its kind.
type customList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []runtime.Object `json:"items"`
}

// DeepCopyObject may share the items, which are immutable.
func (l *customList) DeepCopyObject() runtime.Object { return shape.Shallow(l) }

func (x *exchange) list(result *kube.Response) (list runtime.Object, err error) {
	items := make([]runtime.Object, len(result.Items))
	for i, stored := range result.Items {
		if items[i], err = x.present(stored); err != nil {
			return nil, err
		}
	}
	kind := x.traits.Kind.GroupVersion().WithKind(x.traits.Kind.Kind + "List")
	switch {
	case x.format.partial:
		list, kind = &metav1.PartialObjectMetadataList{}, metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
		err = meta.SetList(list, items)
	case x.traits.Custom:
		list = &customList{Items: items}
	default:
		list, err = x.builtinList(kind, items)
	}
	if err != nil {
		return nil, fmt.Errorf("making a %s: %w", kind.Kind, err)
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	header := list.(metav1.ListInterface)
	header.SetResourceVersion(strconv.FormatUint(result.Revision, 10))
	header.SetContinue(result.Continue)
	return list, nil
}

// builtinList leaves out the items' kinds, as a real server does.
func (x *exchange) builtinList(kind schema.GroupVersionKind, items []runtime.Object) (runtime.Object, error) {
	list, err := x.catalog.Scheme().New(kind)
	if err != nil {
		return nil, err
	}
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	return list, meta.EachListItem(list, func(item runtime.Object) error {
		item.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		return nil
	})
}

func (x *exchange) encode(obj runtime.Object) ([]byte, error) {
	if x.format.media == runtime.ContentTypeProtobuf {
		return runtime.Encode(x.protobuf, obj)
	}
	return json.Marshal(obj)
}

// atRevision copies enough of a stored object to give it another resourceVersion.
func atRevision(stored client.Object, revision uint64) client.Object {
	var obj client.Object
	if _, typed := stored.(rules.Object); typed {
		obj = shape.Shallow(stored)
	} else {
		obj = stored.(*unstructured.Unstructured).DeepCopy()
	}
	obj.SetResourceVersion(strconv.FormatUint(revision, 10))
	return obj
}

func statusType() metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: "Status"} }

// refuse sends a StatusError in the negotiated format. It returns any other error as it is.
func (x *exchange) refuse(failure error) (*http.Response, error) {
	response, err := kubehttp.Refusal(failure)
	if err != nil || x.format.media != runtime.ContentTypeProtobuf {
		return response, err
	}
	status := failure.(apierrors.APIStatus).Status()
	status.TypeMeta = statusType()
	data, err := x.encode(&status)
	response.Header.Set("Content-Type", x.format.media)
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, err
}

func respondJSON[T any](code int, body *T) (*http.Response, error) {
	data, err := json.Marshal(body)
	return kubehttp.Respond(code, runtime.ContentTypeJSON, bytes.NewReader(data)), err
}
