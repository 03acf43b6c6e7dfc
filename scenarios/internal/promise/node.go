package promise

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// out says how a node is out of service for a reason that is not core's, or is empty.
func out(node *corev1.Node) string {
	switch {
	case !kube.NodeReady(node):
		return "is not Ready"
	case cordoned(node) && !ownCordon(node):
		return "is cordoned by someone else"
	default:
		return spokenFor(node)
	}
}

// spokenFor says how someone has announced, other than by a cordon, that they will take a node down.
func spokenFor(node *corev1.Node) string {
	switch {
	case node.DeletionTimestamp != nil:
		return "is being deleted"
	case tainted(node, removalTaints()...):
		return "is tainted for removal"
	case managedElsewhere(node):
		return "is under machine-config work"
	default:
		return ""
	}
}

// removalTaints are the keys of the taints that the cluster autoscaler and Karpenter put on a node before they remove it.
func removalTaints() []string {
	return []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}
}

// managedElsewhere reports whether OpenShift's machine-config operator shows work under way.
func managedElsewhere(node *corev1.Node) bool {
	const prefix = "machineconfiguration.openshift.io/"
	a := node.Annotations
	return a[prefix+"state"] == "Working" || a[prefix+"state"] == "Rebooting" ||
		a[prefix+"desiredConfig"] != "" && a[prefix+"desiredConfig"] != a[prefix+"currentConfig"] ||
		a[prefix+"desiredDrain"] != "" && a[prefix+"desiredDrain"] != a[prefix+"lastAppliedDrain"]
}

func ownCordon(node *corev1.Node) bool {
	return cordoned(node) && annotation(node, nodestate.AnnotationCordonedBy) != ""
}

// fromLater reports whether an annotation's value has a later version than this release knows.
func fromLater(text string) bool {
	if text == "" || strings.HasPrefix(text, `{"v":1,`) {
		return false
	}
	var head struct {
		Version int `json:"v"`
	}
	return json.Unmarshal([]byte(text), &head) == nil && head.Version > 1
}

// heldByLater reports whether a later release holds a node.
func heldByLater(node *corev1.Node) bool {
	return fromLater(annotation(node, nodestate.AnnotationWork)) || holder(node) != "" && recordFromLater(node, holder(node))
}

func recordFromLater(node *corev1.Node, rollout string) bool {
	return fromLater(annotation(node, nodestate.AnnotationRecordPrefix+rollout))
}

func heldNodes(world kube.Reader) []*corev1.Node {
	var nodes []*corev1.Node
	for _, r := range world.List(rolloutKind, "", nil) {
		nodes = append(nodes, heldBy(world, r.GetName())...)
	}
	return nodes
}

func heldBy(world kube.Reader, rollout string) []*corev1.Node {
	return list[*corev1.Node](world, kube.NodeKind, "", labelled(nodestate.LabelHeldBy, rollout))
}

// releases reports whether a commit is the controller letting a node go.
func releases(c *kube.Change, before, after *corev1.Node) bool {
	return own(c) && holder(before) != "" && after != nil && holder(after) == ""
}

// outage maps each node that is out, and that no rollout holds, to when that began.
type outage map[string]time.Time

// trackOutage returns an outage that it keeps current.
func trackOutage(run *observer) outage {
	o := outage{}
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		if after == nil || out(after) == "" || nodestate.Held(after) {
			delete(o, c.Key.Name)
		} else if _, known := o[after.Name]; !known {
			o[after.Name] = run.Now()
		}
	})
	return o
}

// among names, in order, those that a selector picks and that have been out since a time that counts.
func (o outage) among(world view, selector labels.Selector, counts func(since time.Time) bool) []string {
	var names []string
	for name, since := range o {
		if counts(since) && selects(selector, getNode(world, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
