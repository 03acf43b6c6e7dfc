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
	// Namespace is the object's namespace, if it has one.
	Namespace string `yaml:"namespace"`
	// Name is the object's name.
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
	// Namespace is the namespace of the objects, if they have one.
	Namespace string `yaml:"namespace"`
	// Name picks one object.
	Name string `yaml:"name"`
	// Selector picks objects by label.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// PropagationPolicy says what happens to the objects' dependents; Background if left out.
	PropagationPolicy metav1.DeletionPropagation `yaml:"propagationPolicy"`
}

// Outline implements Action.
func (d *Delete) Outline() Outline {
	return Outline{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, Mode: d.Kind, Simpler: []func(){without(&d.PropagationPolicy)}}
}

func (d *Delete) validate(v *validator, at string) {
	v.exactlyOne(at, "target", choice{"name", d.Name != ""}, choice{"selector", d.Selector != nil})
}

// PDBStall makes a PodDisruptionBudget allow no disruption.
type PDBStall struct {
	// Namespace is the namespace of the PodDisruptionBudget.
	Namespace string `yaml:"namespace"`
	// Name is the name of the PodDisruptionBudget.
	Name string `yaml:"name" scenario:"required"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (p *PDBStall) Outline() Outline {
	return Outline{Kind: kube.BudgetKind.String(), Namespace: p.Namespace, Name: p.Name, Permanent: p.For == 0}
}

// FailPods makes pods fail. A pod must match all the fields given.
type FailPods struct {
	// Namespace limits the fault to one namespace.
	Namespace string `yaml:"namespace"`
	// Selector limits the fault to pods with these labels.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// Image limits the fault to pods with a container of this image.
	Image string `yaml:"image"`
	// Node limits the fault to pods on this node.
	Node string `yaml:"node"`
	// Mode is the way in which the pods fail.
	Mode kube.PodFailure `yaml:"mode" scenario:"required"`
	// ExitCode is what containers exit with in the mode Exit; 1 if left out.
	ExitCode int `yaml:"exitCode" scenario:"positive"`
	// Delay is how late the kubelet reports the pods' status in the mode LateStatus.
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
		v.problem(at+".exitCode", "is not used in the mode %s", p.Mode)
	}
	v.delay(at, string(p.Mode), p.Delay, p.Mode == kube.FailLateStatus)
}

// InformerLag makes the controller see changes late, in order.
type InformerLag struct {
	// Kind is the kind whose changes the controller sees late; every kind if left out.
	Kind string `yaml:"kind"`
	// Delay is how late the controller sees each change.
	Delay time.Duration `yaml:"delay" scenario:"required,positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (l *InformerLag) Outline() Outline {
	return Outline{Kind: l.Kind, Permanent: l.For == 0, OnController: true}
}

// WatchBreak withholds watch events from the controller. When the fault heals, the controller lists again.
type WatchBreak struct {
	// Kind is the kind whose events are withheld; every kind if left out.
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
	// AfterWrites delays the crash until the controller has made this many more writes.
	AfterWrites int `yaml:"afterWrites"`
	// Down is how long the controller stays down; 5s if left out.
	Down time.Duration `yaml:"down" scenario:"instant"`
	// StaleBy makes the restarted controller's cache show the cluster as it was this long before the restart.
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

// APIError is the error that an apiFault returns to the controller.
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
	// Verb limits the fault to one verb. If left out, every call that reaches the server matches.
	Verb kube.Verb `yaml:"verb"`
	// Kind limits the fault to one kind.
	Kind string `yaml:"kind"`
	// Subresource limits the fault to one subresource, such as status or eviction.
	Subresource string `yaml:"subresource"`
	// Error is the error that the calls return. LostReply commits the call, but reports a timeout.
	Error APIError `yaml:"error"`
	// Delay is added to each call.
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
	// Name is the name under which the plug-in defines the fault.
	Name string `yaml:"name" scenario:"required"`
	// Args are passed to the plug-in's fault.
	Args map[string]string `yaml:"args"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (c *Custom) Outline() Outline { return Outline{Permanent: c.For == 0} }
