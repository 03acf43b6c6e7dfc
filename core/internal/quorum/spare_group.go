package quorum

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Group is a Quorum and its members.
type Group struct {
	Quorum *v1alpha1.Quorum
	// Pods are the unfinished pods that it selects, by name.
	Pods []*corev1.Pod
	// Invalid says why its members cannot be found. The text continues a sentence that begins with the quorum.
	Invalid error
}

// Required is how many members must stay available. A quorum that has outgrown
// its declaration is held to its real size.
func (g Group) Required() int {
	size := g.size()
	if spare := g.Quorum.Spec.MaxUnavailable; spare != nil {
		return max(size-int(*spare), 0)
	}
	return min(size/2+1, size)
}

// TooFewPods reports whether the selector matches fewer pods than are declared.
func (g Group) TooFewPods() bool { return len(g.Pods) < int(g.Quorum.Spec.Members) }

// Pod returns the member of that name, or nil.
func (g Group) Pod(name string) *corev1.Pod {
	i, ok := slices.BinarySearchFunc(g.Pods, name, func(p *corev1.Pod, name string) int { return cmp.Compare(p.Name, name) })
	if !ok {
		return nil
	}
	return g.Pods[i]
}

func (g Group) size() int {
	staying := 0
	for _, pod := range g.Pods {
		if pod.DeletionTimestamp == nil {
			staying++
		}
	}
	return max(int(g.Quorum.Spec.Members), staying)
}

// Serving counts the members that are ready and not terminating.
func (g Group) Serving() (n int) {
	for _, pod := range g.Pods {
		if kube.Serving(pod) {
			n++
		}
	}
	return n
}

// Has reports whether a stored member is one of this quorum's.
func (g Group) Has(m nodestate.Member) bool {
	return m.Namespace == g.Quorum.Namespace && m.Quorum == g.Quorum.Name
}

// StatusPredatesRestart reports whether the pod is a restarted member whose status dates from before the restart.
// Only a new container shows one: readiness may have come and gone while the old one still ran.
func StatusPredatesRestart(m nodestate.Member, pod *corev1.Pod) bool {
	if !m.Restarted || m.Namespace != pod.Namespace || m.Pod != pod.Name {
		return false
	}
	// The count needs no clock, but a new mirror pod starts it afresh.
	if m.Restarts != nil && kube.Restarts(pod) != *m.Restarts {
		return false
	}
	// A node's clock may step either way, so any other start is a new container.
	if !m.ContainerStarted.IsZero() && pod.UID != m.UID {
		return kube.LastStarted(pod).Equal(m.ContainerStarted)
	}
	return kube.LastStarted(pod).Equal(m.ContainerStarted) || !kube.LastStarted(pod).After(m.ReadinessChanged)
}
