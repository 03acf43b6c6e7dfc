package builtin

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

// check gathers the errors of one validation.
type check struct{ errs field.ErrorList }

func (c *check) add(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

func (c *check) invalid(path *field.Path, value any, messages ...string) {
	for _, message := range messages {
		c.add(field.Invalid(path, value, message))
	}
}

func (c *check) required(path *field.Path, present bool) bool {
	if !present {
		c.add(field.Required(path, ""))
	}
	return present
}

func (c *check) labels(path *field.Path, labels map[string]string) {
	c.add(metavalidation.ValidateLabels(labels, path)...)
}

// name checks one of a list's names, which are DNS labels and unique.
func (c *check) name(path *field.Path, name string, seen *[]string) {
	if !c.required(path, name != "") {
		return
	}
	c.invalid(path, name, names.IsDNS1123Label(name)...)
	if slices.Contains(*seen, name) {
		c.add(field.Duplicate(path, name))
	}
	*seen = append(*seen, name)
}

// intOrPercent checks a count or a percentage of at most 100, and returns its number.
func (c *check) intOrPercent(path *field.Path, v *intstr.IntOrString) int {
	switch {
	case v == nil:
		return 0
	case v.Type == intstr.Int:
		notNegative(c, path, &v.IntVal)
		return int(v.IntVal)
	}
	c.invalid(path, v, names.IsValidPercent(v.StrVal)...)
	n, _ := strconv.Atoi(strings.TrimSuffix(v.StrVal, "%"))
	if n > 100 && !strings.HasSuffix(path.String(), "maxSurge") {
		c.invalid(path, v, "must not be greater than 100%")
	}
	return n
}

func notNegative[T int32 | int64](c *check, path *field.Path, n *T) {
	if n != nil {
		c.add(validation.ValidateNonnegativeField(int64(*n), path)...)
	}
}

func oneOf[T ~string](c *check, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.add(field.NotSupported(path, value, slices.Clone(allowed)))
	}
}

func immutable[T any](c *check, path *field.Path, value, old *T) {
	if !shape.Equal(value, old) {
		c.invalid(path, *value, validation.FieldImmutableErrorMsg)
	}
}

// setIfZero sets *p to value if *p is zero.
func setIfZero[T comparable](p *T, value T) {
	var zero T
	if *p == zero && value != zero {
		*p = value
	}
}

// setIfNil makes *p point to value if *p is nil.
func setIfNil[T any](p **T, value T) {
	if *p == nil {
		*p = new(value)
	}
}

// withEntry returns m with key set to value. It never edits m, which may be shared.
func withEntry(m map[string]string, key, value string) map[string]string {
	if v, ok := m[key]; ok && v == value {
		return m
	}
	out := make(map[string]string, len(m)+1)
	maps.Copy(out, m)
	out[key] = value
	return out
}

func specPath() *field.Path { return field.NewPath("spec") }
