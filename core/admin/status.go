package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const itsTurn = "its turn"

// Status is the report on some rollouts. Its JSON is what "status -o json" prints.
type Status struct {
	Version  int             `json:"version"`
	Rollouts []RolloutStatus `json:"rollouts"`
}

// RolloutStatus is one rollout and its nodes.
type RolloutStatus struct {
	Name  string         `json:"name"`
	Phase v1alpha1.Phase `json:"phase"`
	// Observed is false until the operator has seen the latest spec.
	Observed      bool               `json:"observed"`
	Revision      int64              `json:"revision"`
	SelectedNodes int32              `json:"selectedNodes"`
	UpdatedNodes  int32              `json:"updatedNodes"`
	FailedNodes   int32              `json:"failedNodes"`
	Conditions    []metav1.Condition `json:"conditions"`
	// Pace says in words how the rollout is held back: canaries, windows and the like.
	Pace  []string     `json:"pace"`
	Nodes []NodeStatus `json:"nodes"`
}

// NodeStatus is where one node stands in a rollout.
type NodeStatus struct {
	Name string `json:"name"`
	// Stage is a nodestate.Stage while the rollout holds the node, and otherwise
	// Pending, Updated, Skipped, Excluded or Unreadable.
	Stage string `json:"stage"`
	// Revision is the last one that took effect there; 0 is none.
	Revision int64     `json:"revision"`
	Cordoned bool      `json:"cordoned"`
	Failed   bool      `json:"failed"`
	Since    time.Time `json:"since,omitzero"`
	Reason   string    `json:"reason,omitempty"`
	// Message says what the node waits for.
	Message string `json:"message,omitempty"`
}

