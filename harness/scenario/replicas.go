package scenario

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/sim/kube"
)

// KillLeader sends SIGKILL to the replica that is the leader. The kubelet then restarts the container.
type KillLeader struct{}

// Outline implements Action.
func (*KillLeader) Outline() Outline { return Outline{OnController: true, NeedsReplicas: true} }

// Outage takes one replica out for a while: it is frozen, or cut off from the API server.
type Outage struct {
	// For is how long the outage lasts.
	For time.Duration `yaml:"for" scenario:"required,positive"`
	// Standby picks a replica that waits for the Lease, in place of the leader.
	Standby bool `yaml:"standby"`
	// Before delays the outage until the replica makes a matching call. The server gets that call only after the outage.
	Before *Call `yaml:"before"`
	// AfterCall delays the outage until the server has carried out a matching call. The replica gets the answer only after the outage.
	AfterCall *Call `yaml:"afterCall"`
}

// Outline implements Action.
func (o *Outage) Outline() Outline {
	outline := Outline{OnController: true, NeedsReplicas: true, Simpler: []func(){nil, without(&o.Before), without(&o.AfterCall)}}
	if call := o.Trigger(); call != nil {
		outline.Kind, outline.Simpler[0] = call.Kind, without(&call.Skip)
	}
	return outline
}

// Trigger returns Before or AfterCall, or nil if it has neither.
func (o *Outage) Trigger() *Call { return cmp.Or(o.Before, o.AfterCall) }

func (o *Outage) validate(v *validator, at string) {
	if o.Trigger() != nil {
		v.exactlyOne(at, "call", choice{"before", o.Before != nil}, choice{"afterCall", o.AfterCall != nil})
	}
}

// Call picks one of the controller's calls: the first after Skip that matches all the fields given.
type Call struct {
	// Verb limits the match to one verb. If left out, every verb matches, including reads.
	Verb kube.Verb `yaml:"verb"`
	// Kind limits the match to one kind. If left out, every kind matches except Events and Leases.
	Kind string `yaml:"kind"`
	// Subresource limits the match to one subresource, such as status or eviction.
	Subresource string `yaml:"subresource"`
	// Skip lets this many matching calls pass first.
	Skip int `yaml:"skip"`
}

// UpgradeController has Kubernetes replace the operator's pods.
type UpgradeController struct {
	// Image is the new image of the operator's containers. If left out, the pods are restarted with the same image.
	Image string `yaml:"image"`
}

// Outline implements Action.
func (u *UpgradeController) Outline() Outline {
	// A different binary may correctly reach a different end state, so only a plain restart counts as a fault on the controller.
	return Outline{OnController: u.Image == "", NeedsReplicas: true, Simpler: []func(){without(&u.Image)}}
}

func (u *UpgradeController) validate(v *validator, at string) {
	if strings.ContainsFunc(u.Image, func(r rune) bool { return r == '*' || unicode.IsSpace(r) }) {
		v.problem(at+".image", "%s is not the name of an image", document.Quote(u.Image))
	}
}
