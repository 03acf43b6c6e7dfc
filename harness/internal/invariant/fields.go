package invariant

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// timestamp matches RFC 3339 and what time.Time prints.
var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]+)?( m=[+-][\d.]+)?`)

// changedFields lists the fields that a commit changed, and reports whether only timestamps changed in them.
func changedFields(c *kube.Change) (fields []string, onlyTimes bool) {
	if c.Old == nil {
		return []string{"created"}, false
	}
	if c.New == nil {
		return []string{"deleted"}, false
	}
	before, after := flatFields(c.Old), flatFields(c.New)
	both := maps.Clone(before)
	maps.Copy(both, after)
	onlyTimes = true
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if a, b := before[path], after[path]; a != b {
			fields = append(fields, path)
			onlyTimes = onlyTimes && timestamp.ReplaceAllString(a, "<time>") == timestamp.ReplaceAllString(b, "<time>")
		}
	}
	if len(fields) == 0 {
		return []string{"metadata.managedFields"}, false
	}
	return fields, onlyTimes
}

// flatFields maps each path in an object, such as "spec.ports[0].name", to "=" and its value.
// It leaves out the fields that the server changes with every write.
func flatFields(obj client.Object) map[string]string {
	flat := map[string]string{}
	for key, value := range contentOf(obj) {
		walkFields(key, value, "%s[%d]", func(path, text string) { flat[path] = "=" + text })
	}
	return flat
}

// settings flattens an object's spec and annotations to paths such as "spec.groups.0.replicas".
func settings(obj client.Object) map[string]string {
	flat := map[string]string{}
	walkFields("spec", contentOf(obj)["spec"], "%s.%d", func(path, text string) { flat[path] = text })
	for key, value := range obj.GetAnnotations() {
		flat["metadata.annotations."+key] = value
	}
	return flat
}

func contentOf(obj client.Object) map[string]any {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(fmt.Errorf("converting %s: %w", kube.KeyOf(obj), err)) // Stored objects always convert.
	}
	return content
}

// walkFields visits each scalar under a value. ItemFormat makes the path of a list's item from the list's path and an index.
func walkFields(path string, value any, itemFormat string, visit func(path, text string)) {
	if path == "metadata.resourceVersion" || path == "metadata.generation" || path == "metadata.managedFields" {
		return
	}
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			walkFields(path+"."+key, child, itemFormat, visit)
		}
	case []any:
		for i, child := range v {
			walkFields(fmt.Sprintf(itemFormat, path, i), child, itemFormat, visit)
		}
	case nil:
	default:
		visit(path, fmt.Sprint(v))
	}
}
