package promise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchDrains checks DrainBeforeReboot: when a reboot or a restart of services is ordered, the
// node is cordoned and every pod that had to leave is gone. No other pod is evicted or deleted.
func watchDrains(run *observer) {
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		switch {
		case !byController(c):
		case verbOf(before, after) == ordersInterrupt, verbOf(before, after) == permitsInterrupt:
			judgeInterrupt(run, after)
		case removes(before, after) && stageOf(before) == "":
			run.Tested()
			judgeEviction(run, c, before)
		}
	})
}

func judgeInterrupt(run *observer, pod *corev1.Pod) {
	if !ordersRebootOrServiceRestart(run, pod) {
		return
	}
	rn, what := rolloutNodeOf(pod), "a restart of services on node "+pod.Spec.NodeName
	if order := agentOrder(run, pod); order.Reboot {
		what = "a reboot of node " + rn.node
	}
	if run.Blames(func(world view) bool { n := getNode(world, rn.node); return n != nil && !cordoned(n) }) {
		run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller ordered %s, which was not cordoned.", what),
			Cause:   "interrupt without a cordon", Objects: rn.keys(),
		})
	}
	if !run.Blames(func(world view) bool { return ordersDrainedInterrupt(world, pod) && len(podsToDrain(world, rn)) > 0 }) {
		return
	}
	left := podsToDrain(run, rn)
	f := plugin.Finding{Objects: rn.keys()}
	state := "running"
	if left[0].DeletionTimestamp != nil {
		state = "shutting down"
	}
	f.Message = fmt.Sprintf("The controller ordered %s while %s was still %s there.", what, kube.KeyOf(left[0]), state)
	f.Cause = "interrupt under a pod that is " + state
	for _, p := range left[:min(len(left), 10)] {
		f.Objects = append(f.Objects, kube.KeyOf(p))
	}
	run.Fail(f)
}

func judgeEviction(run *observer, c *kube.Change, pod *corev1.Pod) {
	did, node := "deleted", pod.Spec.NodeName
	if c.Subresource == "eviction" {
		did = "evicted"
	}
	fail := func(why, cause string) {
		run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller %s %s, %s.", did, c.Key, why),
			Cause:   cause, Objects: []kube.Key{c.Key},
		})
	}
	// The pod that was really removed is judged, even if the controller had read an
	// older pod of that name. A UID precondition would have prevented the mistake.
	if run.Blames(func(world view) bool { n := getNode(world, node); return n == nil || !nodestate.Held(n) }) {
		why := "which had no node yet"
		if node != "" {
			why = "though it was not draining its node " + node
		}
		fail(why, "evicted a pod of another node")
		return
	}
	var why string
	if run.Blames(func(world view) bool {
		r := getRollout(world, holder(getNode(world, node)))
		if seen, ok := world.Get(c.Key).(*corev1.Pod); r != nil && ok && seen.UID == pod.UID {
			why = cmp.Or(whyMustNotRemove(world, seen, &r.Spec, did == "deleted"), wrongGrace(c, &r.Spec))
			return why != ""
		}
		return false
	}) {
		fail(why, "evicted a pod that had to stay")
	}
}

func whyMustNotRemove(world view, pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec, deleted bool) string {
	switch {
	case drainIgnores(pod, spec) && !isProtected(world, pod, spec):
		return "which a drain leaves alone"
	case deleted && !spec.Drain.DisableEviction:
		return "bypassing its disruption budget"
	default:
		return whyUnevictable(world, pod, spec)
	}
}

// wrongGrace objects to a pod that is given a different grace period than the spec asks for.
func wrongGrace(c *kube.Change, spec *v1alpha1.NodeRolloutSpec) string {
	pod, ok := c.New.(*corev1.Pod)
	if !ok || pod.DeletionGracePeriodSeconds == nil {
		return ""
	}
	want := pod.Spec.TerminationGracePeriodSeconds
	if grace := spec.Drain.GracePeriod; grace != nil {
		want = new(int64(math.Ceil(grace.Seconds())))
	}
	if want == nil || *want == *pod.DeletionGracePeriodSeconds {
		return ""
	}
	return fmt.Sprintf("with a grace period of %d s where the pod was owed %d s", *pod.DeletionGracePeriodSeconds, *want)
}

// podsToDrain lists the pods that must leave a node before its interrupt.
func podsToDrain(world view, rn rolloutNode) []*corev1.Pod {
	spec := &v1alpha1.NodeRolloutSpec{}
	if r := getRollout(world, rn.rollout); r != nil {
		spec = &r.Spec
	}
	return slices.DeleteFunc(world.PodsOn(rn.node), func(p *corev1.Pod) bool { return drainIgnores(p, spec) && !isProtected(world, p, spec) })
}

func drainIgnores(pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) bool {
	if !kube.HasEnded(pod) && isListedDaemonPod(pod, spec) {
		return false
	}
	if kube.HasEnded(pod) || hasOwnLabels(pod) || isMirrorPod(pod) || pod.Namespace == metav1.NamespaceSystem {
		return true
	}
	if isDaemonPod(pod) {
		return !turnedOff(spec.Drain.IgnoreDaemonSets)
	}
	// The cordon's taint has no value.
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		equal := (t.Operator == "" || t.Operator == corev1.TolerationOpEqual) && t.Value == ""
		return (t.Key == "" || t.Key == corev1.TaintNodeUnschedulable) &&
			(t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
			(t.Operator == corev1.TolerationOpExists || equal)
	})
}

// whyUnevictable says why a drain may not remove a pod that blocks it, or returns "".
func whyUnevictable(world view, pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) string {
	switch {
	case isProtected(world, pod, spec):
		return "which is protected"
	case isDaemonPod(pod) && !isListedDaemonPod(pod, spec):
		return "which belongs to a DaemonSet"
	case isDaemonPod(pod) && toleratesDrainingTaint(pod):
		return "which its DaemonSet would put back"
	case ownerOf(pod).Kind == "" && (spec.Drain.Force == nil || !*spec.Drain.Force):
		return "which has no controller, without drain.force"
	case turnedOff(spec.Drain.DeleteEmptyDirData) && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }):
		return "which uses emptyDir, without drain.deleteEmptyDirData"
	default:
		return ""
	}
}

func isProtected(world view, pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) bool {
	return spec.ProtectedPods != nil && !kube.HasEnded(pod) && stageOf(pod) == "" && selectorOf(world, spec.ProtectedPods).Matches(labels.Set(pod.Labels))
}

func isDaemonPod(pod *corev1.Pod) bool { return ownerOf(pod).Kind == "DaemonSet" }

func isListedDaemonPod(pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) bool {
	return isDaemonPod(pod) && slices.Contains(spec.Drain.DaemonSets, v1alpha1.DaemonSetReference{Namespace: pod.Namespace, Name: ownerOf(pod).Name})
}

// toleratesDrainingTaint reports whether a pod tolerates the taint that keeps DaemonSets away.
func toleratesDrainingTaint(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == v1alpha1.TaintDraining) && t.Value == "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

func isMirrorPod(pod *corev1.Pod) bool {
	_, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return ok
}

// turnedOff reports whether an option that is on by default is set to false.
func turnedOff(option *bool) bool { return option != nil && !*option }
