package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// maxEvictionRounds is how often a drain evicts newly arrived pods: those that it found, and three more times.
const maxEvictionRounds = 4

// drainState describes the pods that must still leave a node.
type drainState struct {
	// first is one of those pods, or nil if the node is drained.
	first *corev1.Pod
	// left counts all of them. staying counts those that have not begun to terminate, and daemons those of DaemonSets.
	left, staying, daemons int
	// blocked, refused and overdue are messages about a pod that may not be evicted, one
	// whose eviction was refused, and one that is slow to terminate.
	blocked, refused, overdue string
	// toEvict are the pods that this reconcile has not yet tried to evict. newest is the latest of their creation times.
	toEvict []Eviction
	newest  time.Time
}

func (t *transition) drained() bool { return t.drainState().first == nil }

func (t *transition) drainState() drainState {
	decide := t.drainOrProtect()
	var s drainState
	for _, pod := range t.pods() {
		d := decide(pod)
		if d.Action == drain.Ignore {
			continue
		}
		if s.left++; s.first == nil {
			s.first = pod
		}
		if kube.DaemonSet(pod) != "" {
			s.daemons++
		}
		refusal, tried := t.Evictions[pod.UID]
		switch made := pod.CreationTimestamp.UTC(); {
		case d.Action == drain.Wait:
			if pod.DeletionTimestamp != nil && t.Now.Sub(pod.DeletionTimestamp.Time) >= poll {
				s.overdue = "pod " + kube.PodName(pod) + " is still terminating after its grace period"
			}
			continue
		case tried && refusal == "":
			continue
		case d.Action == drain.Block:
			s.blocked = "pod " + kube.PodName(pod) + " " + d.Reason
		case tried:
			s.refused = refusal
		case t.Work.EvictionRounds >= maxEvictionRounds && made.After(t.Work.NewestPodCreated):
			s.blocked = "pod " + kube.PodName(pod) + " keeps coming back to the cordoned node, so it is no longer evicted"
		default:
			s.toEvict = append(s.toEvict, Eviction{Pod: pod, Delete: d.Action == drain.Delete})
			if made.After(s.newest) {
				s.newest = made
			}
		}
		s.staying++
	}
	return s
}

func (t *transition) drainOrProtect() func(*corev1.Pod) drain.Decision {
	protects := Protects(t.Spec)
	return func(pod *corev1.Pod) drain.Decision {
		if protects(pod) {
			return drain.Decision{Action: drain.Block, Reason: "is protected, and has not finished"}
		}
		return t.Drain(pod)
	}
}

// Protects returns the test for pods that must finish before their node is drained.
func Protects(s *v1alpha1.NodeRolloutSpec) func(*corev1.Pod) bool {
	// An invalid selector makes the spec invalid, so no drain gets this far with one.
	selector, _ := spec.Selector(s.ProtectedPods)
	return func(pod *corev1.Pod) bool {
		return selector.Matches(labels.Set(pod.Labels)) && !kube.Finished(pod) && !OwnPod(pod)
	}
}

// ProtectedPodCause is why a node with a protected pod is not drained.
func ProtectedPodCause(pod *corev1.Pod) nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonProtectedPods, Message: "protected pod " + kube.PodName(pod) + " has not finished"}
}

// LeftInPlace picks the ready pods that will go down with a drained node, and that could have run elsewhere.
func LeftInPlace(all []*corev1.Pod, decide func(*corev1.Pod) drain.Decision) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool {
		return !kube.Serving(pod) || !Movable(pod) || decide(pod).Action != drain.Ignore
	})
}
