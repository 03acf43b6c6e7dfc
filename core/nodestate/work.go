package nodestate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// Stage is how far the work on a node has got.
type Stage string

// The stages, in the order that a node passes through those it needs.
const (
	StageProbing      Stage = "Probing"      // skipIf runs
	StageGating       Stage = "Gating"       // the gate runs
	StageHolding      Stage = "Holding"      // it has a slot, and waits to go on or to be given back
	StageDraining     Stage = "Draining"     // cordoned; its pods leave
	StageInstalling   Stage = "Installing"   // the installer runs, or is about to
	StageInterrupting Stage = "Interrupting" // the interrupt is ordered, or is about to be
	StageVerifying    Stage = "Verifying"    // verify runs
	StageSettling     Stage = "Settling"     // uncordoned; its members come back
	StageSoaking      Stage = "Soaking"      // it has to stay Ready for a while
)

// Work is the state of a node while a rollout holds it. Holding a node means having its slot, which counts against maxUnavailable.
type Work struct {
	Version  int    `json:"v"`
	Rollout  string `json:"rollout"`
	Revision int64  `json:"revision"`
	Stage    Stage  `json:"stage"`
	// Started is when the slot was claimed.
	Started time.Time `json:"started,omitzero"`
	// NewNode is true if the node had just joined and ran no workloads then. It needs no maintenance window while it stays empty.
	// Spare is true if a start-up taint also kept workloads off it. A spare does not count against maxUnavailable.
	NewNode bool `json:"new,omitempty"`
	Spare   bool `json:"spare,omitempty"`
	// GatePassed is true once the gate has let the node go on, until it is uncordoned.
	GatePassed bool `json:"gatePassed,omitempty"`
	// Cordoned is true while the operator keeps the node cordoned in order to disrupt it.
	Cordoned   bool      `json:"announced,omitempty"`
	DrainStart time.Time `json:"drainStart,omitzero"`
	// NewestPodCreated is the creation time of the newest pod that the drain has tried to evict. EvictionRounds counts how
	// often the drain found a still newer pod, which shows that evicted pods keep coming back.
	NewestPodCreated time.Time `json:"newest,omitzero"`
	EvictionRounds   int       `json:"waves,omitempty"`
	// UnscheduledSince is when the replacement of an evicted quorum member was first found without a node.
	UnscheduledSince time.Time `json:"homeless,omitzero"`
	// DaemonSetsBlocked is true while a taint keeps DaemonSets off the node.
	DaemonSetsBlocked bool `json:"barred,omitempty"`
	// LeftBalancers is when the node was excluded from load balancers, and is zero while it is in
	// them. RejoinedBalancers is when the exclusion was last removed.
	LeftBalancers     time.Time `json:"unbalanced,omitzero"`
	RejoinedBalancers time.Time `json:"rejoined,omitzero"`
	// Evicted are the workloads that lost a pod to the drain. The node keeps its slot until their
	// replacements are ready, or until drain.replacementTimeout after UncordonedAt.
	Evicted      []Workload `json:"evicted,omitempty"`
	UncordonedAt time.Time  `json:"uncordoned,omitzero"`
	// DetachStart is when the wait for volumes to detach began.
	DetachStart time.Time `json:"detachStart,omitzero"`
	// Order is stored before its pod is created, and cleared before that pod is removed.
	Order *Order `json:"order,omitempty"`
	// Members are the pods that the work has disturbed, or is about to. The slot is kept until they are back.
	Members []Member `json:"members,omitempty"`
	// Interrupted is when the operator confirmed that the interrupt had happened.
	Interrupted time.Time `json:"interrupted,omitzero"`
	// ReadinessStaleUntil is when the readiness of the node's pods can be trusted again. Before then it may not yet show the interrupt.
	ReadinessStaleUntil time.Time `json:"shakenUntil,omitzero"`
	SoakStart           time.Time `json:"soakStart,omitzero"`
	// SoakBoot is the boot in which the soak began.
	SoakBoot string `json:"soakBoot,omitempty"`
	// Retries counts the pods in a row that did not succeed. The next is not created before NotBefore.
	Retries   int       `json:"retries,omitempty"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Failure is set from a failure until the step that failed succeeds.
	Failure Cause `json:"failure,omitzero"`
	// Waiting is set while something outside the operator holds the work up.
	Waiting Cause `json:"waiting,omitzero"`
}

// Workload says where to find the replacement of an evicted pod: under its name, or else by a label selector.
type Workload struct {
	Namespace string    `json:"namespace"`
	Owner     types.UID `json:"owner"`
	Pod       string    `json:"pod,omitempty"`
	Selector  string    `json:"selector,omitempty"`
}

// Cause is one of the v1alpha1 reasons, and a sentence for people.
type Cause struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Order is the operator's stored decision to run one pod on the node.
type Order struct {
	// Stage is the pod's quorate.dev/stage label.
	Stage string    `json:"stage"`
	Pod   string    `json:"pod"`
	At    time.Time `json:"at"`
	// StartDeadline is the time by which the pod must be created. With the pod's first permit
	// it is set anew, to the time by which the pod must begin to act.
	StartDeadline time.Time `json:"expires"`
	// Content is what an installer installs.
	Content Content `json:"content,omitzero"`
	// Interrupt is what an interrupt does, or what an installer will need.
	Interrupt Interrupt `json:"interrupt,omitzero"`
	// BootID is the node's boot ID before a reboot. A different one confirms the reboot.
	BootID string `json:"bootID,omitempty"`
	// Members are the pods that this pod may restart, as they were before it ran.
	Members []Member `json:"members,omitempty"`
	// Guarded names the static pods that an installer may restart and that are members of a
	// quorum. Such an installer runs only while its permit is renewed.
	Guarded []string `json:"guarded,omitempty"`
	// AwaitingPermit is true until just before the pod gets its first permit. Until then the pod cannot change the node.
	AwaitingPermit bool `json:"unpermitted,omitempty"`
	// FirstAsked is when the operator first saw the pod waiting for a permit. The expiry of each permit counts from then.
	FirstAsked time.Time `json:"seen,omitzero"`
	// ContainerStarted is when an interrupt's container started, by the node's own clock.
	ContainerStarted time.Time `json:"began,omitzero"`
	// RefusedSince is when the operator began to withhold the pod's permit. It is zero once a permit is given.
	RefusedSince time.Time `json:"refused,omitzero"`
	// Cancelled is true once the operator has decided to delete the pod. The pod is then never created again.
	Cancelled bool `json:"recalled,omitempty"`
}

// Interrupt combines all the interrupts that a change needs.
type Interrupt struct {
	Reboot     bool     `json:"reboot,omitempty"`
	Services   []string `json:"services,omitempty"`
	StaticPods []string `json:"staticPods,omitempty"`
	// SkipDrain is true if the services can be restarted without draining the node.
	SkipDrain bool `json:"undrained,omitempty"`
}

// Needed reports whether there is anything to interrupt.
func (i Interrupt) Needed() bool { return i.Reboot || len(i.Services) > 0 || len(i.StaticPods) > 0 }

// Equal reports whether both do the same.
func (i Interrupt) Equal(other Interrupt) bool {
	return i.Reboot == other.Reboot && i.SkipDrain == other.SkipDrain && slices.Equal(i.Services, other.Services) && slices.Equal(i.StaticPods, other.StaticPods)
}

// Drains reports whether the node must be drained first.
func (i Interrupt) Drains() bool { return i.Reboot || (len(i.Services) > 0 && !i.SkipDrain) }

// Member is a pod as it was before the operator disturbed it. It belongs to
// a Quorum or to a DaemonSet, is a static pod, or else is under a disruption budget.
type Member struct {
	Namespace string    `json:"namespace"`
	Quorum    string    `json:"quorum"`
	Pod       string    `json:"pod"`
	UID       types.UID `json:"uid,omitempty"`
	DaemonSet string    `json:"daemonSet,omitempty"`
	// Static is true for a static pod outside any quorum. NamedByInterrupt is true if
	// the interrupt names it, so it has to exist afterwards.
	Static           bool `json:"static,omitempty"`
	NamedByInterrupt bool `json:"named,omitempty"`
	// DownSince is when the pod was found unready. It is set only if the pod was unready before the operator changed the node.
	DownSince time.Time `json:"down,omitzero"`
	// StaysOnNode is true for a ready pod that is not evicted. It has to be ready again afterwards.
	StaysOnNode bool `json:"resident,omitempty"`
	// Restarts is the sum of its containers' restart counts.
	Restarts *int32 `json:"restarts,omitempty"`
	// ReadinessChanged is when its readiness last changed, by its node's clock.
	ReadinessChanged time.Time `json:"changed,omitzero"`
	// ContainerStarted is when its newest container started, by its node's clock. It
	// identifies a container even if the mirror pod is replaced.
	ContainerStarted time.Time `json:"started,omitzero"`
	// Restarted is true if an interrupt restarted it. Readiness that is no newer than ReadinessChanged is then out of date.
	Restarted bool `json:"restarted,omitempty"`
	// UncertainUntil is set if it is not known whether the restart happened. If no restart shows by then, none is assumed.
	UncertainUntil time.Time `json:"until,omitzero"`
}

// BelongsToNode reports whether the pod is a DaemonSet's or a static pod outside any
// quorum. A node counts as broken while such a pod is unready.
func (m Member) BelongsToNode() bool { return m.DaemonSet != "" || m.Static }

// ReadWork returns the work on a node: nil if there is none, an error if the annotation is malformed.
func ReadWork(node *corev1.Node) (*Work, error) {
	text, ok := node.Annotations[AnnotationWork]
	if !ok {
		return nil, nil
	}
	w, err := ParseWork(text)
	if err != nil {
		return nil, fmt.Errorf("reading annotation %s of node %s: %w", AnnotationWork, node.Name, err)
	}
	return w, nil
}

// ParseWork reads the value of AnnotationWork.
func ParseWork(text string) (*Work, error) {
	var w Work
	if err := decode(text, &w); err != nil {
		return nil, err
	}
	if len(w.Rollout) > validation.LabelValueMaxLength || len(validation.IsDNS1123Subdomain(w.Rollout)) > 0 {
		return nil, fmt.Errorf("%q is not a valid rollout name", w.Rollout)
	}
	if w.Order == nil {
		return &w, nil
	}
	if w.Order.StartDeadline.IsZero() || len(validation.IsDNS1123Subdomain(w.Order.Pod)) > 0 {
		return nil, errors.New("the order has no pod name or no start deadline")
	}
	switch w.Order.Stage {
	case v1alpha1.PodStageSkipIf, v1alpha1.PodStageGate, v1alpha1.PodStageInstall, v1alpha1.PodStageInterrupt, v1alpha1.PodStageVerify:
		return &w, nil
	default:
		return nil, fmt.Errorf("the order has the unknown stage %q", w.Order.Stage)
	}
}

// Encode returns the value of AnnotationWork.
func (w Work) Encode() (string, error) {
	w.Version = version
	data, err := json.Marshal(w)
	if err != nil {
		return "", fmt.Errorf("encoding a node's work: %w", err)
	}
	return string(data), nil
}
