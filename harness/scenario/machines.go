package scenario

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RebootNode is a reboot that the controller did not order.
type RebootNode struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// Announce cordons the node now, reboots it this much later, and uncordons it when it is back.
	Announce time.Duration `yaml:"announce" scenario:"instant"`
	// Down is how long the node stays down. If left out, the node never returns.
	Down time.Duration `yaml:"down" scenario:"instant"`
	// Graceful lets the kubelet stop the node's pods first. It needs timing.shutdownGracePeriod.
	Graceful bool `yaml:"graceful"`
}

// Outline implements Action.
func (r *RebootNode) Outline() Outline {
	return Outline{Node: &r.Node, Permanent: r.Down == 0, Simpler: []func(){without(&r.Announce), without(&r.Graceful)}}
}

func (r *RebootNode) validate(v *validator, at string) {
	if r.Graceful && v.Timing.ShutdownGracePeriod == 0 && !v.failed[GracefulShutdown] {
		v.problem(at+".graceful", "needs %s, without which a kubelet stops no pods", GracefulShutdown)
	}
}

// NotReady makes a running kubelet report Ready=False, as when its network plug-in fails.
type NotReady struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (n *NotReady) Outline() Outline { return Outline{Node: &n.Node, Permanent: n.For == 0} }

// RebootFailure is a way for a reboot to go wrong.
type RebootFailure string

// The ways for a reboot to go wrong.
const (
	// RebootSlow keeps the machine down for Delay longer.
	RebootSlow RebootFailure = "Slow"
	// RebootLate takes the machine down only Delay after the order.
	RebootLate RebootFailure = "Late"
	// RebootIgnored leaves the machine up.
	RebootIgnored RebootFailure = "Ignored"
	// RebootNeverReturns keeps the machine down.
	RebootNeverReturns RebootFailure = "NeverReturns"
	// RebootDiesLater takes the machine down again Delay after it is back.
	RebootDiesLater RebootFailure = "DiesLater"
)

// BadReboot makes each reboot that a pod orders go wrong.
type BadReboot struct {
	// Node limits the fault to one node.
	Node string `yaml:"node"`
	// Selector limits the fault to nodes with these labels, present and future.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// Mode is what goes wrong.
	Mode RebootFailure `yaml:"mode" scenario:"required"`
	// Delay depends on the mode. For Slow it is the extra time down, for Late the time until the reboot begins, and for
	// DiesLater the time from the boot until the machine goes down again.
	Delay time.Duration `yaml:"delay" scenario:"positive"`
	// For is how long the fault lasts. When it heals, the machines that it kept down boot. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (b *BadReboot) Outline() Outline {
	return Outline{Node: &b.Node, Mode: string(b.Mode), Permanent: b.For == 0, Simpler: []func(){without(&b.Selector)}}
}

func (b *BadReboot) validate(v *validator, at string) {
	v.delay(at, string(b.Mode), b.Delay, b.Mode != RebootIgnored && b.Mode != RebootNeverReturns)
}

// Cordon is an administrator's cordon.
type Cordon struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (c *Cordon) Outline() Outline { return Outline{Node: &c.Node, Permanent: c.For == 0} }

// Drain is an administrator's drain.
type Drain struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// For is the time until the node is uncordoned, even if the drain has not finished. If left out, the node stays cordoned.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (d *Drain) Outline() Outline { return Outline{Node: &d.Node, Permanent: d.For == 0} }

// AutoscalerKind names the real autoscaler whose taint and annotation are used.
type AutoscalerKind string

// The autoscalers.
const (
	ClusterAutoscaler AutoscalerKind = "ClusterAutoscaler"
	Karpenter         AutoscalerKind = "Karpenter"
)

// Autoscaler taints, drains, removes and replaces nodes.
type Autoscaler struct {
	// Node is removed as soon as no annotation protects it.
	Node string `yaml:"node"`
	// NotReadyFor removes any node that has been NotReady for this long, whatever its annotations.
	NotReadyFor time.Duration `yaml:"notReadyFor" scenario:"instant"`
	// CordonedFor removes any node that has been cordoned, empty and unprotected for this long.
	CordonedFor time.Duration `yaml:"cordonedFor" scenario:"instant"`
	// Selector limits the fault to nodes with these labels, present and future.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// Like names the real autoscaler whose taint and annotation are used; ClusterAutoscaler if left out.
	Like AutoscalerKind `yaml:"like"`
	// Notice is the time from the taint to the drain; 30s if left out.
	Notice time.Duration `yaml:"notice" scenario:"instant"`
	// ReplaceAfter makes a new node join this long after each removal. If left out, nodes are not replaced.
	ReplaceAfter time.Duration `yaml:"replaceAfter" scenario:"instant"`
	// For is how long the autoscaler runs. If left out, it never stops, unless its only job is to remove the named node.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// NoticeFor returns Notice, or its default.
func (a *Autoscaler) NoticeFor() time.Duration { return cmp.Or(a.Notice, 30*time.Second) }

// KeepsLooking reports whether the autoscaler keeps looking for nodes to remove, besides the node that it names.
func (a *Autoscaler) KeepsLooking() bool { return a.NotReadyFor > 0 || a.CordonedFor > 0 }

// Outline implements Action.
func (a *Autoscaler) Outline() Outline {
	return Outline{Node: &a.Node, Permanent: a.For == 0 && a.KeepsLooking(), Simpler: []func(){
		without(&a.NotReadyFor), without(&a.CordonedFor), without(&a.Selector), without(&a.Like), without(&a.Notice), without(&a.ReplaceAfter),
	}}
}

func (a *Autoscaler) validate(v *validator, at string) {
	if a.Node == "" && !a.KeepsLooking() && !v.failed[at+"?"] && !v.failed[at+".notReadyFor"] && !v.failed[at+".cordonedFor"] {
		v.problem(at, "it would remove nothing: give node, notReadyFor or cordonedFor")
	}
}

// ReplacedNode returns the name of the node that an autoscaler replaced, given the name of the replacement, which ends
// in -r1, -r2 and so on.
func ReplacedNode(name string) string {
	if stem := strings.TrimRight(name, "0123456789"); stem != name && strings.HasSuffix(stem, "-r") {
		return strings.TrimSuffix(stem, "-r")
	}
	return name
}

// ClockSkew makes a node's clock wrong.
type ClockSkew struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// Ahead puts the node's clock forward by this much.
	Ahead time.Duration `yaml:"ahead" scenario:"positive"`
	// Behind puts the node's clock back by this much.
	Behind time.Duration `yaml:"behind" scenario:"positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (c *ClockSkew) Outline() Outline { return Outline{Node: &c.Node, Permanent: c.For == 0} }

func (c *ClockSkew) validate(v *validator, at string) {
	v.exactlyOne(at, "direction", choice{"ahead", c.Ahead != 0}, choice{"behind", c.Behind != 0})
}
