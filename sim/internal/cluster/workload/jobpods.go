package workload

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	firstJobBackoff = 10 * time.Second
	lastJobBackoff  = 10 * time.Minute
	indexVariable   = "JOB_COMPLETION_INDEX"
)

func (p *jobPass) indexed() bool {
	return ptr.Deref(p.job.Spec.CompletionMode, batchv1.NonIndexedCompletion) == batchv1.IndexedCompletion
}

// replacesEarly reports whether a pod counts as failed as soon as it is deleted.
func (p *jobPass) replacesEarly() bool {
	return ptr.Deref(p.job.Spec.PodReplacementPolicy, batchv1.TerminatingOrFailed) == batchv1.TerminatingOrFailed
}

func indexOf(pod *corev1.Pod) int {
	i, _ := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return i
}

// countPods counts each pod that has ended exactly once, and removes its finalizer.
func (p *jobPass) countPods(pods []*corev1.Pod) error {
	status := &p.job.Status
	status.Ready, status.Terminating, status.UncountedTerminatedPods = new(int32(0)), new(int32(0)), &batchv1.UncountedTerminatedPods{}
	for _, pod := range pods {
		if !isInactive(pod) {
			p.active = append(p.active, pod)
			*status.Ready += count(kube.PodReady(pod))
			continue
		}
		if !kube.HasEnded(pod) {
			*status.Terminating++
			if p.terminating[indexOf(pod)] = !p.replacesEarly(); !p.replacesEarly() {
				continue
			}
		}
		if isTracked(pod) {
			if err := p.countEnded(pod); err != nil {
				return err
			}
		}
	}
	status.Active = int32(len(p.active))
	return nil
}

func (p *jobPass) countEnded(pod *corev1.Pod) error {
	status, succeeded := &p.job.Status, pod.Status.Phase == corev1.PodSucceeded
	if spec := &p.job.Spec; !succeeded && (spec.PodFailurePolicy != nil || spec.BackoffLimitPerIndex != nil) {
		return kube.NotModelled("a failed pod under the podFailurePolicy or backoffLimitPerIndex of Job %s", model.NameOf(p.job))
	}
	if err := p.RemoveFinalizer(pod, batchv1.JobTrackingFinalizer); err != nil {
		return err
	}
	if !succeeded {
		status.Failed++
		n := p.backoffs[p.job.UID].failures
		p.backoffs[p.job.UID] = jobBackoff{n + 1, p.Now().Add(min(firstJobBackoff<<min(n, 16), lastJobBackoff))}
		return nil
	}
	delete(p.backoffs, p.job.UID)
	if status.Succeeded++; p.indexed() {
		p.done[indexOf(pod)] = true
		status.Succeeded, status.CompletedIndexes = int32(len(p.done)), formatIndexes(p.done)
	}
	return nil
}

// resize runs as many pods as the Job has work and room for.
func (p *jobPass) resize() error {
	spec, status := &p.job.Spec, &p.job.Status
	want := ptr.Deref(spec.Parallelism, 1)
	switch {
	case ptr.Deref(spec.Suspend, false):
		want = 0
	case spec.Completions != nil:
		want = max(0, min(want, *spec.Completions-status.Succeeded))
	case status.Succeeded > 0:
		want = status.Active
	}
	if status.Active > want {
		return p.deleteSurplus(int(status.Active - want))
	}
	if !p.replacesEarly() {
		want -= *status.Terminating
	}
	if until := p.backoffs[p.job.UID].until; status.Active < want && until.After(p.Now()) {
		p.queue.At(model.NameOf(p.job), until)
		return nil
	}
	taken := p.terminating
	for _, pod := range p.active {
		taken[indexOf(pod)] = true
	}
	for index := 0; status.Active < want; index++ {
		if p.indexed() && (taken[index] || p.done[index]) {
			continue
		}
		if err := p.createPod(index); err != nil {
			return err
		}
		status.Active++
	}
	return nil
}

// deleteSurplus deletes pods without counting them as failures.
func (p *jobPass) deleteSurplus(n int) error {
	sortForDeletion(p.active, p.Now())
	for _, pod := range p.active[:n] {
		if err := p.RemoveFinalizer(pod, batchv1.JobTrackingFinalizer); err != nil {
			return err
		}
		if err := p.Delete(pod); err != nil {
			return err
		}
		p.job.Status.Active--
		*p.job.Status.Ready -= count(kube.PodReady(pod))
	}
	return nil
}

func (p *jobPass) createPod(index int) error {
	pod := p.newPod(p.job, &p.job.Spec.Template)
	pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	if p.indexed() {
		const key = batchv1.JobCompletionIndexAnnotation
		pod.Labels[key] = strconv.Itoa(index)
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, pod.Labels[key])
		pod.Spec.Hostname = p.job.Name + "-" + pod.Labels[key]
		pod.GenerateName = pod.Spec.Hostname + "-"
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				if c := &containers[i]; !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
					c.Env = append(c.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{
						FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.labels['" + key + "']"},
					}})
				}
			}
		}
	}
	return p.makePod(p.job, pod)
}

// parseIndexes reads the form "0-2,5".
func parseIndexes(s string) map[int]bool {
	indexes := map[int]bool{}
	for part := range strings.SplitSeq(s, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		for i := first; err == nil && i <= max(first, last); i++ {
			indexes[i] = true
		}
	}
	return indexes
}

func formatIndexes(indexes map[int]bool) string {
	var parts []string
	for _, first := range slices.Sorted(maps.Keys(indexes)) {
		if indexes[first-1] {
			continue
		}
		last := first
		for indexes[last+1] {
			last++
		}
		switch last {
		case first:
			parts = append(parts, strconv.Itoa(first))
		case first + 1:
			parts = append(parts, fmt.Sprintf("%d,%d", first, last))
		default:
			parts = append(parts, fmt.Sprintf("%d-%d", first, last))
		}
	}
	return strings.Join(parts, ",")
}
