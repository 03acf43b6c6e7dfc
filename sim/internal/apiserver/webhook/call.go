package webhook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

func labelsOf(content map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: content}).GetLabels()
}

// consult calls one webhook if it matches, and applies its patch to the review.
func (c *Chain) consult(h *hook, r *Review) (asked, patched bool, err error) {
	version := h.version(&r.Target)
	if version == "" {
		return false, false, nil
	}
	if selected, err := h.selects(r); !selected {
		return false, false, err
	}
	request, err := c.request(r, version)
	if err != nil {
		return false, false, apierrors.NewInternalError(err)
	}
	lenient := ptr.Deref(h.FailurePolicy, registrationv1.Fail) == registrationv1.Ignore
	switch holds, err := c.conditions.hold(h.MatchConditions, request); {
	case kube.IsNotModelled(err):
		return false, false, err
	case err != nil && !lenient:
		return false, false, apierrors.NewForbidden(r.Resource.GroupResource(), r.Name, err)
	case !holds:
		return false, false, nil
	}
	response, err := c.post(h, request)
	switch {
	case kube.IsNotModelled(err):
		return true, false, err
	case err != nil && lenient:
		return true, false, nil
	case err != nil:
		return true, false, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	case !response.Allowed:
		return true, false, denial(h.Name, response.Result)
	case !h.mutating || len(response.Patch) == 0:
		return true, false, nil
	}
	if patched, err = r.patch(request.Object.Raw, response.Patch); err != nil {
		err = apierrors.NewInternalError(fmt.Errorf("applying the patch of webhook %q: %w", h.Name, err))
	}
	return true, patched, err
}

func (c *Chain) request(r *Review, version string) (*admissionv1.AdmissionRequest, error) {
	c.reviews++
	kind, resource := metav1.GroupVersionKind(r.Kind), metav1.GroupVersionResource(r.Resource)
	request := &admissionv1.AdmissionRequest{
		UID: types.UID("review-" + strconv.Itoa(c.reviews)), Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		SubResource: r.Subresource, RequestSubResource: r.Subresource, Name: r.Name, Namespace: r.Namespace, Operation: r.Operation,
		UserInfo: r.User, DryRun: &r.DryRun,
	}
	options := string(r.Operation[0]) + strings.ToLower(string(r.Operation[1:])) + "Options"
	request.Options.Raw = []byte(`{"apiVersion":"meta.k8s.io/v1","kind":"` + options + `"}`)
	if version != r.Resource.Version {
		request.Kind.Version, request.Resource.Version = version, version
	}
	encode := func(content map[string]any, into *runtime.RawExtension) (err error) {
		if content != nil && version != r.Resource.Version {
			content, err = r.Convert(content, version)
		}
		if content != nil && err == nil {
			into.Raw, err = json.Marshal(content)
		}
		return err
	}
	return request, errors.Join(encode(r.Object, &request.Object), encode(r.Old, &request.OldObject))
}

func (c *Chain) post(h *hook, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request}
	body, err := json.Marshal(&review)
	if err != nil {
		return nil, err
	}
	if body, err = c.call(&h.ClientConfig, time.Duration(ptr.Deref(h.TimeoutSeconds, 10))*time.Second, body); err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("received invalid webhook response: %w", err)
	}
	if answer.Response == nil || answer.Response.UID != request.UID {
		return nil, errors.New("received invalid webhook response: it does not answer this request")
	}
	return answer.Response, nil
}

func denial(name string, result *metav1.Status) error {
	status := ptr.Deref(result, metav1.Status{})
	status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
	denied := fmt.Sprintf("admission webhook %q denied the request", name)
	if why := cmp.Or(status.Message, string(status.Reason)); why != "" {
		status.Message = denied + ": " + why
	} else {
		status.Message = denied + " without explanation"
	}
	return &apierrors.StatusError{ErrStatus: status}
}

func (r *Review) patch(sent, patch []byte) (changed bool, err error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil || len(operations) == 0 {
		return false, err
	}
	if r.Object == nil {
		return false, errors.New("the request has no object to modify")
	}
	data, err := operations.Apply(sent)
	if err != nil {
		return false, err
	}
	var content map[string]any
	if err := kjson.Unmarshal(data, &content); err != nil {
		return false, err
	}
	if content["apiVersion"] != r.Object["apiVersion"] {
		if content, err = r.Convert(content, r.Resource.Version); err != nil {
			return false, err
		}
	}
	if content, err = r.Default(content); err != nil {
		return false, err
	}
	changed, r.Object = !shape.EqualJSON(content, r.Object), content
	return changed, nil
}
