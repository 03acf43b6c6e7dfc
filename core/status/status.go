// Package status is the one way in which the operator writes status.
package status

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// Writer stores the status of after, which is one of the quorate.dev resources.
// Before is the object as the reconcile read it.
type Writer func(ctx context.Context, before, after client.Object) error

// Patch returns a Writer that sends a merge patch, or nothing if nothing changed.
// A merge patch replaces the whole list of conditions, so it carries an optimistic lock.
func Patch(c client.StatusClient) Writer {
	return func(ctx context.Context, before, after client.Object) error {
		patch, err := mergePatch(before, after)
		if err == nil && patch != nil {
			err = c.Status().Patch(ctx, after, client.RawPatch(types.MergePatchType, patch))
		}
		if err != nil {
			return fmt.Errorf("patching the status of %s: %w", after.GetName(), err)
		}
		return nil
	}
}

type fields = map[string]json.RawMessage

// mergePatch looks at status alone, since a spec can hold a megabyte of config.
// Every field of a status is a scalar or a list, which a merge patch replaces whole.
func mergePatch(before, after client.Object) ([]byte, error) {
	was, errBefore := encode(before)
	is, errAfter := encode(after)
	if err := errors.Join(errBefore, errAfter); err != nil || bytes.Equal(was, is) {
		return nil, err
	}
	var old, changes fields
	if err := errors.Join(json.Unmarshal(was, &old), json.Unmarshal(is, &changes)); err != nil {
		return nil, err
	}
	for name, value := range old {
		if latest, kept := changes[name]; !kept {
			changes[name] = json.RawMessage("null")
		} else if bytes.Equal(latest, value) {
			delete(changes, name)
		}
	}
	return json.Marshal(struct {
		Metadata map[string]string `json:"metadata"`
		Status   fields            `json:"status"`
	}{map[string]string{"resourceVersion": before.GetResourceVersion()}, changes})
}

func encode(obj client.Object) ([]byte, error) {
	switch o := obj.(type) {
	case *v1alpha1.NodeRollout:
		return json.Marshal(&o.Status)
	case *v1alpha1.NodeRolloutRevision:
		return json.Marshal(&o.Status)
	case *v1alpha1.Quorum:
		return json.Marshal(&o.Status)
	default:
		return nil, fmt.Errorf("a %T is not one of the operator's resources", obj)
	}
}
