package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// consult calls one webhook if it matches, and applies its patch to the review.
func (c *Chain) consult(h *hook, r *Review) (asked, patched bool, err error) {
	version := h.version(&r.Target)
	if version == "" {
		return false, false, nil
	}
	if selected, err := h.selects(r); !selected {
		return false, false, err
	}
	attributes, err := r.versioned(version)
	if err != nil {
		return false, false, apierrors.NewInternalError(err)
	}
	if matches, err := c.conditions.match(h, attributes); !matches {
		return false, false, err
	}
	response, err := c.post(h, c.request(attributes, version))
	switch {
	case kube.IsNotModelled(err):
		return true, false, err
	case err != nil && ptr.Deref(h.FailurePolicy, registrationv1.Fail) == registrationv1.Ignore:
		return true, false, nil
	case err != nil:
		return true, false, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	case !response.Allowed:
		return true, false, webhookerrors.ToStatusErr(h.Name, response.Result)
	case !h.mutating || len(response.Patch) == 0:
		return true, false, nil
	}
	if patched, err = r.patch(attributes.VersionedObject.Object(), response.Patch); err != nil {
		err = apierrors.NewInternalError(fmt.Errorf("applying the patch of webhook %q: %w", h.Name, err))
	}
	return true, patched, err
}

// versioned describes the review as k8s.io/apiserver does, with the objects converted to the version that a webhook wants.
func (r *Review) versioned(version string) (*admission.VersionedAttributes, error) {
	options := &unstructured.Unstructured{}
	options.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind(string(r.Operation[0]) + strings.ToLower(string(r.Operation[1:])) + "Options"))
	v := &admission.VersionedAttributes{VersionedKind: r.Kind, Attributes: admission.NewAttributesRecord(
		nil, nil, r.Kind, r.Namespace, r.Name, r.Resource, r.Subresource, admission.Operation(r.Operation), options, r.DryRun,
		&user.DefaultInfo{Name: r.User.Username, UID: r.User.UID, Groups: r.User.Groups})}
	set := func(into *admission.LazyObject, content map[string]any) (err error) {
		if content != nil && version != r.Resource.Version {
			content, err = r.Convert(content, version)
		}
		if content != nil {
			into.Set(&unstructured.Unstructured{Object: content})
		}
		return err
	}
	if version != r.Resource.Version {
		v.VersionedKind.Version = version
	}
	return v, errors.Join(set(&v.VersionedObject, r.Object), set(&v.VersionedOldObject, r.Old))
}

func (c *Chain) request(v *admission.VersionedAttributes, version string) *admissionv1.AdmissionRequest {
	resource := metav1.GroupVersionResource(v.GetResource())
	resource.Version = version
	request := cel.CreateAdmissionRequest(v, resource, metav1.GroupVersionKind(v.VersionedKind))
	c.reviews++
	request.UID = types.UID("review-" + strconv.Itoa(c.reviews))
	request.Object.Object, request.OldObject.Object = v.VersionedObject.Object(), v.VersionedOldObject.Object()
	return request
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

func (r *Review) patch(sent runtime.Object, patch []byte) (changed bool, err error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil || len(operations) == 0 {
		return false, err
	}
	if r.Object == nil {
		return false, errors.New("the request has no object to modify")
	}
	data, err := json.Marshal(sent)
	if err == nil {
		data, err = operations.Apply(data)
	}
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
