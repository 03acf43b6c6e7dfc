package admin

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	withheld = "withheld"
	// keepLengthFrom is the size from which a stand-in keeps a value's length, so that a config that is too large stays so.
	keepLengthFrom = 4096
)

// gateMessage matches a gate's own words, up to the end of their JSON string.
var gateMessage = regexp.MustCompile(decision.GateMessagePrefix + `(\\.|[^"\\])*`)

// Withhold replaces the commands, arguments, variables and config of the rollouts and
// revisions among some objects. A stand-in holds the digest that nodes record anyway, so a
// manifest still matches a dump that was withheld apart from it. The records of the nodes
// among the objects are rewritten to agree. A second call changes nothing.
func Withhold(objects []*unstructured.Unstructured) {
	digests := map[string]string{}
	for _, obj := range objects {
		spec, _ := obj.Object["spec"].(map[string]any)
		if spec == nil || obj.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
			continue
		}
		before := contentOf(spec)
		withholdProgram(spec["installer"], withheld+":"+before.Installer)
		withholdProgram(spec["skipIf"], withheld)
		withholdProgram(spec["gate"], withheld)
		withholdProgram(spec["verify"], withheld)
		config, _ := spec["config"].(map[string]any)
		for key, value := range config {
			if text, ok := value.(string); ok && !strings.HasPrefix(text, withheld) {
				standIn := withheld + ":" + before.Config[key]
				if len(text) >= keepLengthFrom {
					standIn += strings.Repeat(".", len(text)-len(standIn))
				}
				config[key] = standIn
			}
		}
		after := contentOf(spec)
		digests[before.Installer] = after.Installer
		for key, digest := range before.Config {
			digests[digest] = after.Config[key]
		}
	}
	var pairs []string
	for _, digest := range slices.Sorted(maps.Keys(digests)) {
		pairs = append(pairs, `"`+digest+`"`, `"`+digests[digest]+`"`)
	}
	replacer := strings.NewReplacer(pairs...)
	for _, obj := range objects {
		annotations := obj.GetAnnotations()
		for key, record := range annotations {
			if key == nodestate.AnnotationWork || strings.HasPrefix(key, nodestate.AnnotationRecordPrefix) {
				annotations[key] = gateMessage.ReplaceAllLiteralString(replacer.Replace(record), decision.GateMessagePrefix+withheld)
				obj.SetAnnotations(annotations)
			}
		}
	}
}

// contentOf digests whatever it can decode. An API server rejects the rest later, and names the field.
func contentOf(spec map[string]any) nodestate.Content {
	var program v1alpha1.Program
	installer, _ := spec["installer"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(installer, &program)
	config := map[string]string{}
	values, _ := spec["config"].(map[string]any)
	for key, value := range values {
		config[key], _ = value.(string)
	}
	return nodestate.ContentOf(program, config)
}

func withholdProgram(program any, standIn string) {
	replace := func(value any) any {
		// The command "false" is how a rehearsal is told that a program fails.
		if text, ok := value.(string); ok && text != "" && !strings.HasPrefix(text, withheld) && path.Base(text) != "false" {
			return standIn
		}
		return value
	}
	fields, _ := program.(map[string]any)
	for _, name := range []string{"command", "args"} {
		words, _ := fields[name].([]any)
		for i := range words {
			words[i] = replace(words[i])
		}
	}
	variables, _ := fields["env"].([]any)
	for _, variable := range variables {
		if entry, _ := variable.(map[string]any); entry["value"] != nil {
			entry["value"] = replace(entry["value"])
		}
	}
}
