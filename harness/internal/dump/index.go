package dump

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IndexKind is that of the object in which `kubectl quorate dump` records what it listed.
var IndexKind = schema.GroupKind{Group: "quorate.dev", Kind: "DumpIndex"}

func (d *Dump) addIndex(index *unstructured.Unstructured) {
	listed, _, _ := unstructured.NestedStringSlice(index.Object, "listed")
	refused, _, _ := unstructured.NestedStringSlice(index.Object, "refused")
	d.listed, d.refused = append(d.listed, listed...), append(d.refused, refused...)
	d.noteTime(index.GetCreationTimestamp().Time)
}

// Listed reports whether the dump is known to hold every object of a kind, even if there are none.
func (d *Dump) Listed(kind schema.GroupKind) bool { return slices.Contains(d.listed, kind.String()) }

// Refused reports whether the cluster is known to have refused to list a kind.
func (d *Dump) Refused(kind schema.GroupKind) bool { return slices.Contains(d.refused, kind.String()) }
