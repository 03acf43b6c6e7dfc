package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// rolloutState is what is kept in memory for one generation of a rollout: its compiled spec, and what its last pass found.
type rolloutState struct {
	uid            types.UID
	generation     int64
	spec           spec.Spec
	content        nodestate.Content
	view           *fleet.View
	published      revisionState
	configDeferred bool
	// refused holds the objections to starting nodes. They are all asked about again
	// at retry, so that many blocked nodes cost no more passes than one.
	refused map[string]nodestate.Cause
	retry   time.Time
	// refusedSince is when the present series of refusals began. Starting a node ends the series.
	refusedSince time.Time
}

// revisionState is what a pass finds out for the rollout's held nodes. They are queued when it changes.
type revisionState struct {
	// revision is zero until the spec has one.
	revision int64
	archived bool
	synced   bool
	// archivedCount changes when any revision is archived.
	archivedCount int
}

func (m *rolloutState) refuse(node string, objection nodestate.Cause) {
	now := clock.Now()
	if m.refusedSince.IsZero() || now.Sub(m.retry) > time.Minute {
		m.refusedSince = now
	}
	if !now.Before(m.retry) {
		m.retry = now.Add(requeue.AfterRefusals(now.Sub(m.refusedSince)))
	}
	m.refused[node] = objection
}

func (m *rolloutState) matches(r *v1alpha1.NodeRollout) bool {
	return m != nil && m.uid == r.UID && m.generation == r.Generation
}

func (m *rolloutState) target() decision.Target {
	return decision.Target{Revision: m.published.revision, Content: m.content}
}

// slowPass is the age at which a pass reads its rollout again before it starts a node.
const slowPass = 5 * time.Second

// pass is one reconcile of a rollout.
type pass struct {
	*Controller
	began   time.Time
	rollout *v1alpha1.NodeRollout
	state   *rolloutState
	// revisions are the rollout's own, oldest first. Latest is nil if the spec has none.
	revisions []*v1alpha1.NodeRolloutRevision
	latest    *v1alpha1.NodeRolloutRevision
	config    configState
	// blocked is why no node may start. waiting has the nodes that cannot start for reasons of their own.
	blocked nodestate.Cause
	waiting []v1alpha1.WaitingNode
	after   time.Duration
	errs    []error
}

// succeeded keeps an error for the pass's result, and reports whether there was none.
func (p *pass) succeeded(err error) bool {
	if err != nil {
		p.errs = append(p.errs, err)
	}
	return err == nil
}

// edited reports whether the rollout has changed under a pass that has been slow, and so may have been paused.
func (p *pass) edited(ctx context.Context) (bool, error) {
	if clock.Since(p.began) < slowPass {
		return false, nil
	}
	live := &v1alpha1.NodeRollout{}
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(p.rollout), live); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading rollout %s again: %w", p.rollout.Name, err)
	}
	edited := !p.state.matches(live) || live.DeletionTimestamp != nil
	if edited {
		p.wakeIn(time.Millisecond)
	}
	return edited, nil
}

func (p *pass) wakeIn(d time.Duration) { p.after = requeue.Sooner(p.after, d) }

func (c *Controller) reconcileRollout(ctx context.Context, name string) requeue.Outcome {
	out := requeue.Outcome{Rollout: name}
	p := &pass{Controller: c, began: clock.Now(), rollout: &v1alpha1.NodeRollout{}}
	// A deadline has to show even while nodes or slots cannot be read.
	informed := p.succeeded(c.catchUp(ctx))
	if err := c.Live.Get(ctx, client.ObjectKey{Name: name}, p.rollout); apierrors.IsNotFound(err) {
		c.forget(name)
		out.Gone = true
		return out
	} else if err != nil {
		c.deadlineFromCache(ctx, name)
		out.Err = fmt.Errorf("reading rollout %s: %w", name, err)
		return out
	}
	p.loadState()
	if p.rollout.DeletionTimestamp == nil {
		p.run(ctx)
	} else if informed {
		p.finalize(ctx)
	}
	out.After, out.ConfigDeferred, out.Err = p.after, p.state.configDeferred, errors.Join(p.errs...)
	out.DrainTimedOut = p.state.view != nil && len(p.timedOut()) > 0
	if invalid := p.state.spec.Invalid; invalid != nil && out.Err == nil && p.rollout.DeletionTimestamp == nil {
		out.Err = reconcile.TerminalError(fmt.Errorf("rollout %s is invalid: %w", name, invalid))
	}
	return out
}

