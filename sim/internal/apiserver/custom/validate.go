package custom

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func (k *kind) Validate(obj, old rules.Object, subresource string) field.ErrorList {
	o, before := obj.(*object), asObject(old)
	root := o.forRules()
	var oldRoot map[string]any
	if before != nil {
		oldRoot = before.forRules()
	}
	var trusted map[string]any
	if before != nil && before.validUnder == k.compiled {
		trusted = oldRoot
	}
	errs := k.validateScale(o)
	if o.validUnder = k.compiled; !k.quick.valid(root, orNil(trusted)) {
		errs = append(errs, k.validateSchema(root, oldRoot, subresource)...)
		if before != nil && trusted == nil {
			o.validUnder = nil
		}
	}
	if k.rules() == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	return append(errs, k.validateRules(o, before, root, oldRoot)...)
}

func orNil(m map[string]any) any {
	if m == nil {
		return nil
	}
	return m
}

func blocksRules(err *field.Error) bool {
	switch err.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	default:
		return false
	}
}

func (c *compiled) correlate(root, old map[string]any) *common.CorrelatedObject {
	return common.NewCorrelatedObject(root, old, &model.Structural{Structural: c.structural})
}

func (c *compiled) validateSchema(root, old map[string]any, subresource string) (errs field.ErrorList) {
	build := c.whole
	if subresource == rules.Status {
		build = c.status
	}
	validator, err := build()
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	switch status, hasStatus := root["status"]; {
	case old == nil:
		errs = validation.ValidateCustomResource(nil, root, validator)
	case subresource != rules.Status:
		errs = validation.ValidateCustomResourceUpdate(nil, root, old, validator, validation.WithRatcheting(c.correlate(root, old)))
	case hasStatus:
		errs = validation.ValidateCustomResourceUpdate(field.NewPath("status"), status, old["status"], validator,
			validation.WithRatcheting(c.correlate(root, old).Key("status")))
	}
	if subresource != rules.Status {
		errs = append(errs, objectmeta.Validate(context.Background(), nil, root, c.structural, false)...)
	}
	if len(listtype.ValidateListSetsAndMaps(nil, c.structural, old)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, c.structural, root)...)
	}
	return errs
}

// validateRules runs the CEL rules. A transition rule can fail on a field that did not change, so an unchanged field
// is skipped only after it has passed once while unchanged.
func (c *compiled) validateRules(obj, old *object, root, oldRoot map[string]any) field.ErrorList {
	validator := c.rules()
	obj.passedUnchanged = nil
	if old != nil {
		rest := *validator
		rest.Properties = maps.Clone(validator.Properties)
		for name := range validator.Properties {
			if shape.EqualJSON(root[name], oldRoot[name]) {
				obj.passedUnchanged = append(obj.passedUnchanged, name)
				if slices.Contains(old.passedUnchanged, name) {
					delete(rest.Properties, name)
				}
			}
		}
		validator = &rest
	}
	run := func(options ...cel.Option) field.ErrorList {
		errs, _ := validator.Validate(context.Background(), nil, c.structural, root, orNil(oldRoot), celconfig.RuntimeCELCostBudget, options...)
		return errs
	}
	// Ratcheting is slow and can only remove errors, so it is tried only after a failure.
	if errs := run(); len(errs) == 0 || old == nil {
		return errs
	}
	return run(cel.WithRatcheting(c.correlate(root, oldRoot)))
}
