package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/reports/words"
)

const (
	maxNodes = 20_000
	maxSteps = 10_000
)

// MaxDuration bounds every duration in a scenario.
const MaxDuration = 365 * 24 * time.Hour

// Validate lists all that is wrong with a scenario, one problem to a line.
// Loading calls it, so it is needed only for scenarios built in Go.
func (s *Scenario) Validate() error {
	var problems Problems
	s.validate(&problems, nil)
	return problems.Err()
}

type validator struct {
	*Scenario
	problems *Problems
	// failed holds the paths already reported, and path+"?" where a field was unknown.
	failed map[string]bool
	nodes  []string
}

func (s *Scenario) validate(problems *Problems, failed map[string]bool) {
	v := &validator{Scenario: s, problems: problems, failed: map[string]bool{}}
	maps.Copy(v.failed, failed)
	v.nodeGroups()
	v.value("", reflect.ValueOf(s).Elem())
}

func (v *validator) problem(path, format string, args ...any) {
	for end := range len(path) + 1 {
		if (end == len(path) || path[end] == '.' || path[end] == '[') && v.failed[path[:end]] {
			return
		}
	}
	if !v.problems.Full() {
		v.problems.Add(v.Locate(path), "%s: %s", path, fmt.Sprintf(format, args...))
	}
}

// value applies the rules that follow from types and tags, and then the rules of the specific type.
func (v *validator) value(path string, value reflect.Value) {
	switch x := value.Addr().Interface().(type) {
	case *time.Duration:
		if *x < 0 || *x > MaxDuration {
			v.problem(path, "must be between 0s and %s", words.Duration(MaxDuration))
		}
	case *int:
		if *x < 0 {
			v.problem(path, "must not be negative")
		}
	case *Manifest:
		if lacks := manifest.Lacks(&x.Unstructured); lacks != "" {
			v.problem(path, "the manifest needs %s", lacks)
		}
	default:
		v.parts(path, value)
		v.rules(path, x)
	}
}

func (v *validator) parts(path string, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			v.value(path, value.Elem())
		}
	case reflect.Slice:
		for i := range value.Len() {
			v.value(path+"["+strconv.Itoa(i)+"]", value.Index(i))
		}
	case reflect.Struct:
		for _, f := range fieldsOf(value.Type()) {
			if part := value.Field(f.index); !part.IsZero() || f.required && part.Kind() == reflect.Struct {
				v.value(join(path, f.name), part)
			} else if f.required {
				v.problem(join(path, f.name), "is required")
			}
		}
	case reflect.String:
		if allowed := allowedValues(value.Type()); allowed != nil && !slices.Contains(allowed, value.String()) {
			v.problem(path, "unknown value %s%s", document.Quote(value.String()), suggest.Hint(value.String(), allowed))
			v.failed[path] = true
		}
	default:
	}
}

// exactlyOne requires exactly one of several fields.
func (v *validator) exactlyOne(path, what string, choices ...choice) {
	switch set := chosen(choices); {
	case len(set) > 1:
		v.problem(join(path, set[1]), "there can be only one %s, but %s are given", what, strings.Join(set, " and "))
	case len(set) == 0 && !v.failed[path+"?"]:
		names := make([]string, len(choices))
		for i, c := range choices {
			if names[i] = c.name; v.failed[join(path, c.name)] {
				return
			}
		}
		v.problem(path, "the %s is missing: give one of %s", what, strings.Join(names, ", "))
	}
}

// checkName reports the first error that a Kubernetes validator finds in a name. It accepts an empty name.
func (v *validator) checkName(path, name string, validate func(string) []string) {
	if name == "" {
		return
	}
	if complaints := validate(name); len(complaints) > 0 {
		complaint, _, _ := strings.Cut(complaints[0], " (e.g.")
		v.problem(path, "%s is not valid: %s", document.Quote(name), complaint)
	}
}

// delay requires a fault's delay if its mode needs one, and refuses the delay otherwise.
func (v *validator) delay(path, mode string, delay time.Duration, needed bool) {
	switch {
	case mode == "" || v.failed[path+".mode"]:
	case needed && delay == 0:
		v.problem(path+".delay", "is required for the mode %s", mode)
	case !needed && delay != 0:
		v.problem(path+".delay", "is not used in the mode %s", mode)
	}
}

func (v *validator) labels(path string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		v.checkName(path, key, validation.IsQualifiedName)
		v.checkName(path, labels[key], validation.IsValidLabelValue)
	}
}

func (v *validator) selector(path string, selector *metav1.LabelSelector) {
	for i := range selector.MatchExpressions {
		if v.failed[fmt.Sprintf("%s.matchExpressions[%d].operator", path, i)] {
			return
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		v.problem(path, "%v", err)
	}
}