// ReadStatus reports on the named rollouts, or on all if none is named.
func ReadStatus(ctx context.Context, r client.Reader, names ...string) (Status, error) {
	var rollouts v1alpha1.NodeRolloutList
	if len(names) == 0 {
		if err := r.List(ctx, &rollouts); err != nil {
			return Status{}, fmt.Errorf("listing rollouts: %w", err)
		}
		slices.SortFunc(rollouts.Items, func(a, b v1alpha1.NodeRollout) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, name := range names {
		var rollout v1alpha1.NodeRollout
		if err := r.Get(ctx, client.ObjectKey{Name: name}, &rollout); err != nil {
			return Status{}, fmt.Errorf("reading rollout %s: %w", name, err)
		}
		rollouts.Items = append(rollouts.Items, rollout)
	}
	nodes, err := listNodes(ctx, r)
	if err != nil {
		return Status{}, err
	}
	index := fleet.NewIndex()
	for i := range nodes {
		index.Observe(&nodes[i])
	}
	status := Status{Version: 1, Rollouts: []RolloutStatus{}}
	for i := range rollouts.Items {
		status.Rollouts = append(status.Rollouts, rolloutStatus(&rollouts.Items[i], index, nodes))
	}
	return status, nil
}

func listNodes(ctx context.Context, r client.Reader) ([]corev1.Node, error) {
	var nodes corev1.NodeList
	if err := r.List(ctx, &nodes); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	slices.SortFunc(nodes.Items, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes.Items, nil
}

func rolloutStatus(rollout *v1alpha1.NodeRollout, index *fleet.Index, nodes []corev1.Node) RolloutStatus {
	s := RolloutStatus{
		Name: rollout.Name, Phase: rollout.Status.Phase, Revision: rollout.Status.Revision,
		Observed:      rollout.Status.ObservedGeneration >= rollout.Generation,
		SelectedNodes: rollout.Status.Nodes, UpdatedNodes: rollout.Status.UpdatedNodes, FailedNodes: rollout.Status.FailedNodes,
		Conditions: append([]metav1.Condition{}, rollout.Status.Conditions...),
		Pace:       pace(&rollout.Spec), Nodes: []NodeStatus{},
	}
	// The rollout's conditions name an invalid selector, and its held nodes are still of interest.
	selector, _ := spec.Selector(&rollout.Spec.NodeSelector)
	view := index.Watch(fleet.Scope{Rollout: rollout.Name, Selector: selector, Spec: &rollout.Spec, Target: decision.Target{
		Revision: rollout.Status.Revision, Content: nodestate.ContentOf(rollout.Spec.Installer.Program, rollout.Spec.Config),
	}})
	wanted := int(rollout.Spec.Canary)
	canaries := view.Canaries(time.Now(), wanted)
	for i := range nodes {
		if node := &nodes[i]; selector.Matches(labels.Set(node.Labels)) || nodestate.Holder(node) == rollout.Name {
			n := nodeStatus(rollout, view, node)
			// A node with a start-up taint may be a spare, which does not wait for canaries.
			if n.Message == itsTurn && canaries < wanted && !nodestate.Tainted(node, rollout.Spec.StartupTaints...) {
				n.Message += fmt.Sprintf(", after the canaries (%d of %d updated)", canaries, wanted)
			}
			s.Nodes = append(s.Nodes, n)
		}
	}
	return s
}

func nodeStatus(rollout *v1alpha1.NodeRollout, view *fleet.View, node *corev1.Node) NodeStatus {
	record, recordErr := nodestate.ReadRecord(node, rollout.Name)
	work, workErr := nodestate.ReadWork(node)
	s := NodeStatus{Name: node.Name, Revision: record.Revision, Cordoned: node.Spec.Unschedulable}
	switch err := cmp.Or(workErr, recordErr); {
	case work != nil && work.Rollout == rollout.Name:
		cause := cmp.Or(work.Failure, work.Waiting)
		s.Stage, s.Since, s.Failed, s.Reason = string(work.Stage), work.Started, work.Failure != nodestate.Cause{}, cause.Reason
		s.Message = workMessage(&rollout.Spec, work, node)
	case errors.Is(err, nodestate.ErrNewer):
		cause := decision.NewerState(node.Name)
		s.Stage, s.Reason, s.Message = "Unreadable", cause.Reason, cause.Message
	case err != nil:
		s.Stage, s.Message = "Unreadable", fmt.Sprintf("%v (kubectl quorate reset --node %s repairs it)", err, node.Name)
	case v1alpha1.Excluded(node.Labels):
		s.Stage, s.Message = "Excluded", "left out by its label "+v1alpha1.LabelExclude
	case record.Has(view.Target.Revision, view.Target.Content) && record.Skipped:
		s.Stage, s.Message = "Skipped", "skipIf found nothing to do"
	case record.Has(view.Target.Revision, view.Target.Content):
		s.Stage = "Updated"
	default:
		s.Stage = "Pending"
		s.Reason, s.Message = pendingCause(rollout, node)
		// Status lists ten nodes at most.
		if b := view.DrainTimeout(node.Name, rollout.Generation); b != nil {
			s.Failed, s.Reason, s.Message = true, b.Reason, b.Message
		}
	}
	return s
}

func pendingCause(rollout *v1alpha1.NodeRollout, node *corev1.Node) (reason, message string) {
	for _, w := range rollout.Status.Waiting {
		if w.Node == node.Name {
			return w.Reason, w.Message
		}
	}
	if holder := nodestate.Holder(node); holder != "" && holder != rollout.Name {
		return v1alpha1.ReasonNoSlot, "held by rollout " + holder
	}
	if rollout.Spec.Paused {
		return v1alpha1.ReasonPaused, "the rollout is paused"
	}
	// Status lists ten nodes at most, and these reasons hold for every node that has not started.
	if c := meta.FindStatusCondition(rollout.Status.Conditions, v1alpha1.ConditionProgressing); c != nil {
		switch c.Reason {
		case v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonTooManyFailures, v1alpha1.ReasonArchived,
			v1alpha1.ReasonNodesUnavailable, v1alpha1.ReasonDeleting, v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonGateClosed,
			v1alpha1.ReasonDependencyNotReady, v1alpha1.ReasonDependencyNotFound, v1alpha1.ReasonDependencyCycle:
			return c.Reason, c.Message
		}
	}
	return "", itsTurn
}
