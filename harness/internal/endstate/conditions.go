package endstate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
)

// condition identifies a condition of an object by the common start of its fields' paths.
type condition struct {
	key  kube.Key
	path string
}

var conditionPath = regexp.MustCompile(`^status\.conditions\[[^]]*]\.`)

// noteConditions records the conditions that the controller has set to True on kinds outside the core API groups.
func (h *History) noteConditions(c *kube.Change) {
	if c.Actor != kube.ActorController || c.New == nil || !strings.Contains(c.Key.Kind.Group, ".") {
		return
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(c.New) // The server has stored it.
	found, _, _ := unstructured.NestedFieldNoCopy(content, "status", "conditions")
	list, _ := found.([]any)
	for _, item := range list {
		if fields, _ := item.(map[string]any); fields["status"] == "True" {
			h.wasTrue[condition{h.key(c.New), fmt.Sprintf("status.conditions[%v].", fields["type"])}] = true
		}
	}
}

// recordsPassingState reports whether a field belongs to a condition that went from True to False in one run, and is missing in the other.
// Many controllers add a condition only once it is true, and a delayed controller may never have seen that state.
func recordsPassingState(key kube.Key, field string, one, other *Ending) bool {
	c := condition{key, conditionPath.FindString(field)}
	passed := func(has, lacks *Ending) bool {
		return has.wasTrue[c] && slices.Equal(values(has.objects[key], c.path+"status"), []string{`"False"`}) &&
			len(values(lacks.objects[key], c.path+"status")) == 0
	}
	return passed(one, other) || passed(other, one)
}
