package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// check asks, live, whether the visit's node may be disrupted.
func (v *visit) check(ctx context.Context, o *decision.Observation, q decision.Disruption) (decision.Check, error) {
	check, err := v.runCheck(ctx, o, q)
	if check.Objection.Reason == "" && clock.Since(check.Began) >= agent.PermitValidity {
		check.Objection = nodestate.Cause{Reason: v1alpha1.ReasonPreconditionNotMet, Message: "the check took the API server over " + agent.PermitValidity.String() + ", and so is too old to act on"}
	}
	return check, err
}

func (v *visit) runCheck(ctx context.Context, o *decision.Observation, q decision.Disruption) (decision.Check, error) {
	check := decision.Check{Disruption: q, Began: now()}
	var err error
	if q.MustBeEmpty {
		if occupied, err := v.occupied(ctx, o); occupied || err != nil {
			check.Objection = decision.NotEmpty()
			return check, err
		}
		ctx = quorum.WithEmptyNode(ctx)
	}
	if check.Objection, err = v.precondition(ctx, o, q); err != nil || check.Objection.Reason != "" || !q.Drains {
		return check, err
	}
	here, err := v.pods(ctx, o)
	if err != nil {
		return check, err
	}
	if i := slices.IndexFunc(here, decision.Protects(o.Spec)); i >= 0 {
		check.Objection = decision.ProtectedPodCause(here[i])
		return check, nil
	}
	// Such a pod will never leave, so evicting the others would be for nothing.
	if i := slices.IndexFunc(here, func(pod *corev1.Pod) bool { return o.Drain(pod).Reason == drain.ComesBack }); i >= 0 {
		check.Objection = nodestate.Cause{Reason: v1alpha1.ReasonDrainBlocked, Message: "pod " + kube.PodName(here[i]) + " " + drain.ComesBack}
		return check, nil
	}
	if o.Spec.Drain.DisableEviction {
		return check, nil
	}
	budgets, err := v.quorums.Budgets(ctx, decision.LeftInPlace(here, o.Drain))
	if err != nil {
		return check, err
	}
	answer, err := v.quorums.WithinBudgets(ctx, budgets, v.name)
	if err == nil && !answer.Yes {
		check.Objection = nodestate.Cause{Reason: v1alpha1.ReasonDisruptionBudget, Message: clip(answer.Objection)}
	}
	for _, b := range budgets {
		check.UnderBudget = append(check.UnderBudget, b.Affected...)
	}
	return check, err
}

func (v *visit) precondition(ctx context.Context, o *decision.Observation, q decision.Disruption) (nodestate.Cause, error) {
	if v.Precondition == nil {
		return nodestate.Cause{}, nil
	}
	if q.OneAtATime {
		ctx = quorum.WithWillEvict(ctx, func(pod *corev1.Pod) bool {
			action := o.Drain(pod).Action
			return action == drain.Evict || action == drain.Delete
		})
	}
	safe, reason, err := v.Precondition(ctx, v.name)
	switch {
	case err != nil:
		return nodestate.Cause{}, fmt.Errorf("checking the precondition for node %s: %w", v.name, err)
	case safe:
		return nodestate.Cause{}, nil
	}
	if v.rollout != nil {
		v.Metrics.Refusals.WithLabelValues(v.rollout.Name).Inc()
	}
	return nodestate.Cause{Reason: v1alpha1.ReasonPreconditionNotMet, Message: clip(cmp.Or(reason, "the precondition is not met"))}, nil
}

func (c *Controller) warnRefused(rollout *v1alpha1.NodeRollout, node *corev1.Node, objection nodestate.Cause) {
	c.Events.Eventf(rollout, node, corev1.EventTypeWarning, objection.Reason, "CheckPrecondition", "Node %s must wait: %s", node.Name, objection.Message)
}

// lingeringVolumes names those that are attached to the node for no pod on it. Attachments
// come from the cache, since the API server cannot list them by node.
func (v *visit) lingeringVolumes(ctx context.Context, o *decision.Observation) ([]string, error) {
	var list storagev1.VolumeAttachmentList
	if err := v.Client.List(ctx, &list, client.MatchingFields{nodeNameField: v.name}); err != nil {
		return nil, fmt.Errorf("listing the volumes attached to node %s: %w", v.name, err)
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	used, err := v.volumesInUse(ctx, o)
	var names []string
	for i := range list.Items {
		if name := ptr.Deref(list.Items[i].Spec.Source.PersistentVolumeName, list.Items[i].Name); !used[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

func (v *visit) volumesInUse(ctx context.Context, o *decision.Observation) (map[string]bool, error) {
	here, err := v.pods(ctx, o)
	used := map[string]bool{}
	for _, pod := range slices.DeleteFunc(slices.Clone(here), kube.Finished) {
		for _, volume := range pod.Spec.Volumes {
			key := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Name + "-" + volume.Name}
			if volume.PersistentVolumeClaim != nil {
				key.Name = volume.PersistentVolumeClaim.ClaimName
			} else if volume.Ephemeral == nil {
				continue
			}
			var claim corev1.PersistentVolumeClaim
			if err := v.Live.Get(ctx, key, &claim); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading claim %s: %w", key, err)
			}
			used[claim.Spec.VolumeName] = true
		}
	}
	return used, err
}
