package scenario

import (
	"cmp"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// field describes how a struct field is written in files. Reading, writing, validation and the JSON Schema all use it,
// so they cannot disagree.
type field struct {
	name  string
	index int
	// A required field may not be left out, and a positive field may not be written as zero. In an instant field, a
	// written zero is stored as Instant.
	required, positive, instant bool
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		name, _, _ := strings.Cut(cmp.Or(f.Tag.Get("yaml"), f.Tag.Get("json")), ",")
		// A taint's timeAdded is set by the server.
		if name == "" || name == "-" || f.Type == reflect.TypeFor[*metav1.Time]() {
			continue
		}
		rules := f.Tag.Get("scenario")
		fields = append(fields, field{
			name: name, index: i, required: strings.Contains(rules, "required"),
			positive: strings.Contains(rules, "positive"), instant: strings.Contains(rules, "instant"),
		})
	}
	return fields
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// allowedValues lists the values of a string type, or returns nil if the type allows any text.
func allowedValues(t reflect.Type) []string {
	switch t {
	case reflect.TypeFor[kube.PodFailure]():
		return texts(kube.FailExit, kube.FailNotReady, kube.FailNeverStart, kube.FailSlowStop, kube.FailLateStatus)
	case reflect.TypeFor[kube.Verb]():
		return texts(kube.Get, kube.List, kube.Create, kube.Update, kube.Patch, kube.Delete, kube.DeleteCollection)
	case reflect.TypeFor[APIError]():
		return texts(ServerError, TooManyRequests, Conflict, Forbidden, LostReply)
	case reflect.TypeFor[RebootFailure]():
		return texts(RebootSlow, RebootLate, RebootIgnored, RebootNeverReturns, RebootDiesLater)
	case reflect.TypeFor[AutoscalerKind]():
		return texts(ClusterAutoscaler, Karpenter)
	case reflect.TypeFor[metav1.DeletionPropagation]():
		return texts(metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	case reflect.TypeFor[corev1.TaintEffect]():
		return texts(corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	case reflect.TypeFor[metav1.LabelSelectorOperator]():
		return texts(metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)
	}
	return nil
}

func texts[T ~string](values ...T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
