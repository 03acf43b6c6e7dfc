// Package drain decides what becomes of each pod on a node that must be emptied.
// Its functions are pure.
package drain

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Action is what to do about a pod.
type Action string

// The actions. A node is drained once every pod on it is to be ignored.
const (
	Ignore Action = "Ignore"
	Wait   Action = "Wait"
	Block  Action = "Block"
	Delete Action = "Delete"
	Evict  Action = "Evict"
)

// Decision is an action and the reason for it, worded to follow the pod's name.
type Decision struct {
	Action Action
	Reason string
}

// ComesBack is the reason given for the pod of a DaemonSet in drain.daemonSets that cannot be kept off the node.
const ComesBack = "tolerates the taint " + v1alpha1.TaintDraining + ", so its DaemonSet would put it back"

// Options are a rollout's drain settings, with their defaults applied.
type Options struct {
	// Namespace is the operator's. Its labels on a pod elsewhere mean nothing.
	Namespace          string
	DisableEviction    bool
	DeleteEmptyDirData bool
	Force              bool
	IgnoreDaemonSets   bool
	// DaemonSets are those whose pods must leave.
	DaemonSets []v1alpha1.DaemonSetReference
}

// OptionsFor applies the defaults to a rollout's settings.
func OptionsFor(spec v1alpha1.Drain, namespace string) Options {
	return Options{
		Namespace:          namespace,
		DisableEviction:    spec.DisableEviction,
		DeleteEmptyDirData: ptr.Deref(spec.DeleteEmptyDirData, true),
		Force:              ptr.Deref(spec.Force, false),
		IgnoreDaemonSets:   ptr.Deref(spec.IgnoreDaemonSets, true),
		DaemonSets:         spec.DaemonSets,
	}
}

// Func is the type of Decide.
type Func func(pod *corev1.Pod, opts Options) Decision

// Decide says what becomes of a pod. The first case that matches wins.
func Decide(pod *corev1.Pod, opts Options) Decision {
	daemon := kube.DaemonSet(pod) != ""
	named := slices.Contains(opts.DaemonSets, v1alpha1.DaemonSetReference{Namespace: pod.Namespace, Name: kube.DaemonSet(pod)})
	switch {
	case kube.Finished(pod):
		return Decision{Ignore, "has finished"}
	case pod.Namespace == opts.Namespace && pod.Labels[v1alpha1.LabelRollout] != "" && pod.Labels[v1alpha1.LabelStage] != "":
		return Decision{Ignore, "is the operator's own"}
	case named && kube.Tolerates(pod, nodestate.DrainingTaint()):
		return Decision{Block, ComesBack}
	case named:
		return leave(pod, opts)
	case pod.Namespace == metav1.NamespaceSystem:
		return Decision{Ignore, "is in kube-system"}
	case kube.Mirror(pod):
		return Decision{Ignore, "is a mirror pod"}
	case daemon && opts.IgnoreDaemonSets:
		return Decision{Ignore, "belongs to a DaemonSet"}
	case daemon:
		return Decision{Block, "belongs to a DaemonSet, and drain.ignoreDaemonSets is false"}
	case kube.Tolerates(pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}):
		return Decision{Ignore, "tolerates the cordon"}
	default:
		return leave(pod, opts)
	}
}

// leave says how a pod that is in the way goes, if it may.
func leave(pod *corev1.Pod, opts Options) Decision {
	switch {
	case pod.DeletionTimestamp != nil:
		return Decision{Wait, "is terminating"}
	case metav1.GetControllerOfNoCopy(pod) == nil && !opts.Force:
		return Decision{Block, "has no controller, and drain.force is false"}
	case !opts.DeleteEmptyDirData && usesEmptyDir(pod):
		return Decision{Block, "uses emptyDir, and drain.deleteEmptyDirData is false"}
	case opts.DisableEviction:
		return Decision{Delete, "must leave, and eviction is disabled"}
	default:
		return Decision{Evict, "must leave"}
	}
}

func usesEmptyDir(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
}

// GraceSeconds rounds a grace period up to whole seconds.
func GraceSeconds(grace time.Duration) int64 {
	seconds := int64(grace / time.Second)
	if grace%time.Second > 0 {
		seconds++
	}
	return seconds
}

// TimedOut reports whether a drain has run out of time. A timeout of zero never does,
// nor does a drain that has not started.
func TimedOut(start time.Time, timeout time.Duration, now time.Time) bool {
	return timeout > 0 && !start.IsZero() && !now.Before(start.Add(timeout))
}
