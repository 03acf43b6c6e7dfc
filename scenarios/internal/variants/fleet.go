package variants

import (
	"context"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
)

// editSpecs edits the spec of each rollout that the operator sees.
func editSpecs(o *core.Options, edit func(*v1alpha1.NodeRolloutSpec)) func(*core.Parts) {
	editReads(o, only(func(r *v1alpha1.NodeRollout) { edit(&r.Spec) }))
	return nil
}

func neverRepeats(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.RepeatInterval = nil })
}

func needsAnInstaller(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) {
		if s.Installer.Image == "" {
			s.Interrupt = nil
		}
	})
}

func ignoresDependencies(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.DependsOn = nil })
}

func dependsNodeByNode(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) {
		for i := range s.DependsOn {
			s.DependsOn[i].Scope = v1alpha1.ScopeSameNode
		}
	})
}

func ignoresGate(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.Gate = nil })
}

func neverTimesOut(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.Drain.Timeout = nil })
}

// It takes every node for one that was there before the rollout.
func newNodesWait(o *core.Options) func(*core.Parts) {
	editReads(o, only(func(node *corev1.Node) { node.CreationTimestamp = metav1.Time{} }))
	return nil
}

func keepsStartupTaints(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.StartupTaints = nil })
}

func staysInLoadBalancers(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.Drain.LoadBalancerDelay = &metav1.Duration{} })
}

func hurriesLoadBalancers(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) {
		if d := s.Drain.LoadBalancerDelay; d == nil || d.Duration > 0 {
			s.Drain.LoadBalancerDelay = &metav1.Duration{Duration: time.Nanosecond}
		}
	})
}

func neverSteers(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.Drain.PreferUpdatedNodes = false })
}

func ignoresReplacements(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) { o.Work.Evicted = nil })
}

func alwaysDrains(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) {
		if s.Interrupt != nil {
			s.Interrupt.Drain = nil
		}
	})
}

func leavesDaemonSets(o *core.Options) func(*core.Parts) {
	return editSpecs(o, func(s *v1alpha1.NodeRolloutSpec) { s.Drain.DaemonSets = nil })
}

// It takes every other rollout for one that has just been edited, and so may have work to do.
func finishedRolloutCaps(o *core.Options) func(*core.Parts) {
	o.APIReader = editingReader{Reader: o.APIReader, list: eachItem(only(func(r *v1alpha1.NodeRollout) { r.Generation++ }))}
	return nil
}

func ignoresNodeQuorums(o *core.Options) func(*core.Parts) {
	o.APIReader = editingReader{Reader: o.APIReader, list: func(_ context.Context, list client.ObjectList, _ *client.ListOptions) error {
		if quorums, ok := list.(*v1alpha1.QuorumList); ok {
			quorums.Items = slices.DeleteFunc(quorums.Items, func(q v1alpha1.Quorum) bool { return q.Spec.NodeSelector != nil })
		}
		return nil
	}}
	return nil
}

func ignoresScale(o *core.Options) func(*core.Parts) {
	var first sync.Map
	editReads(o, only(func(set *appsv1.StatefulSet) {
		replicas, _ := first.LoadOrStore(set.UID, set.Spec.Replicas)
		set.Spec.Replicas = replicas.(*int32)
	}))
	return nil
}
