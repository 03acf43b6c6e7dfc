package rollout

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// maxRechecks is how many nodes of one rollout are asked at once whether they need it again.
const maxRechecks = 20

// repeat makes finished nodes due again after repeatInterval. A recheck runs skipIf on such a node. It
// takes no slot and waits for no window, so status shows what is needed even while nothing may start. Its
// answer is only a hint, and skipIf runs again when the node starts.
func (p *pass) repeat(ctx context.Context) error {
	s := &p.rollout.Spec
	repeats := s.RepeatInterval != nil && p.active()
	busy, running, err := p.collectRechecks(ctx, repeats && s.SkipIf != nil)
	if err == nil && s.RepeatInterval == nil && p.state.view.Repeating > 0 {
		return p.cancelRepeats(ctx)
	}
	if err != nil || !repeats || p.config != configSynced {
		return err
	}
	due, next := p.state.view.Repeats(now().Add(-s.RepeatInterval.Duration), maxRechecks-running, func(name string) bool { return !busy[name] && p.idle(name) })
	if !next.IsZero() {
		p.wakeIn(max(clock.Until(next.Add(s.RepeatInterval.Duration)), batchDelay))
	}
	for _, r := range due {
		if s.SkipIf == nil {
			err = p.recordRecheck(ctx, r, true)
			p.wakeIn(batchDelay)
		} else {
			err = p.startRecheck(ctx, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repeatCancelled reports whether a node is due only for a repeat that has not begun, and that the spec no longer asks for.
func (p *pass) repeatCancelled(c fleet.Candidate) bool {
	return c.Repeats && !c.InstallerRan && p.rollout.Spec.RepeatInterval == nil && !p.index.Get(c.Name).Held
}

func (p *pass) cancelRepeats(ctx context.Context) error {
	var names []string
	for c := range p.state.view.Candidates(nil) {
		if p.repeatCancelled(c) {
			names = append(names, c.Name)
		}
	}
	target := p.state.target()
	return p.editNodes(ctx, names, func(node *corev1.Node, patch *nodePatch) error {
		if c, due := p.state.view.Candidate(node.Name); !due || !p.repeatCancelled(c) {
			return nil
		}
		before := fleet.Record(node, p.rollout.Name, target)
		return patch.setRecord(node, p.rollout.Name, before, nodestate.Record{Revision: target.Revision, Content: target.Content, Skipped: true, Checked: before.Checked})
	})
}

func isRecheck(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelStage] == v1alpha1.PodStageRecheck
}

func (p *pass) idle(name string) bool {
	n := p.index.Get(name)
	return !n.Held && n.OutOfService().Reason == ""
}

// recheckName is the same until the node's record or the spec changes, so that a crash makes no second pod.
func (p *pass) recheckName(r fleet.Repeat) string {
	return decision.PodName(p.rollout.Name, v1alpha1.PodStageRecheck, fmt.Sprint(p.index.Get(r.Name).Meta.UID, p.rollout.UID, p.rollout.Generation, r.UpToDate.Unix()))
}

func (p *pass) startRecheck(ctx context.Context, r fleet.Repeat) error {
	work := nodestate.Work{Rollout: p.rollout.Name, Revision: p.latest.Spec.Revision, Order: &nodestate.Order{Stage: v1alpha1.PodStageRecheck, Pod: p.recheckName(r)}}
	pod, err := p.Pods.Build(p.rollout, p.index.Get(r.Name).Meta, nodestate.Record{}, work)
	if err == nil {
		err = client.IgnoreAlreadyExists(p.Client.Create(ctx, pod))
	}
	p.wakeIn(requeue.ConfigRetry)
	switch {
	case refusesPod(err):
		// Making the node due lets its own start find the cause, and report it in status.
		return p.recordRecheck(ctx, r, true)
	case err != nil:
		return fmt.Errorf("creating the recheck pod for node %s: %w", r.Name, err)
	}
	return nil
}

func refusesPod(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// collectRechecks records the results of finished rechecks, and deletes the pods that are no longer needed. busy
// has the nodes that had a pod, and running counts the pods that have not finished.
func (p *pass) collectRechecks(ctx context.Context, wanted bool) (busy map[string]bool, running int, err error) {
	var reader client.Reader = p.Client
	if wanted {
		reader = p.Live
	}
	var list corev1.PodList
	if err := reader.List(ctx, &list, client.InNamespace(p.Namespace), client.MatchingLabels{v1alpha1.LabelRollout: p.rollout.Name, v1alpha1.LabelStage: v1alpha1.PodStageRecheck}); err != nil {
		return nil, 0, fmt.Errorf("listing the recheck pods of rollout %s: %w", p.rollout.Name, err)
	}
	busy = map[string]bool{}
	for _, pod := range kube.SortedPods(&list) {
		if !p.isOwn(pod) {
			continue
		}
		r, finished := p.state.view.Repeat(pod.Spec.NodeName)
		switch busy[r.Name] = true; {
		case pod.DeletionTimestamp != nil:
			continue
		case !wanted || !finished || !p.idle(r.Name) || pod.Name != p.recheckName(r):
		case kube.Finished(pod) || clock.Since(pod.CreationTimestamp.Time) >= decision.Timeout(&p.rollout.Spec, v1alpha1.PodStageRecheck):
			err = p.recordRecheck(ctx, r, pod.Status.Phase != corev1.PodSucceeded)
		default:
			running++
			p.wakeIn(requeue.ConfigRetry)
			continue
		}
		if err == nil {
			err = p.deleteExactly(ctx, pod)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("closing the recheck of node %s: %w", r.Name, err)
		}
	}
	return busy, running, nil
}

// recordRecheck records that a finished node is due again, or else that it needs nothing as of now.
func (p *pass) recordRecheck(ctx context.Context, r fleet.Repeat, due bool) error {
	target := p.state.target()
	return p.editNode(ctx, r.Name, func(node *corev1.Node, patch *nodePatch) error {
		if still, ok := p.state.view.Repeat(r.Name); !ok || !still.UpToDate.Equal(r.UpToDate) || !p.idle(r.Name) {
			return nil
		}
		before := fleet.Record(node, p.rollout.Name, target)
		after := nodestate.Record{Revision: target.Revision, Content: target.Content, Skipped: true, Checked: now().Truncate(time.Second)}
		if due {
			after = before.DueAgain()
		}
		return patch.setRecord(node, p.rollout.Name, before, after)
	})
}
