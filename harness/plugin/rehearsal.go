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
	// Programs, if set, replaces the operator's own, and Assumes says in sentences what it takes for granted.
	Programs kube.Programs
	Assumes  []string
	// Withhold, if set, replaces whatever in the operator's own kinds may hold a password. It is
	// given all objects of Kind's group, and the nodes. Built-in kinds are scrubbed without it.
	Withhold func(objects []*unstructured.Unstructured)
	// Installed, if set, reports whether a dump shows that the operator runs in its cluster.
	// Such a dump is not taken to be whole if it has no object of Kind's group.
	Installed func(world kube.Reader) bool
	// Progress reads a rollout's status.
	Progress func(rollout client.Object) Progress
	// RolloutOn, if set, names the rollout that is working on a node.
	RolloutOn func(node *corev1.Node) string
	// Drains lists the nodes that a rollout will empty, and Removes says how
	// it will treat a pod on one of them.
	Drains  func(world kube.Reader, rollout client.Object) []*corev1.Node
	Removes func(rollout client.Object, pod *corev1.Pod) Removal
	// Protects, if set, reports whether something of the operator's keeps enough of a pod's peers up.
	Protects func(world kube.Reader, pod *corev1.Pod) bool
	// Protection, if set, returns an object that would protect a StatefulSet, or nil. A plan prints it for the user to apply.
	Protection func(set *appsv1.StatefulSet) client.Object
	// Review, if set, finds hazards of the operator's own before the work starts.
	// Findings with the same Cause are listed together under it.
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
	// Pause is how long it may now stand still by design, as for a maintenance window.
	Pause time.Duration
	// Invalid says why the operator refuses its spec, and Late that it has missed a deadline.
	Invalid, Late string
}

// Removal is what a drain does about a pod.
type Removal int

// The removals. A pod that Blocks has to leave, and may not be made to. One that
// StaysWithinBudget goes down with its node, but only when its disruption budget can spare it.
const (
	Stays Removal = iota
	Evicted
	Deleted
	Blocks
	StaysWithinBudget
)
