package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const nodeNameField = "spec.nodeName"

// liveNode returns nil for a node that is gone.
func (c *Controller) liveNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := kube.Get[corev1.Node](ctx, c.Live, "node", client.ObjectKey{Name: name})
	if node != nil {
		c.index.Observe(node)
	} else if err == nil {
		c.index.Remove(name)
	}
	return node, err
}

func (v *visit) readNode(ctx context.Context) (err error) {
	v.node, err = v.liveNode(ctx, v.name)
	return err
}

func (v *visit) listPods(ctx context.Context, opts ...client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := v.Live.List(ctx, &list, append(opts, client.MatchingFields{nodeNameField: v.name})...); err != nil {
		return nil, fmt.Errorf("listing the pods on node %s: %w", v.name, err)
	}
	return kube.SortedPods(&list), nil
}

func (v *visit) readOwnPods(ctx context.Context) error {
	all, err := v.listPods(ctx, client.InNamespace(v.Namespace))
	v.ownPods = slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return !v.isOwn(pod) || isRecheck(pod) })
	v.firstAsked = map[types.UID]time.Time{}
	for _, pod := range v.ownPods {
		if agent.Asking(pod) {
			v.firstAsked[pod.UID] = v.inbox.sawAsking(pod.UID)
		}
	}
	return err
}

// readRollout reads the holder, the work's revision and the latest, so that a pause or an archival is honoured at once.
func (v *visit) readRollout(ctx context.Context) error {
	rollout, err := kube.Get[v1alpha1.NodeRollout](ctx, v.Live, "rollout", client.ObjectKey{Name: v.work.Rollout})
	if rollout == nil {
		return err
	}
	v.rollout = rollout
	if m := v.rollouts[rollout.Name]; m.matches(rollout) {
		v.state = m
	} else {
		v.inbox.wakeRollout(rollout.Name, 0)
	}
	numbers := []int64{v.work.Revision}
	if v.state != nil && v.state.published.revision > 0 {
		numbers = slices.Compact(append(numbers, v.state.published.revision))
	}
	for _, number := range numbers {
		v.revision = &v1alpha1.NodeRolloutRevision{}
		name := v1alpha1.RevisionName(rollout.Name, number)
		if err := v.Live.Get(ctx, client.ObjectKey{Name: name}, v.revision); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading revision %s: %w", name, err)
		}
		if archived(v.revision) && metav1.IsControlledBy(v.revision, rollout) {
			v.archived = append(v.archived, number)
		}
	}
	v.dependencies, err = v.readDependencies(ctx, rollout)
	return err
}

func (v *visit) intent() decision.Intent {
	_, reset := v.node.Annotations[nodestate.AnnotationReset]
	switch m := v.state; {
	case reset || v.rollout == nil || v.rollout.DeletionTimestamp != nil:
		return decision.Withdrawn
	case m == nil:
		return decision.Undecided
	case m.spec.Invalid != nil:
		return decision.Paused
	case !fleet.Selects(m.spec.Nodes, v.node.Labels):
		return decision.Withdrawn
	case m.published.revision == 0:
		return decision.Undecided
	case m.published.archived || slices.Contains(v.archived, m.published.revision):
		return decision.Withdrawn
	case v.rollout.Spec.Paused:
		return decision.Paused
	case anyUnreconciled(v.dependencies):
		return decision.Undecided
	default:
		return decision.Active
	}
}

// observation holds what stays the same throughout a visit.
func (v *visit) observation() decision.Observation {
	o := decision.Observation{Intent: v.intent(), Spec: &v1alpha1.NodeRolloutSpec{}, JustChecked: v.claimed, FirstAsked: v.firstAsked}
	if v.rollout != nil {
		o.Spec, o.Generation, o.Dependency = &v.rollout.Spec, v.rollout.Generation, v.blockingDependency(v.dependencies, v.name)
	}
	if v.state != nil && v.state.published.revision > 0 {
		// A finished spare is a canary only for other spares, since it may not run the DaemonSets that the change breaks.
		view := v.state.view
		o.Target, o.NoCanaryYet = v.state.target(), view.Canaries(now(), 1) == 0 && (!v.work.Spare || view.Spares == 0)
	}
	o.Record = fleet.Record(v.node, v.work.Rollout, o.Target)
	o.Drain = v.drainFor(o.Spec)
	return o
}

func (c *Controller) drainFor(s *v1alpha1.NodeRolloutSpec) func(*corev1.Pod) drain.Decision {
	options := drain.OptionsFor(s.Drain, c.Namespace)
	return func(pod *corev1.Pod) drain.Decision { return c.Drain(pod, options) }
}

// windows are those of the spec as it was just read, which may not have been through a pass.
func (v *visit) windows() spec.Windows {
	switch {
	case v.state != nil:
		return v.state.spec.Windows
	case v.rollout != nil:
		return spec.Compile(&v.rollout.Spec).Windows
	}
	return nil
}

// open reports whether a permit that is given now would begin and end within the windows.
func open(windows spec.Windows, at time.Time) bool {
	return windows.Open(at) && windows.Open(at.Add(agent.PermitValidity))
}

// readFact reads the fact that a step has asked for.
func (v *visit) readFact(ctx context.Context, o *decision.Observation, step decision.Step) error {
	switch step.Need {
	case decision.NeedPods:
		return storeIn(&o.Pods)(v.listPods(ctx))
	case decision.NeedQuorums:
		return storeIn(&o.Quorums)(v.quorums.Groups(ctx))
	case decision.NeedConfigSynced:
		return storeIn(&o.ConfigSynced)(v.configSynced(ctx))
	case decision.NeedVolumes:
		return storeIn(&o.Volumes)(v.lingeringVolumes(ctx, o))
	case decision.NeedUnreadyReplacements:
		return storeIn(&o.UnreadyReplacements)(v.startingReplacements(ctx))
	case decision.NeedOverLimit:
		return storeIn(&o.OverLimit)(v.overLimit(ctx))
	case decision.NeedCheck:
		check, err := v.check(ctx, o, step.Disruption)
		if objection := check.Objection; objection.Reason != "" && v.state != nil {
			v.state.refuse(v.name, objection)
			v.warnRefused(v.rollout, v.node, objection)
			v.warned = true
		}
		return storeIn(&o.Check)(check, err)
	}
	return fmt.Errorf("a step on node %s asked for the unknown fact %d", v.name, step.Need)
}

// storeIn returns a function that stores the result of a read, unless the read failed.
func storeIn[T any](fact *decision.Fact[T]) func(T, error) error {
	return func(value T, err error) error {
		if err == nil {
			*fact = decision.Known(value)
		}
		return err
	}
}

// pods returns those on the node, and reads them only if they are not known.
func (v *visit) pods(ctx context.Context, o *decision.Observation) ([]*corev1.Pod, error) {
	all, known := o.Pods.Get()
	if known {
		return all, nil
	}
	all, err := v.listPods(ctx)
	return all, storeIn(&o.Pods)(all, err)
}

func (v *visit) configSynced(ctx context.Context) (synced bool, err error) {
	if v.rollout != nil {
		_, synced, err = v.readConfig(ctx, v.rollout)
	}
	return synced, err
}
