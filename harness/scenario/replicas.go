package scenario

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/sim/kube"
)

// KillLeader sends SIGKILL to the replica that leads. Its kubelet restarts it.
type KillLeader struct{}

// Outline implements Action.
func (*KillLeader) Outline() Outline { return Outline{OnController: true, NeedsReplicas: true} }

// Outage takes one replica out for a while: it is frozen, or cut off from the API server.
type Outage struct {
	// For is how long it lasts.
	For time.Duration `yaml:"for" scenario:"required,positive"`
	// Standby picks a replica that waits for the Lease, in place of the leader.
	Standby bool `yaml:"standby"`
	// Before puts it off until the replica makes a call, which the server then gets only after the outage.
	Before *Call `yaml:"before"`
	// AfterCall puts it off until the server has carried out a call, whose answer the replica then gets only after the outage.
	AfterCall *Call `yaml:"afterCall"`
}

// Outline implements Action.
func (o *Outage) Outline() Outline {
	outline := Outline{OnController: true, NeedsReplicas: true, Simpler: []func(){nil, without(&o.Before), without(&o.AfterCall)}}
	if aim := o.Aim(); aim != nil {
		outline.Kind, outline.Simpler[0] = aim.Kind, without(&aim.Skip)
	}
	return outline
}

// Aim returns Before or AfterCall, or nil if it has neither.
func (o *Outage) Aim() *Call { return cmp.Or(o.Before, o.AfterCall) }

func (o *Outage) validate(v *validator, at string) {
	if o.Aim() != nil {
		v.one(at, "aim", choice{"before", o.Before != nil}, choice{"afterCall", o.AfterCall != nil})
	}
}

// Call picks one of the controller's calls: the first after Skip that matches all the fields given.
type Call struct {
	// Verb limits it to one verb. If left out, reads match too.
	Verb kube.Verb `yaml:"verb"`
	// Kind limits it to one kind. If left out, it is any but Events and Leases.
	Kind string `yaml:"kind"`
	// Subresource limits it to one subresource, such as status or eviction.
	Subresource string `yaml:"subresource"`
	// Skip lets this many matching calls pass first.
	Skip int `yaml:"skip"`
}

// UpgradeController has Kubernetes replace the operator's pods.
type UpgradeController struct {
	// Image is the new image of its containers. If left out, they restart on the one that they have.
	Image string `yaml:"image"`
}

// Outline implements Action.
func (u *UpgradeController) Outline() Outline {
	// Another binary may rightly end elsewhere, so only a restart is a mere fault.
	return Outline{OnController: u.Image == "", NeedsReplicas: true, Simpler: []func(){without(&u.Image)}}
}

func (u *UpgradeController) validate(v *validator, at string) {
	if strings.ContainsFunc(u.Image, func(r rune) bool { return r == '*' || unicode.IsSpace(r) }) {
		v.problem(at+".image", "%s is not the name of an image", document.Quote(u.Image))
	}
}
