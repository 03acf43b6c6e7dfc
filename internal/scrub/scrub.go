// Package scrub takes out of a cluster's objects the text that a simulation has no use
// for, since that is where passwords are. The harness and kubectl quorate both use it.
package scrub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// Withheld begins every stand-in.
const Withheld = "withheld"

// Scrubber gives equal texts equal stand-ins, so that a workload still matches its own
// revisions and no others. Stand-ins are numbered, so nothing can be guessed from them.
// The zero value is ready.
type Scrubber struct{ standIns map[string]string }

// binaryFields must hold base64, so they are blanked and get no stand-in.
var binaryFields = []string{"caBundle", "request", "certificate", "pkixPublicKey", "proofOfPossession", "stubPKCS10Request"}

// IsCustom reports whether an API group is none of Kubernetes' own.
func IsCustom(group string) bool { return !scheme.Scheme.IsGroupRegistered(group) }

// Object replaces the free text of a built-in kind. It leaves that of a custom kind, which its operator may need.
func (s *Scrubber) Object(obj *unstructured.Unstructured) {
	Secrets(obj)
	kind := obj.GroupVersionKind()
	if IsCustom(kind.Group) {
		return
	}
	if kind.Kind == "ConfigMap" {
		blank(obj, "binaryData")
	}
	hooks := hooksIn(obj.Object)
	Walk(obj.Object, kind.Kind, false, func(name, value string, free bool) string {
		if !free {
			return withoutMessages(value)
		}
		if slices.Contains(binaryFields, name) {
			return ""
		}
		return s.standIn(value)
	})
	for _, h := range hooks {
		s.keepSleeps(h)
	}
}

// Notes replaces the annotations and status messages of a custom kind.
func (s *Scrubber) Notes(obj *unstructured.Unstructured) {
	if !IsCustom(obj.GroupVersionKind().Group) {
		return
	}
	Walk(map[string]any{"metadata": obj.Object["metadata"], "status": obj.Object["status"]}, obj.GetKind(), false, func(_, value string, free bool) string {
		if free {
			return s.standIn(value)
		}
		return value
	})
}

func (s *Scrubber) standIn(value string) string {
	if value == "" || value == "true" || value == "false" {
		return value
	}
	if s.standIns == nil {
		s.standIns = map[string]string{}
	}
	if s.standIns[value] == "" {
		s.standIns[value] = Withheld + "-" + strconv.Itoa(len(s.standIns)+1)
	}
	return s.standIns[value]
}

var message = regexp.MustCompile(`"message":"(?:[^"\\]|\\.)*"`)

// withoutMessages is for the operator's records, which quote the last words of an installer that failed.
func withoutMessages(record string) string {
	if !strings.Contains(record, `"message":"`) {
		return record
	}
	return message.ReplaceAllLiteralString(record, `"message":"`+Withheld+`"`)
}

// Secrets blanks a Secret's values, and drops from any object the metadata that repeats its content.
func Secrets(obj *unstructured.Unstructured) {
	unstructured.RemoveNestedField(obj.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if obj.GetKind() == "Secret" && obj.GetAPIVersion() == "v1" {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations")
		blank(obj, "data")
		blank(obj, "stringData")
	}
}

func blank(obj *unstructured.Unstructured, field string) {
	values, _ := obj.Object[field].(map[string]any)
	for key := range values {
		values[key] = ""
	}
}
