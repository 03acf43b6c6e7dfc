package supervise

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Unready implements kube.Replicas. It ignores a pod that fits on no node, as long as another replica runs.
func (p *Pods) Unready() error {
	inactive := p.inactivePart()
	for i := range p.binaries.Parts {
		w := &p.binaries.Parts[i]
		pods := p.podsOf(w)
		for _, pod := range pods {
			if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && !kube.PodReady(pod) {
				return p.whyUnready(w, pod)
			}
		}
		switch {
		case w != inactive:
		case len(pods) == 0:
			return fmt.Errorf("%s has no pod%s", w.Key, p.refusal(w))
		case slices.ContainsFunc(p.running, func(r *Replica) bool { return r.part == w }):
			return fmt.Errorf("no replica of %s holds its Lease%s", w.Key, p.logTail(w, nil))
		default:
			return fmt.Errorf("pod %s/%s %s", w.Key.Namespace, pods[0].Name, podProblem(pods[0]))
		}
	}
	return nil
}

// podsOf lists a part's pods. It leaves out pods that have ended, such as
// those that a node's graceful shutdown leaves behind.
func (p *Pods) podsOf(w *Part) (pods []*corev1.Pod) {
	for _, obj := range p.host.Cluster.List(kube.PodKind, w.Key.Namespace, w.Selector) {
		if pod := obj.(*corev1.Pod); !kube.HasEnded(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (p *Pods) whyUnready(w *Part, pod *corev1.Pod) error {
	return fmt.Errorf("pod %s/%s %s%s", pod.Namespace, pod.Name, podProblem(pod), p.logTail(w, pod))
}

// versionOf sums up what a pod runs. It is the same after a mere restart.
func versionOf(pod *corev1.Pod) (version string) {
	for _, c := range pod.Spec.Containers {
		version += (&corev1.Container{Image: c.Image, Command: c.Command, Args: c.Args, Env: c.Env}).String()
	}
	return version
}

// Unproven implements kube.Replicas.
func (p *Pods) Unproven() error {
	for i := range p.binaries.Parts {
		w := &p.binaries.Parts[i]
		for _, pod := range p.podsOf(w) {
			if pod.DeletionTimestamp == nil && !p.everReady[versionOf(pod)] {
				return p.whyUnready(w, pod)
			}
		}
	}
	return nil
}

func podProblem(pod *corev1.Pod) string {
	if c := kube.PodCondition(pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse {
		return "fits on no node of the scenario's cluster: " + c.Message
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			if waiting.Reason == "ContainerCreating" {
				return "waits for a volume" + sourcesOf(pod)
			}
			return strings.TrimSuffix(fmt.Sprintf("is in %s: %s", waiting.Reason, waiting.Message), ": ")
		}
	}
	return "is not ready"
}

func sourcesOf(pod *corev1.Pod) (text string) {
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.Secret != nil:
			text += ", Secret " + v.Secret.SecretName
		case v.ConfigMap != nil:
			text += ", ConfigMap " + v.ConfigMap.Name
		case v.PersistentVolumeClaim != nil:
			text += ", claim " + v.PersistentVolumeClaim.ClaimName
		}
	}
	if text == "" {
		return ""
	}
	return " (it mounts " + text[2:] + ")"
}

// refusal is why a Deployment's pods could not be made.
func (p *Pods) refusal(w *Part) string {
	if d, ok := p.host.Cluster.Get(w.Key).(*appsv1.Deployment); ok {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure {
				return ": " + c.Message
			}
		}
	}
	return ""
}

// logTail quotes the last output of a pod's process. With no pod, it quotes any process of the part.
func (p *Pods) logTail(w *Part, pod *corev1.Pod) string {
	var r *Replica
	for _, other := range slices.Concat([]*Replica{p.last[w]}, p.running) {
		if other != nil && other.part == w && (pod == nil || other.Pod.UID == pod.UID) && (r == nil || other.probeErr != nil) {
			r = other
		}
	}
	if r == nil {
		return ""
	}
	text := ""
	if r.probeErr != nil {
		text = ". Its last probe failed: " + r.probeErr.Error()
	}
	return text + r.output.logTail()
}
