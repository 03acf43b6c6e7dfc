// Package decision holds the operator's choices, as pure functions: Admit says whether a node may be
// started, and Decide chooses the next step on a node that has been started.
//
// The operator calls a Func with what it has observed, stores the state in the
// Step, and only then acts on it. So whatever it has done can be told from
// stored state, wherever it dies.
package decision

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Func chooses the next step on a node that a rollout holds. It must not change what it is given.
type Func func(Observation) Step

// Intent is what a rollout wants for a node.
type Intent int

const (
	// Undecided means that the spec has changed, and its revision is not known yet.
	Undecided Intent = iota
	// Active means that the node should get the target.
	Active
	// Paused means that the rollout is paused, or its spec is invalid.
	Paused
	// Withdrawn means that the rollout is deleted or archived, or the node deselected or reset.
	Withdrawn
)

// Target is the revision that nodes should have.
type Target struct {
	Revision int64
	Content  nodestate.Content
}

// Quorum is a Quorum and its unfinished pods, by name.
type Quorum = quorum.Group

// Observation is what is known about one node.
type Observation struct {
	Now    time.Time
	Node   *corev1.Node
	Record nodestate.Record
	Work   nodestate.Work
	// OwnPods are the operator's pods on the node.
	OwnPods []*corev1.Pod
	// FirstAsked has, for each of those pods that waits for a permit, when the operator first saw it waiting.
	FirstAsked map[types.UID]time.Time

	Intent Intent
	// Spec is empty if the rollout is gone.
	Spec       *v1alpha1.NodeRolloutSpec
	Generation int64
	// Target is always set while the intent is Active.
	Target Target
	// Archived is true if the revision that the node is working on has been archived.
	Archived bool
	// NoCanaryYet is true until a node that counts as a canary has finished the target.
	NoCanaryYet bool
	// WindowOpen is true if a maintenance window is open, and stays open for as long as a permit lasts.
	WindowOpen bool
	// Dependency says which rollout has to go before this one on the node, if any.
	Dependency nodestate.Cause
	// Drain is the drain decision, under the rollout's options.
	Drain func(*corev1.Pod) drain.Decision
	// JustChecked is true if a check passed just before the slot was claimed. It allows a cordon, and nothing more.
	JustChecked bool
	// Evictions has the pods that this reconcile has asked to leave, each with the refusal if there was one.
	Evictions map[types.UID]string

	Facts
}

// Cordon is a change to a node's cordon.
type Cordon int

const (
	// KeepCordon leaves it as it is.
	KeepCordon Cordon = iota
	// SetCordon cordons the node, and marks the cordon as the operator's, unless it has one.
	SetCordon
	// LiftCordon uncordons the node if the cordon is the operator's.
	LiftCordon
)

// Step is what to do next, in the order of its fields.
type Step struct {
	// Need asks the caller to read a fact and call again. For NeedCheck, Disruption says what to check. The other fields are then ignored.
	Need       Need
	Disruption Disruption

	// Record, Work and Cordon are stored in one patch. A nil Work releases the node and frees its slot.
	Record nodestate.Record
	Work   *nodestate.Work
	Cordon Cordon

	// Create asks for the pod of Work.Order, and Permit lets that pod act.
	Create bool
	Permit *agent.Permit
	// Remove holds pods of the operator's own to delete.
	Remove []*corev1.Pod
	// Evict holds pods that must leave the node.
	Evict []Eviction

	// Again asks for the next step at once. Otherwise it is due After this long, or when something changes.
	Again bool
	After time.Duration
}

// Eviction is a pod that must leave.
type Eviction struct {
	Pod *corev1.Pod
	// Delete bypasses disruption budgets.
	Delete bool
}
