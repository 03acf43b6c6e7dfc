package still

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// Line is an entry of a container's log.
type Line struct {
	At time.Time
	// Pod is empty for an operator that runs in no pod.
	Pod       types.UID
	Container string
	// Restarts is how often the container had been restarted by then.
	Restarts int32
	Text     string
}

// OperatorPod is the name by which kubectl logs finds an operator that ran in no pod.
const OperatorPod = "the-operator"

var operatorKey = kube.Key{Kind: kube.PodKind, Namespace: metav1.NamespaceDefault, Name: OperatorPod}

func (h *handler) operatorPod() *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: operatorKey.Namespace, Name: OperatorPod, Annotations: map[string]string{
			"quorate.dev/note": "The cluster had no such pod. It only holds the log of an operator that ran in Quorate's own process.",
		}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "operator"}}},
	}
}

// logOptions reads a query by hand, since the decoder for these options is not in any library that Kubernetes publishes.
func logOptions(r *http.Request) (*corev1.PodLogOptions, error) {
	query := r.URL.Query()
	options := &corev1.PodLogOptions{Container: query.Get("container"), Previous: query.Get("previous") == "true", Timestamps: query.Get("timestamps") == "true"}
	for name, into := range map[string]**int64{"tailLines": &options.TailLines, "limitBytes": &options.LimitBytes, "sinceSeconds": &options.SinceSeconds} {
		if values := query[name]; len(values) > 0 {
			if *into = new(int64); runtime.Convert_Slice_string_To_int64(&values, *into, nil) != nil || **into < 0 {
				return nil, apierrors.NewBadRequest(fmt.Sprintf("%s is %q, and must be a whole number", name, values[0]))
			}
		}
	}
	options.SinceTime = &metav1.Time{}
	if err := options.SinceTime.UnmarshalQueryParameter(query.Get("sinceTime")); err != nil {
		return nil, apierrors.NewBadRequest("sinceTime: " + err.Error())
	}
	return options, nil
}

func (h *handler) log(r *http.Request, access kube.Access) (*http.Response, error) {
	options, err := logOptions(r)
	if err != nil {
		return nil, err
	}
	found, err := h.Do(r.Context(), &kube.Request{Verb: kube.Get, Kind: kube.PodKind.WithVersion("v1"), Namespace: access.Namespace, Name: access.Name})
	if err != nil {
		return nil, err
	}
	entries, err := h.linesOf(found.Object.(*corev1.Pod), options)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, entry := range entries {
		if entry.At.Before(options.SinceTime.Time) || options.SinceSeconds != nil && h.At.Sub(entry.At).Seconds() > float64(*options.SinceSeconds) {
			continue
		}
		for line := range strings.SplitSeq(entry.Text, "\n") {
			if options.Timestamps {
				line = entry.At.UTC().Format("2006-01-02T15:04:05.000000000Z ") + line
			}
			lines = append(lines, line+"\n")
		}
	}
	text := strings.Join(lines[max(int64(len(lines))-ptr.Deref(options.TailLines, int64(len(lines))), 0):], "")
	return kubehttp.Text(http.StatusOK, text[:min(int64(len(text)), ptr.Deref(options.LimitBytes, math.MaxInt64))]), nil
}

// linesOf returns the lines of one run of one container.
func (h *handler) linesOf(pod *corev1.Pod, options *corev1.PodLogOptions) ([]Line, error) {
	refuse := func(format string, args ...any) ([]Line, error) {
		return nil, apierrors.NewBadRequest(fmt.Sprintf(format, args...))
	}
	name, containers := options.Container, slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name || name == "" && len(pod.Spec.Containers) == 1 })
	if i < 0 {
		return refuse("container %q is not valid for pod %s", name, pod.Name)
	}
	name = containers[i].Name
	lines := slices.DeleteFunc(slices.Clone(h.Lines), func(l Line) bool { return l.Pod != pod.UID || pod.UID != "" && l.Container != name })
	switch {
	case pod.UID == "" && options.Previous:
		return refuse("the log of %s already covers all of its restarts: leave out --previous", OperatorPod)
	case pod.UID == "":
		return lines, nil
	case len(lines) == 0 && (h.Runs == nil || !h.Runs(&containers[i])):
		return refuse("container %q in pod %q has no log, since Quorate only models it: just the images in quorate.yaml really run", name, pod.Name)
	}
	var status corev1.ContainerStatus
	for _, s := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if s.Name == name {
			status = s
		}
	}
	life := status.RestartCount
	// The kubelet may not have reported the latest start yet. For a container
	// that waits to restart, the previous run is the last one.
	if len(lines) > 0 {
		life = max(life, lines[len(lines)-1].Restarts)
	}
	if options.Previous && (life > status.RestartCount || status.State.Waiting == nil || status.LastTerminationState.Terminated == nil) {
		life--
	}
	if life < 0 {
		return refuse("previous terminated container %q in pod %q not found", name, pod.Name)
	}
	return slices.DeleteFunc(lines, func(l Line) bool { return l.Restarts != life }), nil
}
