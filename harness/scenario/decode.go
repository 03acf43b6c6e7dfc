package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
)

// decoder fills a scenario from YAML nodes. It continues after a mistake, so that all mistakes are reported.
type decoder struct {
	file     string
	problems *Problems
	// failed holds the paths that could not be read, so that validation does
	// not go on to report them as missing.
	failed map[string]bool
}

func (d *decoder) problem(path string, n *yaml.Node, format string, args ...any) {
	d.failed[path] = true
	d.problems.Add(Pos{File: d.file, Line: n.Line}, "%s: %s", path, fmt.Sprintf(format, args...))
}

func (d *decoder) expectKind(path string, n *yaml.Node, kind yaml.Kind, what string) bool {
	if n.Kind != kind && !document.IsNull(n) {
		d.problem(path, n, "expected %s, but found %s", what, document.Shape(n))
	}
	return n.Kind == kind
}

func (d *decoder) decode(path string, n *yaml.Node, v reflect.Value, f field) {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		*target = d.duration(path, n, f)
	case *Manifest:
		if obj := manifest.FromNode(n, d.file, d.problems); obj != nil {
			*target = Manifest{Unstructured: *obj, Pos: Pos{File: d.file, Line: n.Line}}
		} else {
			d.failed[path] = true
		}
	case *map[string]any:
		if d.expectKind(path, n, yaml.MappingNode, "a mapping") {
			*target, _ = document.Value(n, d.file, d.problems).(map[string]any)
		}
	case *map[string]string:
		*target = d.texts(path, n)
	case *metav1.LabelSelector:
		d.selector(path, n, target)
	case *int, *int64:
		v.SetInt(d.integer(path, n, f))
	case *bool:
		var ok bool
		if *target, ok = document.Value(n, d.file, d.problems).(bool); !ok {
			d.problem(path, n, "expected true or false, but found %s", document.Describe(n))
		}
	default:
		d.decodeKind(path, n, v, f)
	}
}

func (d *decoder) decodeKind(path string, n *yaml.Node, v reflect.Value, f field) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(path, n, v.Elem(), f)
	case reflect.Struct:
		d.object(path, n, v)
	case reflect.Slice:
		if !d.expectKind(path, n, yaml.SequenceNode, "a list") {
			return
		}
		if v.Type() == reflect.TypeFor[[]Manifest]() {
			n.Content = document.Flatten(n)
		}
		if v.Type() == reflect.TypeFor[[]Step]() && len(n.Content) > maxSteps {
			d.problem(path, n, "there are %d, and the limit is %d", len(n.Content), maxSteps)
			return
		}
		for i := 0; i < len(n.Content) && !d.problems.Full(); i++ {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			d.decode(path+"["+strconv.Itoa(i)+"]", n.Content[i], v.Index(i), field{})
		}
	default:
		v.SetString(d.text(path, n))
	}
}

func (d *decoder) object(path string, n *yaml.Node, v reflect.Value) {
	if pos := v.FieldByName("Pos"); pos.IsValid() {
		pos.Set(reflect.ValueOf(Pos{File: d.file, Line: n.Line}))
	}
	fields := fieldsOf(v.Type())
	names := namesOf(fields)
	shape := "{}"
	if len(names) > 0 {
		shape = "a mapping with fields such as " + names[0]
	}
	if !d.expectKind(path, n, yaml.MappingNode, shape) {
		return
	}
	for key, value := range document.Pairs(n) {
		if i := slices.Index(names, key.Value); i >= 0 {
			d.decode(join(path, key.Value), value, v.Field(fields[i].index), fields[i])
			continue
		}
		valid, where := names, " in "+path
		if path == "" {
			valid, where = append([]string{"apiVersion", "kind"}, names...), ""
		}
		d.failed[join(path, suggest.Nearest(key.Value, valid))] = true
		d.failed[path+"?"] = true
		d.problems.Add(Pos{File: d.file, Line: key.Line}, "unknown field %s%s%s", document.Quote(key.Value), where, suggest.Hint(key.Value, valid))
	}
}

// text returns a scalar as it was written, so that a label 1.10 stays "1.10".
func (d *decoder) text(path string, n *yaml.Node) string {
	if !d.expectKind(path, n, yaml.ScalarNode, "text") || document.IsNull(n) {
		return ""
	}
	return n.Value
}

func (d *decoder) texts(path string, n *yaml.Node) map[string]string {
	if !d.expectKind(path, n, yaml.MappingNode, "a mapping such as {role: worker}") {
		return nil
	}
	texts := map[string]string{}
	for key, value := range document.Pairs(n) {
		texts[key.Value] = d.text(join(path, key.Value), value)
	}
	return texts
}

func (d *decoder) integer(path string, n *yaml.Node, f field) int64 {
	i, err := strconv.ParseInt(strings.ReplaceAll(n.Value, "_", ""), 10, 64)
	switch {
	case err != nil:
		d.problem(path, n, "expected a whole number, but found %s", document.Describe(n))
		return 0
	case i == 0 && f.positive:
		d.problem(path, n, "must be at least 1")
	}
	return i
}

func (d *decoder) duration(path string, n *yaml.Node, f field) time.Duration {
	value, err := time.ParseDuration(n.Value)
	_, notNumber := strconv.ParseFloat(n.Value, 64)
	switch {
	case err != nil && notNumber == nil:
		d.problem(path, n, "%s needs a unit, as in %[1]ss or %[1]sm", n.Value)
	case err != nil:
		d.problem(path, n, "expected a duration such as 500ms, 30s, 5m or 1h30m, but found %s", document.Describe(n))
	case value == 0 && f.positive:
		d.problem(path, n, "must be longer than 0s")
	case value == 0 && f.instant:
		return Instant
	}
	return value
}

// selector accepts the three forms that Kubernetes has: matchLabels and matchExpressions, a Service's plain labels,
// and kubectl's "app=zk,tier!=db".
func (d *decoder) selector(path string, n *yaml.Node, target *metav1.LabelSelector) {
	plain := len(n.Content) > 0
	for key, value := range document.Pairs(n) {
		plain = plain && value.Kind == yaml.ScalarNode && key.Value != "matchLabels" && key.Value != "matchExpressions"
	}
	switch {
	case n.Kind == yaml.ScalarNode && (document.IsNull(n) || strings.TrimSpace(n.Value) == ""):
		d.problem(path, n, "the selector is blank; write {} to match everything")
	case n.Kind == yaml.ScalarNode:
		if err := parseSelector(n.Value, target); err != nil {
			d.problem(path, n, "%v", err)
		}
	case plain:
		target.MatchLabels = d.texts(path, n)
	default:
		d.object(path, n, reflect.ValueOf(target).Elem())
	}
}
