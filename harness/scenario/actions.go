package scenario

import (
	"cmp"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Outline implements Action, for apply.
func (m *Manifest) Outline() Outline { return Outline{Mode: m.GetKind()} }

// Patch is a JSON merge patch of one object.
type Patch struct {
	// Kind may be qualified, as in Deployment.apps.
	Kind string `yaml:"kind" scenario:"required"`
	// Namespace is the object's, if it has one.
	Namespace string `yaml:"namespace"`
	// Name is the object's.
	Name string `yaml:"name" scenario:"required"`
	// Merge is the patch. A null removes a field.
	Merge map[string]any `yaml:"merge" scenario:"required"`
}

// Outline implements Action.
func (p *Patch) Outline() Outline { return Outline{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name} }

// Delete deletes the object with a name, or those that match a selector.
type Delete struct {
	// Kind may be qualified, as in Deployment.apps.
	Kind string `yaml:"kind" scenario:"required"`
	// Namespace is the objects', if they have one.
	Namespace string `yaml:"namespace"`
	// Name picks one object.
	Name string `yaml:"name"`
	// Selector picks objects by label.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// PropagationPolicy says what becomes of their dependents; Background if left out.
	PropagationPolicy metav1.DeletionPropagation `yaml:"propagationPolicy"`
}

// Outline implements Action.
func (d *Delete) Outline() Outline {
	return Outline{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, Mode: d.Kind, Simpler: []func(){without(&d.PropagationPolicy)}}
}

func (d *Delete) validate(v *validator, at string) {
	v.one(at, "target", choice{"name", d.Name != ""}, choice{"selector", d.Selector != nil})
}

// PDBStall makes a PodDisruptionBudget allow no disruption.
type PDBStall struct {
	// Namespace is the budget's.
	Namespace string `yaml:"namespace"`
	// Name is the budget's.
	Name string `yaml:"name" scenario:"required"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (p *PDBStall) Outline() Outline {
	return Outline{Kind: kube.BudgetKind.String(), Namespace: p.Namespace, Name: p.Name, Permanent: p.For == 0}
}

// FailPods makes pods fail that match all the fields given.
type FailPods struct {
	// Namespace limits it to one namespace.
	Namespace string `yaml:"namespace"`
	// Selector limits it to pods with these labels.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// Image limits it to pods with a container of this image.
	Image string `yaml:"image"`
	// Node limits it to pods on this node.
	Node string `yaml:"node"`
	// Mode is the way in which they fail.
	Mode kube.PodFailure `yaml:"mode" scenario:"required"`
	// ExitCode is what containers exit with in the mode Exit; 1 if left out.
	ExitCode int `yaml:"exitCode" scenario:"positive"`
	// Delay is how late their status is in the mode LateStatus.
	Delay time.Duration `yaml:"delay" scenario:"positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (p *FailPods) Outline() Outline {
	return Outline{Node: &p.Node, Mode: string(p.Mode), Permanent: p.For == 0, Simpler: []func(){without(&p.ExitCode)}}
}

func (p *FailPods) validate(v *validator, at string) {
	switch {
	case p.ExitCode > math.MaxUint8:
		v.problem(at+".exitCode", "must be between 1 and %d", math.MaxUint8)
	case p.ExitCode != 0 && p.Mode != kube.FailExit && p.Mode != "" && !v.failed[at+".mode"]:
		v.problem(at+".exitCode", "means nothing in the mode %s", p.Mode)
	}
	switch late := p.Mode == kube.FailLateStatus; {
	case p.Mode == "" || v.failed[at+".mode"] || v.failed[at+".delay"]:
	case late && p.Delay == 0:
		v.problem(at+".delay", "is required for the mode %s", p.Mode)
	case !late && p.Delay != 0:
		v.problem(at+".delay", "means nothing in the mode %s", p.Mode)
	}
}

// InformerLag makes the controller see changes late, in order.
type InformerLag struct {
	// Kind is what it sees late; every kind if left out.
	Kind string `yaml:"kind"`
	// Delay is how late.
	Delay time.Duration `yaml:"delay" scenario:"required,positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (l *InformerLag) Outline() Outline {
	return Outline{Kind: l.Kind, Permanent: l.For == 0, OnController: true}
}

// WatchBreak withholds events from the controller, and then has it relist.
type WatchBreak struct {
	// Kind is what it does not see; every kind if left out.
	Kind string `yaml:"kind"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (b *WatchBreak) Outline() Outline {
	return Outline{Kind: b.Kind, Permanent: b.For == 0, OnController: true}
}

// CrashController kills the controller and starts it again.
type CrashController struct {
	// AfterWrites puts the crash off until it has made this many more writes.
	AfterWrites int `yaml:"afterWrites"`
	// Down is how long it stays down; 5s if left out.
	Down time.Duration `yaml:"down" scenario:"instant"`
	// StaleBy restarts it on a view of the cluster from this long before the restart.
	StaleBy time.Duration `yaml:"staleBy"`
}

// Outline implements Action.
func (c *CrashController) Outline() Outline {
	o := Outline{OnController: true, Simpler: []func(){without(&c.StaleBy)}}
	if c.StaleBy > 0 {
		o.Mode = ModeStaleBy
	}
	return o
}

// DownFor returns Down, or its default.
func (c *CrashController) DownFor() time.Duration { return cmp.Or(c.Down, 5*time.Second) }

// APIError is what a faulty call is answered with.
type APIError string

// The errors that a call can be given.
const (
	ServerError     APIError = "ServerError"
	TooManyRequests APIError = "TooManyRequests"
	Conflict        APIError = "Conflict"
	Forbidden       APIError = "Forbidden"
	// LostReply commits the call, and reports a timeout.
	LostReply APIError = "LostReply"
)

// APIFault fails or delays the controller's calls that match all the fields given.
type APIFault struct {
	// Verb limits it to one verb. If left out, it is every call that reaches the server.
	Verb kube.Verb `yaml:"verb"`
	// Kind limits it to one kind.
	Kind string `yaml:"kind"`
	// Subresource limits it to one subresource, such as status or eviction.
	Subresource string `yaml:"subresource"`
	// Error is the answer. LostReply commits the call, yet reports a timeout.
	Error APIError `yaml:"error"`
	// Delay holds each call back.
	Delay time.Duration `yaml:"delay"`
	// Skip lets this many matching calls pass first.
	Skip int `yaml:"skip"`
	// Count ends the fault after this many calls.
	Count int `yaml:"count" scenario:"positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (f *APIFault) Outline() Outline {
	return Outline{Kind: f.Kind, Permanent: f.For == 0 && f.Count == 0, OnController: true, Simpler: []func(){without(&f.Delay)}}
}

func (f *APIFault) validate(v *validator, at string) {
	if f.Error == "" && f.Delay == 0 && !v.failed[at+"?"] && !v.failed[at+".delay"] {
		v.problem(at, "give an error, a delay or both")
	}
}

// Custom is a fault that the operator's plug-in defines.
type Custom struct {
	// Name is what the plug-in calls it.
	Name string `yaml:"name" scenario:"required"`
	// Args are passed to it.
	Args map[string]string `yaml:"args"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (c *Custom) Outline() Outline { return Outline{Permanent: c.For == 0} }
