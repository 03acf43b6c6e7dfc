package wire

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

// Viewer is the extra part of a Server that people read with kubectl. Operators need none of it.
type Viewer interface {
	// Columns describes a kind's table, and returns the function that fills a row.
	Columns(*rules.Traits) ([]metav1.TableColumnDefinition, func(client.Object) []any)
	// Aliases are a kind's short names and its categories, such as "all".
	Aliases(*rules.Traits) (short, categories []string)
}

func (x *exchange) table(stored []client.Object, revision uint64, next string) (*metav1.Table, error) {
	columns, cells := x.viewer.Columns(x.traits)
	table := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"},
		ListMeta: metav1.ListMeta{ResourceVersion: strconv.FormatUint(revision, 10), Continue: next}, ColumnDefinitions: columns, Rows: []metav1.TableRow{},
	}
	for _, item := range stored {
		obj, err := x.present(item)
		if err != nil {
			return nil, err
		}
		row := metav1.TableRow{Cells: cells(obj)}
		switch metav1.IncludeObjectPolicy(x.http.URL.Query().Get("includeObject")) {
		case metav1.IncludeNone:
		case metav1.IncludeObject:
			row.Object.Object = obj
		default:
			row.Object.Object = metadataOf(obj)
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

func metadataOf(obj client.Object) client.Object {
	partial := meta.AsPartialObjectMetadata(obj)
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial
}
