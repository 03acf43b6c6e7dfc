package kubelet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A change to a pod's labels or annotations takes between these times to reach its volumes.
const (
	soonestShown = 100 * time.Millisecond
	latestShown  = time.Second
)

// showMetadata moves the pod's downward API volumes on to the present.
func (w *worker) showMetadata() {
	switch {
	case w.shown == nil:
		if slices.ContainsFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.DownwardAPI != nil }) {
			w.shown = w.pod
		}
		return
	case !w.showAt.IsZero():
	case maps.Equal(w.shown.Annotations, w.pod.Annotations) && maps.Equal(w.shown.Labels, w.pod.Labels):
		return
	default:
		w.showAt = w.Now().Add(soonestShown + time.Duration(w.rand.Int64N(int64(latestShown-soonestShown))))
	}
	if w.reached(w.showAt) {
		w.shown, w.showAt = w.pod, time.Time{}
	}
}

func (w *worker) downwardFiles(pod *corev1.Pod, items []corev1.DownwardAPIVolumeFile) map[string]string {
	files := make(map[string]string, len(items))
	for _, item := range items {
		switch ref := item.FieldRef; {
		case ref == nil:
			files[item.Path] = w.amount(item.ResourceFieldRef, "")
		case ref.FieldPath == "metadata.labels":
			files[item.Path] = listing(pod.Labels)
		case ref.FieldPath == "metadata.annotations":
			files[item.Path] = listing(pod.Annotations)
		default:
			files[item.Path] = w.field(pod, ref.FieldPath)
		}
	}
	return files
}

func listing(values map[string]string) string {
	lines := make([]string, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, values[key]))
	}
	return strings.Join(lines, "\n")
}
