package plugin

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Rehearsal lets `plan` try an operator that works through nodes on a dump of a
// cluster. The order of the nodes is read from Operator.Stage.
type Rehearsal struct {
	// Kind is that of the objects which start the work: the rollouts.
	Kind schema.GroupKind
	// Programs, if set, replaces Operator.Programs. Assumes lists, in sentences, what those programs take for granted.
	Programs kube.Programs
	Assumes  []string
	// ReadOnlyCache promises that the operator's cache transforms, indexes and event handlers edit no object, which saves copying.
	ReadOnlyCache bool
	// Withhold, if set, replaces whatever in the operator's own kinds may hold a password. It is
	// given all objects of Kind's group, and the nodes. Built-in kinds are scrubbed without it.
	Withhold func(objects []*unstructured.Unstructured)
	// Installed, if set, reports whether a dump shows that the operator runs in the cluster. Such a dump counts as
	// incomplete if it has no object of Kind's group.
	Installed func(world kube.Reader) bool
	// Progress reads a rollout's status.
	Progress func(rollout client.Object) Progress
	// RolloutOn, if set, names the rollout that is working on a node.
	RolloutOn func(node *corev1.Node) string
	// Drains lists the nodes that a rollout will empty, and Removes says how
	// it will treat a pod on one of them.
	Drains  func(world kube.Reader, rollout client.Object) []*corev1.Node
	Removes func(rollout client.Object, pod *corev1.Pod) Removal
	// Protects, if set, reports whether one of the operator's objects keeps enough of a pod's peers up.
	Protects func(world kube.Reader, pod *corev1.Pod) bool
	// Protection, if set, returns an object that would protect a StatefulSet, or nil. A plan prints it for the user to apply.
	Protection func(set *appsv1.StatefulSet) client.Object
	// Review, if set, finds problems that are specific to the operator, before the work starts. Findings with the same Cause
	// are listed together.
	Review func(world kube.Reader, rollouts []client.Object) []Finding
	// Remedies says in a sentence, for each such Cause, what to do about it.
	Remedies map[string]string
}

// Progress is how far a rollout has got.
type Progress struct {
	Done            bool
	Finished, Nodes int
	// Waiting says, in sentences, what holds it up.
	Waiting []string
	// Pause is how long the rollout may now wait by design, for instance for a maintenance window.
	Pause time.Duration
	// Invalid says why the operator refuses the rollout's spec. Late says which deadline the rollout has missed.
	Invalid, Late string
}

// Removal is what a drain does about a pod.
type Removal int

// The removals. Blocks is for a pod that has to leave but that the drain may not remove. StaysWithinBudget is for a pod that
// goes down with its node, but only when its disruption budget allows that.
const (
	Stays Removal = iota
	Evicted
	Deleted
	Blocks
	StaysWithinBudget
)
