package plan

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// drain is a node that a rollout has to empty.
type drain struct {
	rollout client.Object
	node    string
}

// tryRemainingDrains finds the pods that would have nowhere to go on the nodes that a stuck rehearsal never
// reached. It drains those nodes one at a time, without the operator and regardless of budgets.
func tryRemainingDrains(ctx context.Context, in *Input, opts *Options, w *watcher) error {
	return sim.Run(ctx, sim.Config{Catalog: in.subject.Loaded.Catalog, Seed: opts.Seed, Start: opts.Start}, func(c sim.Cluster) error {
		settle := func() error { return c.RunUntil(c.Now().Add(placingTime), nil) }
		if err := in.dump.Load(c, c); err != nil {
			return err
		}
		if err := settle(); err != nil {
			return err
		}
		left := newDepartures(&w.hazards, c.Now())
		c.Subscribe(func(change *kube.Change) {
			if pod, ok := change.New.(*corev1.Pod); ok {
				left.see(pod)
			}
		})
		for _, d := range w.pending {
			node, _ := c.Get(kube.Key{Kind: kube.NodeKind, Name: d.node}).(*corev1.Node)
			if node == nil || w.reached[nodeStage{node: d.node}] {
				continue
			}
			left = newDepartures(&w.hazards, c.Now())
			errs := []error{cordon(c, node, true)}
			for _, pod := range c.PodsOn(d.node) {
				if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && ref.Kind != "DaemonSet" && leavesNode(w.Removes(d.rollout, pod)) {
					left.leave(pod)
					_, err := c.Do(&kube.Request{Verb: kube.Delete, Kind: pod.GroupVersionKind(), Namespace: pod.Namespace, Name: pod.Name})
					errs = append(errs, err)
				}
			}
			if err := errors.Join(append(errs, settle(), cordon(c, node, node.Spec.Unschedulable), settle())...); err != nil {
				return err
			}
		}
		return nil
	})
}

func leavesNode(r plugin.Removal) bool { return r != plugin.Stays && r != plugin.StaysWithinBudget }

func cordon(api kube.API, node *corev1.Node, unschedulable bool) error {
	_, err := api.Do(&kube.Request{
		Verb: kube.Patch, Kind: node.GroupVersionKind(), Name: node.Name,
		PatchType: types.MergePatchType, Patch: fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable),
	})
	return err
}
