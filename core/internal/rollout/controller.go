// Package rollout is the controller of NodeRollouts: it observes, asks package
// decision, and acts.
//
// One queue carries two kinds of request. A rollout's reconcile, called a pass, maintains its revisions, ConfigMap and
// status, and starts nodes. A node's reconcile, called a visit, takes that node through its stages, so the cost of a step
// does not depend on the size of the fleet. There is one worker. Within the process, nothing can therefore come between
// "check, cordon, check", or between finding no installer and writing the ConfigMap.
//
// Caches only say when to look. Whatever permits a write is read live.
package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/metrics"
	"github.com/quorate-dev/quorate/core/internal/pods"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/internal/slots"
	"github.com/quorate-dev/quorate/core/precondition"
	"github.com/quorate-dev/quorate/core/requeue"
	"github.com/quorate-dev/quorate/core/status"
)

// Config is what the controller is made of.
type Config struct {
	Namespace    string
	Client       client.Client
	Live         client.Reader
	Events       events.EventRecorder
	Metrics      *metrics.Metrics
	Pods         pods.Builder
	Precondition precondition.Func
	Drain        drain.Func
	Decide       decision.Func
	Claim        decision.ClaimFunc
	Requeue      requeue.Policy
	WriteStatus  status.Writer
}

// Controller reconciles rollouts and the nodes that they hold. What it keeps in
// memory saves reads; none of it is needed to carry on after a crash.
type Controller struct {
	Config
	inbox   *inbox
	quorums *quorum.Source

	// The rest belongs to the worker.
	index       *fleet.Index
	nodesListed bool
	ledger      *slots.Ledger
	rollouts    map[string]*rolloutState
	// lastErrors is the last error on each held node, for status.
	lastErrors map[string]string
	// deletedNodes has each deleted node whose slot may have yet to be freed, as it was last seen.
	deletedNodes map[types.UID]*fleet.Node
	// slotFreedAt is when a slot was last freed.
	slotFreedAt time.Time
}

// New returns a controller that has yet to be set up.
func New(cfg Config, deadlines *Deadlines) *Controller {
	c := &Controller{
		Config:       cfg,
		inbox:        newInbox(deadlines),
		quorums:      quorum.NewSource(cfg.Live),
		index:        fleet.NewIndex(),
		ledger:       &slots.Ledger{Client: cfg.Client, Live: cfg.Live, Namespace: cfg.Namespace},
		rollouts:     map[string]*rolloutState{},
		lastErrors:   map[string]string{},
		deletedNodes: map[types.UID]*fleet.Node{},
	}
	c.index.OnUpdate = c.inbox.setIndexed
	c.index.OnDelete = func(n *fleet.Node) {
		if _, slotted := c.ledger.Get(n.Meta.UID); slotted || !c.ledger.Loaded() {
			c.deletedNodes[n.Meta.UID] = n
		}
	}
	return c
}

// nodeRequests is the namespace that tells a node's request from a rollout's. Both kinds are cluster-scoped.
const nodeRequests = "node"

func nodeRequest(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: nodeRequests, Name: name}}
}

func rolloutRequest(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}

// Reconcile serves either kind of request.
func (c *Controller) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ctx = quorum.WithTransitions(ctx, &c.inbox.transitions)
	if req.Namespace == nodeRequests {
		return c.Requeue(c.reconcileNode(ctx, req.Name))
	}
	return c.Requeue(c.reconcileRollout(ctx, req.Name))
}

// catchUp applies what the watches have reported since the last reconcile.
func (c *Controller) catchUp(ctx context.Context) error {
	if !c.nodesListed {
		// A cache that starts out stale could hide what this operator did before it restarted.
		if err := c.listAllNodes(ctx); err != nil {
			return err
		}
		c.nodesListed = true
	}
	news := c.inbox.take()
	c.ledger.Watched(news.slotsVersion, news.slotsDeleted, now())
	for i, name := range news.nodes {
		node := &corev1.Node{}
		err := c.Client.Get(ctx, client.ObjectKey{Name: name}, node)
		if known := c.index.Get(name); err == nil && (known == nil || known.Meta.UID != node.UID) {
			// A cache that is behind would bring a deleted node back, and so erase its failure.
			node = &corev1.Node{}
			err = c.Live.Get(ctx, client.ObjectKey{Name: name}, node)
		}
		switch {
		case apierrors.IsNotFound(err):
			c.index.Remove(name)
		case err != nil:
			c.inbox.changed(news.nodes[i:]...)
			return fmt.Errorf("reading node %s: %w", name, err)
		default:
			c.index.Observe(node)
		}
	}
	return c.loadSlots(ctx)
}

// loadSlots loads the record of slots. After a fresh read it queues every node that has a slot and no work, or work and no slot.
func (c *Controller) loadSlots(ctx context.Context) error {
	fresh, err := c.ledger.Load(ctx)
	if !fresh {
		return err
	}
	maps.DeleteFunc(c.deletedNodes, func(uid types.UID, _ *fleet.Node) bool {
		_, slotted := c.ledger.Get(uid)
		return !slotted
	})
	var names []string
	for uid, slot := range c.ledger.All() {
		if n := c.index.Get(slot.Node); n == nil || n.Meta.UID != uid || n.Work == nil || n.Work.Rollout != slot.Rollout {
			names = append(names, slot.Node)
		}
	}
	for name, n := range c.index.Held() {
		if _, ok := c.ledger.Get(n.Meta.UID); !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		c.inbox.wakeNode(name, 0)
	}
	c.Metrics.Slots.Set(float64(c.ledger.Len()))
	return nil
}

// listAllNodes reads every node live.
func (c *Controller) listAllNodes(ctx context.Context) error {
	present := make(map[string]bool, c.index.Len())
	for token := ""; ; {
		var list corev1.NodeList
		if err := c.Live.List(ctx, &list, client.Limit(500), client.Continue(token)); err != nil {
			return fmt.Errorf("listing nodes: %w", err)
		}
		for i := range list.Items {
			present[list.Items[i].Name] = true
			c.index.Observe(&list.Items[i])
		}
		if token = list.Continue; token == "" {
			break
		}
	}
	for name := range c.index.All() {
		if !present[name] {
			c.index.Remove(name)
		}
	}
	return nil
}

// now is the time as it is stored: the same after a round trip through JSON.
func now() time.Time { return clock.Now().UTC() }
