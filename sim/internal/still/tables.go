package still

import (
	"reflect"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// clock is the moment from which ages are measured. The table code of k8s.io cannot be used, since it reads the wall clock.
type clock time.Time

func (c clock) since(t time.Time) string {
	if t.IsZero() {
		return "<unknown>"
	}
	return duration.HumanDuration(time.Time(c).Sub(t))
}

func (c clock) age(obj client.Object) string { return c.since(obj.GetCreationTimestamp().Time) }

// layout is the table of a built-in kind.
type layout struct {
	// heading lists the columns, with a + before those that only -o wide shows.
	heading string
	cells   func(client.Object, clock) []any
	short   string
	// inAll is set if kubectl get all shows the kind.
	inAll bool
}

func columns[T client.Object](short string, inAll bool, heading string, cells func(T, clock) []any) layout {
	return layout{heading: heading, short: short, inAll: inAll, cells: func(obj client.Object, now clock) []any { return cells(obj.(T), now) }}
}

func plain(short string) layout {
	return columns(short, false, "Name,Age", func(obj client.Object, now clock) []any { return []any{obj.GetName(), now.age(obj)} })
}

func (h *handler) definitionOf(t *rules.Traits) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range h.Definitions {
		if kube.DefinedBy(crd).GroupKind() == t.Kind.GroupKind() {
			return crd
		}
	}
	return nil
}

// Aliases implements wire.Viewer.
func (h *handler) Aliases(t *rules.Traits) (short, categories []string) {
	if crd := h.definitionOf(t); crd != nil {
		return crd.Spec.Names.ShortNames, crd.Spec.Names.Categories
	}
	l := builtinLayout(t)
	if l.inAll {
		categories = []string{"all"}
	}
	return strings.Fields(l.short), categories
}

// Columns implements wire.Viewer.
func (h *handler) Columns(t *rules.Traits) (definitions []metav1.TableColumnDefinition, cells func(client.Object) []any) {
	if crd := h.definitionOf(t); crd != nil {
		i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == t.Kind.Version })
		if i >= 0 && len(crd.Spec.Versions[i].AdditionalPrinterColumns) > 0 {
			return printerColumns(crd.Spec.Versions[i].AdditionalPrinterColumns, clock(h.At))
		}
	}
	l := builtinLayout(t)
	for title := range strings.SplitSeq(l.heading, ",") {
		column := metav1.TableColumnDefinition{Name: strings.TrimPrefix(title, "+"), Type: "string", Priority: int32(strings.Count(title, "+"))}
		if column.Name == "Name" {
			column.Format = "name"
		}
		definitions = append(definitions, column)
	}
	return definitions, func(obj client.Object) []any { return l.cells(obj, clock(h.At)) }
}

func printerColumns(own []apiextensionsv1.CustomResourceColumnDefinition, now clock) ([]metav1.TableColumnDefinition, func(client.Object) []any) {
	definitions := []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}}
	for _, c := range own {
		definitions = append(definitions, metav1.TableColumnDefinition{Name: c.Name, Type: c.Type, Format: c.Format, Description: c.Description, Priority: c.Priority})
	}
	return definitions, func(obj client.Object) []any {
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // What was decoded from JSON can be encoded again.
		cells := []any{obj.GetName()}
		for _, c := range own {
			cells = append(cells, printerCell(c, content, now))
		}
		return cells
	}
}

// printerCell is empty where a path finds nothing, as on a real server.
func printerCell(c apiextensionsv1.CustomResourceColumnDefinition, content map[string]any, now clock) any {
	path := jsonpath.New(c.Name).AllowMissingKeys(true)
	if path.Parse("{"+c.JSONPath+"}") != nil {
		return "<invalid>"
	}
	results, err := path.FindResults(content)
	if err != nil || len(results) == 0 || len(results[0]) == 0 || results[0][0].Interface() == nil {
		return nil
	}
	value := results[0][0].Interface()
	var text strings.Builder
	if c.Type != "string" && c.Type != "date" || path.PrintResults(&text, []reflect.Value{reflect.ValueOf(value)}) != nil {
		return value
	} else if c.Type == "string" {
		return text.String()
	}
	if at, err := time.Parse(time.RFC3339, text.String()); err == nil {
		return now.since(at)
	}
	return "<invalid>"
}
