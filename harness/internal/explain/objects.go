package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (r *Run) key(ref trace.KeyRef) kube.Key {
	if ref < 1 || int(ref) > len(r.Keys) {
		return kube.Key{}
	}
	k := r.Keys[ref-1]
	return kube.Key{Kind: schema.GroupKind{Group: k.Group, Kind: k.Kind}, Namespace: k.Namespace, Name: k.Name}
}

func (r *Run) name(ref trace.KeyRef) string { return r.key(ref).String() }

// keys lists every object that ever existed.
func (r *Run) keys() []trace.KeyRef {
	return slices.SortedFunc(maps.Keys(r.History), func(a, b trace.KeyRef) int { return r.key(a).Compare(r.key(b)) })
}

// Find returns the objects that a kind stands for, or a kind and a name. The kind may
// be plural and may have its group, and the name may have its namespace: "Pod data/zk-0", "pods/zk-0".
func (r *Run) Find(query string) ([]trace.KeyRef, error) {
	kind, name, _ := strings.Cut(strings.Replace(strings.TrimSpace(query), " ", "/", 1), "/")
	var (
		found        []trace.KeyRef
		kinds, names []string
	)
	for _, ref := range r.keys() {
		key := r.key(ref)
		if kinds = append(kinds, flat(key.Kind.Kind)); !isKind(key, strings.ToLower(kind)) {
			continue
		}
		if names = append(names, flat(key.Name)); name == "" || name == key.Name || name == key.Namespace+"/"+key.Name {
			found = append(found, ref)
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case len(names) == 0:
		return nil, fmt.Errorf("the trace has no object of the kind %q%s", kind, suggest.Hint(kind, slices.Compact(kinds)))
	}
	return nil, fmt.Errorf("the trace has no %s named %q%s", kind, name, suggest.Hint(name, names))
}

func isKind(key kube.Key, word string) bool {
	plural, singular := meta.UnsafeGuessKindToResource(key.Kind.WithVersion(""))
	return slices.Contains([]string{singular.Resource, plural.Resource, singular.GroupResource().String(), plural.GroupResource().String()}, word)
}

// Inventory lists what existed at a time, in seconds from time zero.
func (r *Run) Inventory(seconds float64) []string {
	var lines []string
	for _, ref := range r.keys() {
		if state := r.StateBefore(ref, r.After(seconds)); state != 0 && r.key(ref).Kind.Kind != "Event" {
			lines = append(lines, flat(fmt.Sprintf("%-60s  %s", r.name(ref), r.Summary(state))))
		}
	}
	return lines
}

// Manifests gives objects as they were at a time, as YAML documents. It is an error if none existed then.
func (r *Run) Manifests(keys []trace.KeyRef, seconds float64) (string, error) {
	var documents []string
	end := r.After(seconds)
	for _, ref := range keys {
		if changes := r.ChangesBefore(ref, end); r.StateBefore(ref, end) != 0 {
			e := &r.Events[changes[len(changes)-1]]
			text, err := toYAML(r.Object(e.Change.New))
			if err != nil {
				return "", fmt.Errorf("writing %s as YAML: %w", flat(r.name(ref)), err)
			}
			documents = append(documents, flat(fmt.Sprintf("# %s, last changed by %s (%s)", r.name(ref), e.Change.Actor, Moment(e.At)))+"\n"+string(text))
		}
	}
	if len(documents) > 0 {
		return strings.Join(documents, "---\n"), nil
	}
	verb, changes := "removed", r.ChangesBefore(keys[0], end)
	if len(changes) == 0 {
		verb, changes = "created", r.History[keys[0]][:1]
	}
	return "", fmt.Errorf("%s did not exist then: it was %s %s", flat(r.name(keys[0])), verb, when(r.Events[changes[len(changes)-1]].At))
}

// rawInJSON matches the characters that JSON does not escape, but that YAML refuses or reads as a line break.
var rawInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{fffe}\x{ffff}]`)

// toYAML does what yaml.Marshal does, which reads JSON as YAML, but escapes those characters first.
func toYAML(obj document) ([]byte, error) {
	text, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(rawInJSON.ReplaceAllFunc(text, func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(c)[0]) }))
}
