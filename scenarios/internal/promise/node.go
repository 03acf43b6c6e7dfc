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

// whyOutOfService says how a node is out of service for a reason that is not core's, or returns "".
func whyOutOfService(node *corev1.Node) string {
	switch {
	case !kube.NodeReady(node):
		return "is not Ready"
	case cordoned(node) && !ownCordon(node):
		return "is cordoned by someone else"
	default:
		return announcedTakedown(node)
	}
}

// announcedTakedown says how someone has announced, other than
// by a cordon, that they will take a node down, or returns "".
func announcedTakedown(node *corev1.Node) string {
	switch {
	case node.DeletionTimestamp != nil:
		return "is being deleted"
	case tainted(node, removalTaints()...):
		return "is tainted for removal"
	case underMachineConfigWork(node):
		return "is under machine-config work"
	default:
		return ""
	}
}

// removalTaints are the keys of the taints that the cluster autoscaler and Karpenter put on a node before they remove it.
func removalTaints() []string {
	return []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}
}

// underMachineConfigWork reports whether OpenShift's machine-config operator shows work under way.
func underMachineConfigWork(node *corev1.Node) bool {
	const prefix = "machineconfiguration.openshift.io/"
	a := node.Annotations
	return a[prefix+"state"] == "Working" || a[prefix+"state"] == "Rebooting" ||
		a[prefix+"desiredConfig"] != "" && a[prefix+"desiredConfig"] != a[prefix+"currentConfig"] ||
		a[prefix+"desiredDrain"] != "" && a[prefix+"desiredDrain"] != a[prefix+"lastAppliedDrain"]
}

func ownCordon(node *corev1.Node) bool {
	return cordoned(node) && annotation(node, nodestate.AnnotationCordonedBy) != ""
}

// hasNewerVersion reports whether an annotation's value has a newer format version than this release knows.
func hasNewerVersion(text string) bool {
	if text == "" || strings.HasPrefix(text, `{"v":1,`) {
		return false
	}
	var head struct {
		Version int `json:"v"`
	}
	return json.Unmarshal([]byte(text), &head) == nil && head.Version > 1
}

// heldByNewerRelease reports whether a newer release of the operator holds a node.
func heldByNewerRelease(node *corev1.Node) bool {
	return hasNewerVersion(annotation(node, nodestate.AnnotationWork)) || holder(node) != "" && recordFromNewerRelease(node, holder(node))
}

func recordFromNewerRelease(node *corev1.Node, rollout string) bool {
	return hasNewerVersion(annotation(node, nodestate.AnnotationRecordPrefix+rollout))
}

func heldNodes(world kube.Reader) []*corev1.Node {
	var nodes []*corev1.Node
	for _, r := range world.List(rolloutKind, "", nil) {
		nodes = append(nodes, heldBy(world, r.GetName())...)
	}
	return nodes
}

func heldBy(world kube.Reader, rollout string) []*corev1.Node {
	return list[*corev1.Node](world, kube.NodeKind, "", hasLabel(nodestate.LabelHeldBy, rollout))
}

// releases reports whether a commit is the controller releasing a node.
func releases(c *kube.Change, before, after *corev1.Node) bool {
	return byController(c) && holder(before) != "" && after != nil && holder(after) == ""
}

// outOfService maps each node that is out of service, and that no rollout holds, to when it went out of service.
type outOfService map[string]time.Time

// trackOutOfService returns a map that it keeps up to date.
func trackOutOfService(run *observer) outOfService {
	o := outOfService{}
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		if after == nil || whyOutOfService(after) == "" || nodestate.Held(after) {
			delete(o, c.Key.Name)
		} else if _, known := o[after.Name]; !known {
			o[after.Name] = run.Now()
		}
	})
	return o
}

// among returns the sorted names of the nodes that match a
// selector, and whose time of going out of service passes counts.
func (o outOfService) among(world view, selector labels.Selector, counts func(since time.Time) bool) []string {
	var names []string
	for name, since := range o {
		if counts(since) && selects(selector, getNode(world, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func takedownExpected(world view, node *corev1.Node) bool {
	return cordoned(node) || announcedTakedown(node) != "" || heldByNewerRelease(node) || holder(node) != "" && workOn(world, node).Cordoned
}

func tainted(node *corev1.Node, keys ...string) bool {
	return node != nil && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

func ownTaint(key string) bool { return strings.Contains(key, "quorate.dev/") }
