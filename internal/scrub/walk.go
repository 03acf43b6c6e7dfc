package scrub

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Edit returns the replacement for a string. Name is the name of its field, key, variable or flag. Free
// is true for free text, which a program or a person reads but Kubernetes does not.
type Edit func(name, value string, free bool) string

// class says whether the strings under a field are free text, are kept, or are judged one by one by their shape.
type class int

const (
	byShape class = iota
	kept
	free
)

// Walk edits every string of an object, or of a merge patch on one, in a fixed order.
func Walk(content map[string]any, kind string, custom bool, edit Edit) {
	w := walker{edit: edit, custom: custom}
	meta := unstructured.Unstructured{Object: content}
	switch kind {
	case "Secret":
		w.data = free
	case "ConfigMap":
		// The operator's record of slots is the one ConfigMap whose content a rehearsal acts on.
		if w.data = free; meta.GetAnnotations()["quorate.dev/format"] != "" {
			w.data = kept
		}
	case "ControllerRevision":
		// A workload's revision holds a pod template. Other owners may store anything in one.
		if owners := meta.GetOwnerReferences(); len(owners) > 0 && !strings.HasPrefix(owners[0].APIVersion, "apps/") {
			w.data = free
		}
	}
	w.fields(content, "", byShape)
}

type walker struct {
	edit Edit
	// custom is set for a kind that is not built in.
	custom bool
	// data is the class of the object's data.
	data class
}

func (w *walker) fields(fields map[string]any, parent string, inherited class) {
	// A dump has millions of fields, and a slice of this size stays on the stack.
	keys := make([]string, 0, 32)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		name, c := key, inherited
		switch {
		case c != byShape:
		case key == "value" && (parent == "env" || parent == "httpHeaders"):
			name, _ = fields["name"].(string)
			c = free
		default:
			c = w.classOf(parent, key)
		}
		if edited, changed := w.value(fields[key], name, c); changed {
			fields[key] = edited
		}
	}
}

func (w *walker) classOf(parent, key string) class {
	switch {
	case parent == "annotations" && isActedOn(key):
		return kept
	case parent == "annotations", parent == "httpGet" && key == "path", w.custom && (key == "config" || NamesCredential(key)):
		return free
	case parent == "" && (key == "data" || key == "binaryData" || key == "stringData"):
		return w.data
	}
	switch key {
	case "command", "args", "message", "description", "parameters", "options", "volumeAttributes", "mountOptions", "repository", "gmsaCredentialSpec":
		return free
	case "name", "generateName", "namespace", "labels", "selector", "nodeSelector", "matchLabels", "matchExpressions", "matchFields",
		"key", "fieldPath", "schedule", "containerID", "imageID":
		return kept
	}
	return byShape
}

// value reports a change only for a string, so that a walk which edits nothing writes nothing.
func (w *walker) value(value any, name string, c class) (edited string, changed bool) {
	switch v := value.(type) {
	case string:
		edited = w.edit(name, v, c == free || c == byShape && !isWord(v))
		return edited, edited != v
	case map[string]any:
		w.fields(v, name, c)
	case []any:
		next := name
		for i := range v {
			flag, _ := v[i].(string)
			if edited, changed := w.value(v[i], next, c); changed {
				v[i] = edited
			}
			if next = name; strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
				next = flag
			}
		}
	}
	return "", false
}

// isWord reports whether text has the shape of a name, an address, a path, a quantity or a time.
func isWord(text string) bool {
	return !strings.Contains(text, "://") && len(passwordsOfLogins(text)) == 0 && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-._/:@+%*", r)
	}) || spacedTime.MatchString(text)
}

// spacedTime matches a time with a space in place of the T. Kubernetes
// refuses it, and it is kept so that the error can show it.
var spacedTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d [\d:.+Z -]+$`)

// isActedOn reports whether Kubernetes, an autoscaler or the operator reads an annotation.
func isActedOn(key string) bool {
	domain, name, _ := strings.Cut(key, "/")
	switch domain {
	case "deployment.kubernetes.io", "batch.kubernetes.io", "controller.kubernetes.io", "deprecated.daemonset.template.generation",
		"pv.kubernetes.io", "volume.kubernetes.io", "volumes.kubernetes.io", "storageclass.kubernetes.io", "storageclass.beta.kubernetes.io",
		"container.apparmor.security.beta.kubernetes.io", "cluster-autoscaler.kubernetes.io", "karpenter.sh", "quorate.dev", "state.quorate.dev":
		return true
	case "volume.beta.kubernetes.io":
		return strings.HasPrefix(name, "storage-")
	case "kubernetes.io":
		return strings.HasPrefix(name, "config.") || strings.HasPrefix(name, "service-account.")
	}
	return false
}
