package apiserver

import (
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/builtin"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (c *call) patch() (res kube.Response, err error) {
	if err := c.checkPatch(); err != nil {
		return res, err
	}
	if c.applying() {
		return c.apply()
	}
	old, err := c.existing()
	if err != nil {
		return res, err
	}
	obj, err := c.patched(old)
	if err != nil {
		return res, patchFailure(c.req.Patch, err)
	}
	if err := c.checkAddress(obj); err != nil {
		return res, err
	}
	return c.replace(obj, old)
}

func (c *call) applying() bool {
	return c.req.Verb == kube.Patch && c.req.PatchType == types.ApplyPatchType
}

func (c *call) checkPatch() error {
	switch t := c.req.PatchType; {
	case t == types.ApplyPatchType:
		if c.req.FieldManager == "" {
			return invalidOptions("PatchOptions", field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
		}
	case t != types.MergePatchType && t != types.JSONPatchType && (t != types.StrategicMergePatchType || c.kind.traits.Custom):
		return failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			"the body of the request was in an unknown format - accepted media types include: application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml")
	case c.req.Force:
		return invalidOptions("PatchOptions", field.Forbidden(field.NewPath("force"), "may not be specified for non-apply patch"))
	}
	return nil
}

// patched returns the patched object. Merge and strategic patches, which are the most common, avoid encoding the whole object.
func (c *call) patched(old rules.Object) (rules.Object, error) {
	if c.req.PatchType != types.JSONPatchType && !c.strict() {
		patch, err := parsePatch(c.req.Patch)
		if err != nil {
			return nil, err
		}
		if c.req.PatchType == types.MergePatchType {
			return c.kind.Merge(old, patch)
		}
		return c.kind.Strategic(old, patch)
	}
	content, err := c.kind.Encode(old)
	if err != nil {
		return nil, err
	}
	if content, err = c.patchContent(content, old); err != nil {
		return nil, err
	}
	return c.kind.Decode(&unstructured.Unstructured{Object: content}, c.strict())
}

// patchContent patches a whole object, whose Go type says how its lists merge.
func (c *call) patchContent(content map[string]any, goType rules.Object) (map[string]any, error) {
	if c.req.PatchType == types.JSONPatchType {
		return applyOperations(content, c.req.Patch)
	}
	patch, err := parsePatch(c.req.Patch)
	if err != nil {
		return nil, err
	}
	if c.req.PatchType == types.MergePatchType {
		return shape.MergeJSON(content, patch).(map[string]any), nil
	}
	if content, err = strategicpatch.StrategicMergeMapPatch(content, patch, goType); err != nil {
		return nil, &builtin.PatchError{Err: err}
	}
	return content, nil
}

func parsePatch(data []byte) (patch map[string]any, err error) {
	if err := kjson.Unmarshal(data, &patch); err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	return patch, nil
}

func applyOperations(content map[string]any, patch []byte) (out map[string]any, err error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	if data, err = operations.Apply(data); err != nil {
		return nil, rejected(err)
	}
	err = kjson.Unmarshal(data, &out)
	return out, err
}

func rejected(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}

// patchFailure gives an error from patching the code that a real server would.
func patchFailure(patch []byte, err error) error {
	if isStatusError(err) {
		return err
	}
	strategic, ok := errors.AsType[*builtin.PatchError](err)
	if !ok {
		return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(patch), err.Error())})
	}
	for _, malformed := range []error{
		mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat,
	} {
		if errors.Is(strategic.Err, malformed) {
			return apierrors.NewBadRequest(err.Error())
		}
	}
	if errors.Is(strategic.Err, mergepatch.ErrNoListOfLists) || errors.Is(strategic.Err, mergepatch.ErrPatchContentNotMatchRetainKeys) {
		return rejected(err)
	}
	return err
}
