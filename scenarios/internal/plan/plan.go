// Package plan tells `quorate plan` what core's rollouts will do.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

// longestClosure is the longest time between two openings of a weekly window, with a day to spare.
const longestClosure = 8 * 24 * time.Hour

// Rehearsal tells the harness how to rehearse core. Unlike an invariant, it may
// call core's decision code, since its job is to predict core.
func Rehearsal() *plugin.Rehearsal {
	return &plugin.Rehearsal{
		Kind:     v1alpha1.GroupVersion.WithKind("NodeRollout").GroupKind(),
		Programs: programs, Assumes: []string{"Every installer, gate and verify succeeds, and skipIf skips no node. Of a rollout that repeats, one round is rehearsed."},
		Withhold: withhold, Protection: protection, Installed: installed, Progress: progress, Drains: drains, Removes: removes, Protects: protects, Review: review,
		RolloutOn: rolloutOn, Remedies: remedies(), ReadOnlyCache: true,
	}
}

func rolloutOn(node *corev1.Node) string {
	if work, _ := nodestate.ReadWork(node); work != nil {
		return work.Rollout
	}
	return ""
}

func installed(world kube.Reader) bool {
	isRecorded := func(obj client.Object) bool {
		node := obj.(*corev1.Node)
		return nodestate.Held(node) || len(nodestate.Rollouts(node)) > 0
	}
	return len(world.List(kube.PodKind, v1alpha1.DefaultNamespace, nil)) > 0 || slices.ContainsFunc(world.List(kube.NodeKind, "", nil), isRecorded)
}

// programs makes every skipIf fail, since a skipped node would show none of its hazards.
func programs(pod *corev1.Pod, container *corev1.Container) *kube.Program {
	if pod.Labels[v1alpha1.LabelStage] == v1alpha1.PodStageSkipIf && container.Name == pod.Spec.Containers[0].Name {
		return &kube.Program{Finish: func(kube.Process) error { return errors.New("the node needs the change") }}
	}
	return machine.Programs(pod, container)
}

func progress(obj client.Object) plugin.Progress {
	rollout := obj.(*v1alpha1.NodeRollout)
	status := &rollout.Status
	if status.ObservedGeneration != rollout.Generation {
		return plugin.Progress{Waiting: []string{"the operator has not acted on it"}}
	}
	p := plugin.Progress{Done: status.Phase == v1alpha1.PhaseComplete, Finished: int(status.UpdatedNodes), Nodes: int(status.Nodes)}
	if p.Done {
		return p
	}
	for _, wait := range []*metav1.Duration{rollout.Spec.Soak, rollout.Spec.Drain.ReplacementTimeout, rollout.Spec.Drain.LoadBalancerDelay} {
		if wait != nil {
			p.Pause += wait.Duration
		}
	}
	for _, w := range status.Waiting {
		p.Waiting = append(p.Waiting, fmt.Sprintf("%s: %s (%s)", w.Node, w.Message, w.Reason))
	}
	if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionProgressing); c != nil {
		switch c.Reason {
		case v1alpha1.ReasonInvalidSpec:
			p.Invalid = c.Message
		case v1alpha1.ReasonOutsideWindow:
			p.Pause += longestClosure
		case v1alpha1.ReasonDeadlineExceeded:
			p.Late = "it misses its progressDeadline, so its phase is Failed until every node is done"
			fallthrough
		case v1alpha1.ReasonDrainTimeout:
			// These reasons take the place of OutsideWindow, so the rollout may also be waiting for a window.
			if len(rollout.Spec.Windows) > 0 {
				p.Pause += longestClosure
			}
		}
		if len(p.Waiting) == 0 {
			p.Waiting = []string{fmt.Sprintf("%s (%s)", c.Message, c.Reason)}
		}
	}
	return p
}

func selected(world kube.Reader, rollout *v1alpha1.NodeRollout) (nodes []*corev1.Node) {
	for _, node := range world.List(kube.NodeKind, "", kube.Selector(&rollout.Spec.NodeSelector)) {
		if !v1alpha1.Excluded(node.GetLabels()) {
			nodes = append(nodes, node.(*corev1.Node))
		}
	}
	return nodes
}

func drains(world kube.Reader, obj client.Object) (nodes []*corev1.Node) {
	rollout := obj.(*v1alpha1.NodeRollout)
	wants := nodestate.ContentOf(rollout.Spec.Installer.Program, rollout.Spec.Config)
	for _, node := range selected(world, rollout) {
		// A record that cannot be read counts as none.
		record, _ := nodestate.ReadRecord(node, rollout.Name)
		if decision.InterruptFor(&rollout.Spec, record.Content, wants).Drains() {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func removes(obj client.Object, pod *corev1.Pod) plugin.Removal {
	spec := &obj.(*v1alpha1.NodeRollout).Spec
	action := drain.Decide(pod, drain.OptionsFor(spec.Drain, v1alpha1.DefaultNamespace)).Action
	switch {
	// A protected pod is waited for even where the drain would pass over it.
	case decision.Protects(spec)(pod):
		return plugin.Blocks
	case action == drain.Ignore && !spec.Drain.DisableEviction && decision.Movable(pod):
		return plugin.StaysWithinBudget
	case action == drain.Ignore || action == drain.Wait:
		return plugin.Stays
	case action == drain.Block:
		return plugin.Blocks
	case action == drain.Delete:
		return plugin.Deleted
	}
	return plugin.Evicted
}
