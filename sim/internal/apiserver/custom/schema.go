package custom

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// compiled is one version's schema. Its costly parts are built on first use.
type compiled struct {
	structural *structural.Structural
	quick      *node
	rules      func() *cel.Validator
	whole      func() (validation.SchemaValidator, error)
	status     func() (validation.SchemaValidator, error)
	types      func() (managedfields.TypeConverter, error)
}

func compile(kind schema.GroupVersionKind, given *apiextensionsv1.CustomResourceValidation) (*compiled, error) {
	if given == nil || given.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema")
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(given.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, fmt.Errorf("reading its schema: %w", err)
	}
	s, err := structural.NewStructural(&props)
	if err == nil {
		err = structural.ValidateStructural(nil, s).ToAggregate()
	}
	if err != nil {
		return nil, fmt.Errorf("its schema is not structural: %w", err)
	}
	if err := checkInstallable(s); err != nil {
		return nil, fmt.Errorf("a real API server would refuse it: %w", err)
	}
	if err := defaulting.PruneDefaults(s); err != nil {
		return nil, fmt.Errorf("reading its defaults: %w", err)
	}
	validator := func(p apiextensions.JSONSchemaProps) func() (validation.SchemaValidator, error) {
		return sync.OnceValues(func() (validation.SchemaValidator, error) {
			v, _, err := validation.NewSchemaValidator(&p)
			return v, err
		})
	}
	return &compiled{
		structural: s, quick: newNode(s),
		rules: sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s, true, celconfig.PerCallLimit) }),
		whole: validator(props), status: validator(props.Properties["status"]),
		types: sync.OnceValues(func() (managedfields.TypeConverter, error) { return typesOf(kind, s) }),
	}, nil
}

// pruneAndDefault prunes and defaults content, and returns the paths that it pruned. It copies the top-level fields
// that it edits, and skips those for which trusted returns true.
func (c *compiled) pruneAndDefault(content map[string]any, trusted func(part string) bool) ([]string, error) {
	abnormal := map[string]any{}
	for name, value := range content {
		if (trusted == nil || !trusted(name)) && !c.quick.isNormalField(name, value) {
			abnormal[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	var unknown []string
	if len(abnormal) > 0 {
		for name := range abnormal {
			delete(content, name)
		}
		unknown = pruning.PruneWithOptions(abnormal, c.structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(abnormal, c.structural)
		err, embedded := objectmeta.CoerceWithOptions(nil, abnormal, c.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
		if err != nil {
			return nil, err
		}
		unknown = append(unknown, embedded...)
		c.addDefaults(content, abnormal)
	}
	c.defaultParts(content)
	return unknown, nil
}

// defaultParts adds the top-level parts that are missing and have a default.
func (c *compiled) defaultParts(content map[string]any) (added bool) {
	if added = !hasAll(content, c.quick.defaulted); added {
		c.addDefaults(content, map[string]any{})
	}
	return added
}

func (c *compiled) addDefaults(content, parts map[string]any) {
	defaulting.Default(parts, c.structural)
	for name, value := range parts {
		if _, ok := content[name]; !ok {
			content[name] = value
		}
	}
}
