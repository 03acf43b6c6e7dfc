package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// show formats a value in full, since a private text that was cut short could no longer be recognised and hidden.
func show(value ref.Val) string {
	var parts []string
	switch v := value.(type) {
	case *types.Err:
		if key, missing := strings.CutPrefix(v.Error(), "no such key: "); missing {
			return "(unset: there is no " + key + ")"
		}
		return "(" + v.Error() + ")"
	case *types.Optional:
		if !v.HasValue() {
			return "(unset)"
		}
		return show(v.GetValue())
	case types.String:
		return strconv.Quote(string(v))
	case types.Null:
		return "null"
	case traits.Lister:
		for it := v.Iterator(); it.HasNext() == types.True; {
			parts = append(parts, show(it.Next()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case traits.Mapper:
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			parts = append(parts, show(key)+": "+show(v.Get(key)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value.Value())
}

// nameOf names a value that is a whole object, as "Pod data/zk-0". It is empty for any other.
func nameOf(value ref.Val) string {
	object, _ := value.Value().(map[string]any)
	metadata, _ := object["metadata"].(map[string]any)
	kind, _ := object["kind"].(string)
	name, _ := metadata["name"].(string)
	if kind == "" || name == "" {
		return ""
	}
	if namespace, _ := metadata["namespace"].(string); namespace != "" {
		name = namespace + "/" + name
	}
	return kind + " " + name
}
