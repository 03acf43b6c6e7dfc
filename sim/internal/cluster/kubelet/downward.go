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
	minDownwardDelay = 100 * time.Millisecond
	maxDownwardDelay = time.Second
)

// refreshDownwardAPI updates the pod's downward API volumes, once the delay has passed.
func (w *worker) refreshDownwardAPI() {
	switch {
	case w.downwardPod == nil:
		if slices.ContainsFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.DownwardAPI != nil }) {
			w.downwardPod = w.pod
		}
		return
	case !w.downwardDue.IsZero():
	case maps.Equal(w.downwardPod.Annotations, w.pod.Annotations) && maps.Equal(w.downwardPod.Labels, w.pod.Labels):
		return
	default:
		w.downwardDue = w.Now().Add(minDownwardDelay + time.Duration(w.rand.Int64N(int64(maxDownwardDelay-minDownwardDelay))))
	}
	if w.reached(w.downwardDue) {
		w.downwardPod, w.downwardDue = w.pod, time.Time{}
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
