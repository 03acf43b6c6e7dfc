package custom

import (
	"fmt"
	"math"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

func splitPath(jsonPath string) []string {
	return strings.Split(strings.TrimPrefix(jsonPath, "."), ".")
}

func (k *kind) Scale(obj rules.Object) (*autoscalingv1.Scale, error) {
	content := obj.(*object).content
	wanted, found, _ := unstructured.NestedInt64(content, splitPath(k.scale.SpecReplicasPath)...)
	actual, _, _ := unstructured.NestedInt64(content, splitPath(k.scale.StatusReplicasPath)...)
	scale := &autoscalingv1.Scale{
		Spec:   autoscalingv1.ScaleSpec{Replicas: int32(wanted)},
		Status: autoscalingv1.ScaleStatus{Replicas: int32(actual)},
	}
	if path := k.scale.LabelSelectorPath; path != nil {
		scale.Status.Selector, _, _ = unstructured.NestedString(content, splitPath(*path)...)
	}
	if !found {
		return scale, apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", k.scale.SpecReplicasPath))
	}
	return scale, nil
}

func (k *kind) WithReplicas(old rules.Object, replicas int32) (rules.Object, error) {
	var patch any = int64(replicas)
	for _, step := range slices.Backward(k.traits.Replicas) {
		patch = map[string]any{step: patch}
	}
	return k.Merge(old, patch.(map[string]any))
}

func (k *kind) validateScale(obj *object) (errs field.ErrorList) {
	if k.scale == nil {
		return nil
	}
	for _, path := range []string{k.scale.SpecReplicasPath, k.scale.StatusReplicasPath} {
		switch n, _, err := unstructured.NestedInt64(obj.content, splitPath(path)...); {
		case err != nil:
			errs = append(errs, field.Invalid(field.NewPath(path), n, err.Error()))
		case n < 0:
			errs = append(errs, field.Invalid(field.NewPath(path), n, "should be a non-negative integer"))
		case n > math.MaxInt32:
			errs = append(errs, field.Invalid(field.NewPath(path), n, fmt.Sprintf("should be less than or equal to %v", math.MaxInt32)))
		}
	}
	return errs
}