// loadState compiles the spec, once for each generation.
func (p *pass) loadState() {
	r := p.rollout
	if p.state = p.rollouts[r.Name]; !p.state.matches(r) {
		p.state = &rolloutState{
			uid: r.UID, generation: r.Generation, spec: spec.Compile(r.Spec.DeepCopy()),
			content: nodestate.ContentOf(r.Spec.Installer.Program, r.Spec.Config), refused: map[string]nodestate.Cause{},
		}
		p.rollouts[r.Name] = p.state
	}
}

func (c *Controller) forget(name string) {
	if c.rollouts[name] != nil {
		delete(c.rollouts, name)
		c.index.Unwatch(name)
		c.Metrics.Forget(name)
		c.wakeOthers(name)
	}
	c.inbox.deadlines.set(name, time.Time{})
	c.wakeHeld(name)
}

func (c *Controller) wakeHeld(rollout string) {
	for _, n := range c.index.HeldBy(rollout) {
		c.inbox.wakeNode(n.Meta.Name, 0)
	}
}

// active reports whether the rollout wants nodes to get its latest revision.
func (p *pass) active() bool {
	return p.latest != nil && !archived(p.latest) && !p.rollout.Spec.Paused
}

// run goes on after an error wherever it can, so that status is written and says so.
func (p *pass) run(ctx context.Context) {
	valid := p.state.spec.Invalid == nil
	protected := p.succeeded(p.setFinalizer(ctx, true))
	revisions, highest, err := listRevisions(ctx, p.Live, p.rollout)
	if !p.succeeded(err) {
		p.deadlineFromCache(ctx, p.rollout.Name)
		return
	}
	if p.revisions = revisions; valid && protected {
		p.succeeded(p.ensureRevision(ctx, highest))
	}
	p.publish(p.state.published.synced)
	if p.latest != nil {
		p.succeeded(p.syncConfig(ctx))
		p.publish(p.config == configSynced)
	}
	if p.nodesListed {
		p.succeeded(p.repeat(ctx))
	}
	if p.latest != nil {
		p.succeeded(p.admit(ctx))
		p.succeeded(p.liftStartupTaints(ctx))
	}
	// A revision that could not be made says nothing of which nodes await a drain.
	if p.latest != nil || !valid {
		p.succeeded(p.syncPendingTaints(ctx))
	}
	// Until the nodes have been listed, only a missed deadline can be reported.
	if p.nodesListed || (p.latest != nil && p.late(p.latest)) {
		summary := p.summarize()
		p.succeeded(p.reportRevisions(ctx, summary))
		p.succeeded(p.reportRollout(ctx, summary))
	}
	if p.nodesListed {
		p.succeeded(p.prune(ctx))
	}

	due := nextDeadline(p.rollout, p.revisions)
	p.inbox.deadlines.set(p.rollout.Name, due)
	if !due.IsZero() && valid {
		p.wakeIn(max(clock.Until(due), time.Millisecond))
	}
}

// publish stores what this pass has found out about the revisions, and queues the held nodes if that has changed.
func (p *pass) publish(synced bool) {
	m, s := p.state, revisionState{synced: synced}
	if p.latest != nil {
		s.revision, s.archived = p.latest.Spec.Revision, archived(p.latest)
	}
	for _, r := range p.revisions {
		if archived(r) {
			s.archivedCount++
		}
	}
	stale := m.view == nil || m.view.Target.Revision != s.revision
	if stale || s.archived != m.published.archived {
		p.wakeOthers(p.rollout.Name)
	}
	if stale || s != m.published {
		m.published = s
		p.wakeHeld(p.rollout.Name)
	}
	if stale {
		m.view = p.index.Watch(fleet.Scope{Rollout: p.rollout.Name, Selector: m.spec.Nodes, Spec: m.spec.Source, Target: m.target()})
	}
}
