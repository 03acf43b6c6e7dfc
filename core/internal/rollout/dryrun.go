package rollout

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// maxRefusedPods bounds the nodes whose pods the API server refuses in one pass, as the cause is seldom the node.
const maxRefusedPods = 3

// tryPods says why one of a node's pods would be refused, so that no node is drained for a pod that cannot run.
func (a *admission) tryPods(ctx context.Context, node *corev1.Node, plan nodestate.Interrupt) (nodestate.Cause, error) {
	for _, stage := range []string{v1alpha1.PodStageInstall, v1alpha1.PodStageInterrupt, v1alpha1.PodStageVerify, v1alpha1.PodStageSkipIf, v1alpha1.PodStageGate} {
		if decision.Container(&a.rollout.Spec, stage) == nil && (stage != v1alpha1.PodStageInterrupt || !plan.Needed()) {
			continue
		}
		order := &nodestate.Order{Stage: stage, Pod: decision.PodName(a.rollout.Name, stage, node.Name), Interrupt: plan, Guarded: plan.StaticPods}
		pod, err := a.Pods.Build(a.rollout, node, nodestate.Record{}, nodestate.Work{Rollout: a.rollout.Name, Revision: a.latest.Spec.Revision, Order: order})
		why := ""
		if err == nil {
			why, err = a.tryPod(ctx, node, pod)
		}
		if err != nil {
			return nodestate.Cause{}, fmt.Errorf("trying the %s pod for node %s: %w", stage, node.Name, err)
		}
		if why != "" {
			return nodestate.Cause{Reason: v1alpha1.ReasonPodRefused, Message: clip("its " + stage + " pod would be refused: " + why)}, nil
		}
	}
	return nodestate.Cause{}, nil
}

func (a *admission) tryPod(ctx context.Context, node *corev1.Node, pod *corev1.Pod) (string, error) {
	if taint := decision.UntoleratedTaint(node, pod.Spec.Tolerations); taint != "" {
		return "the node has the taint " + taint + "; add it to the container's tolerations", nil
	}
	err := client.IgnoreAlreadyExists(a.Client.Create(ctx, pod, client.DryRunAll))
	if refusesPod(err) {
		a.refusedPods++
		return err.Error(), nil
	}
	return "", err
}
