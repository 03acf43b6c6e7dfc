package kubelet

import (
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// missingSourceDelay is longer than an operator takes to create a ConfigMap or Secret after the pod that needs it.
const missingSourceDelay = time.Minute

// source is a ConfigMap or Secret that a pod refers to.
type source struct {
	kind     schema.GroupKind
	name     string
	optional *bool
}

// read returns a source's data, or just the items given. If something required
// is missing, the pod is woken when the source next changes.
func (w *worker) read(s source, items ...corev1.KeyToPath) (map[string]string, error) {
	key := kube.Key{Kind: s.kind, Namespace: w.pod.Namespace, Name: s.name}
	required := !ptr.Deref(s.optional, false)
	data, found := dataOf(w.Get(key))
	if !found && required {
		model.PutIn(w.waiting, key, w, w)
		w.noteIfMissing(key)
		return nil, fmt.Errorf("%s %q not found", strings.ToLower(s.kind.Kind), s.name)
	}
	if len(items) == 0 {
		return data, nil
	}
	chosen := make(map[string]string, len(items))
	for _, item := range items {
		if value, ok := data[item.Key]; ok {
			chosen[item.Path] = value
		} else if required {
			model.PutIn(w.waiting, key, w, w)
			return nil, fmt.Errorf("couldn't find key %s in %s", item.Key, key)
		}
	}
	return chosen, nil
}

// noteIfMissing adds a note if the pod is still waiting after missingSourceDelay. Many install files rely
// on a hook Job or a controller to write such a source, and their images do not run here.
func (w *worker) noteIfMissing(key kube.Key) {
	if w.missed == key {
		return
	}
	w.missed = key
	w.After(missingSourceDelay, func() {
		if !w.gone && !w.stopped && w.pod.Status.Phase == corev1.PodPending && w.Get(key) == nil {
			w.Unmodelled(w.pod, "no image is run, so none writes the "+key.Kind.Kind+" that a pod waits for")
		}
	})
}

func dataOf(obj client.Object) (data map[string]string, found bool) {
	var binary map[string][]byte
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		data, binary = o.Data, o.BinaryData
	case *corev1.Secret:
		binary = o.Data
	default:
		return map[string]string{}, false
	}
	if data != nil && len(binary) == 0 {
		return data, true
	}
	merged := map[string]string{}
	maps.Copy(merged, data)
	for name, content := range binary {
		merged[name] = string(content)
	}
	return merged, true
}

func (w *worker) mountVolumes() bool {
	for i := range w.pod.Spec.Volumes {
		if !w.mount(&w.pod.Spec.Volumes[i]) {
			return false
		}
	}
	return true
}

// mount refreshes a volume's files. They stay as they were if the source has gone.
func (w *worker) mount(v *corev1.Volume) bool {
	var files map[string]string
	var err error
	switch {
	case v.ConfigMap != nil:
		files, err = w.read(source{kube.ConfigMapKind, v.ConfigMap.Name, v.ConfigMap.Optional}, v.ConfigMap.Items...)
	case v.Secret != nil:
		files, err = w.read(source{kube.SecretKind, v.Secret.SecretName, v.Secret.Optional}, v.Secret.Items...)
	case v.Projected != nil:
		files, err = w.project(v.Projected)
	}
	if err == nil && files != nil {
		if w.files == nil {
			w.files = map[string]map[string]string{}
		}
		w.files[v.Name] = files
	}
	return err == nil
}

func (w *worker) project(volume *corev1.ProjectedVolumeSource) (files map[string]string, err error) {
	for _, s := range volume.Sources {
		var part map[string]string
		switch {
		case s.ConfigMap != nil:
			part, err = w.read(source{kube.ConfigMapKind, s.ConfigMap.Name, s.ConfigMap.Optional}, s.ConfigMap.Items...)
		case s.Secret != nil:
			part, err = w.read(source{kube.SecretKind, s.Secret.Name, s.Secret.Optional}, s.Secret.Items...)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		if files == nil {
			files = map[string]string{}
		}
		maps.Copy(files, part)
	}
	return files, nil
}
