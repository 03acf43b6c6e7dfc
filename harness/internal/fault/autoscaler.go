package fault

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// autoscaler taints a node, gives notice, drains it if it is Ready, deletes it, and may replace it.
type autoscaler struct {
	*action
	*scenario.Autoscaler
	fault *injected
	nodes nodeSet
	// taint marks the nodes that are being removed. A Ready node with the annotation keepAnnotation is never removed.
	taint, keepAnnotation string
	candidates            map[string]candidate
	// removing holds the nodes that the autoscaler has tainted.
	removing []*corev1.Node
}

// candidate is a node that will be removed if the reason for that lasts.
type candidate struct {
	reason removalReason
	cancel func()
}

type removalReason int

const (
	noReason removalReason = iota
	named
	notReady
	unneeded
)

func (a *action) autoscaler(spec *scenario.Autoscaler) error {
	nodes, err := newNodeSet("", spec.Selector)
	if err != nil {
		return err
	}
	s := &autoscaler{
		action: a, Autoscaler: spec, nodes: nodes, candidates: map[string]candidate{},
		taint: "ToBeDeletedByClusterAutoscaler", keepAnnotation: "cluster-autoscaler.kubernetes.io/scale-down-disabled",
	}
	if s.Like == scenario.Karpenter {
		s.taint, s.keepAnnotation = "karpenter.sh/disrupted", "karpenter.sh/do-not-disrupt"
	}
	event := kube.Fault{Kind: kube.NodeKind}
	if !s.KeepsLooking() {
		event.Node = s.Node
	}
	s.fault = a.begin(event, "%s", s.describe())
	stop := a.listen(s.handle)
	s.fault.undoAfter(s.For, func() {
		stop()
		for _, node := range s.removing {
			s.setTaint(node, false)
		}
	})
	for _, node := range a.cluster.List(kube.NodeKind, "", nil) {
		s.consider(node.GetName())
	}
	if s.Node != "" && a.node(s.Node) == nil {
		s.finish()
		return a.missing()
	}
	return nil
}

func (s *autoscaler) describe() string {
	var which []string
	if s.Node != "" {
		which = append(which, s.Node)
	}
	if s.NotReadyFor > 0 {
		which = append(which, s.nodes.String()+" that is NotReady for "+formatDuration(s.NotReadyFor))
	}
	if s.CordonedFor > 0 {
		which = append(which, s.nodes.String()+" that is cordoned and empty for "+formatDuration(s.CordonedFor))
	}
	verb := " removes "
	if s.ReplaceAfter > 0 {
		verb = " replaces "
	}
	text := string(cmp.Or(s.Like, scenario.ClusterAutoscaler)) + verb + strings.Join(which, " and ")
	if s.KeepsLooking() {
		text += ", " + lasting(s.For)
	}
	return text
}

func (s *autoscaler) handle(e kube.Event) {
	c, ok := e.(*kube.Change)
	if !ok || s.fault.healed {
		return
	}
	switch obj := cmp.Or(c.New, c.Old).(type) {
	case *corev1.Node:
		s.consider(obj.Name)
		if c.New == nil && obj.Name == s.Node && !s.isRemoving(obj) {
			s.later(0, s.finish)
		}
	case *corev1.Pod:
		if s.CordonedFor > 0 {
			s.consider(obj.Spec.NodeName)
		}
	}
}

func (s *autoscaler) isRemoving(node *corev1.Node) bool {
	return slices.ContainsFunc(s.removing, func(other *corev1.Node) bool { return other.UID == node.UID })
}

// reason says why a node should go, and for how long that must hold first.
func (s *autoscaler) reason(node *corev1.Node) (removalReason, time.Duration) {
	if !s.nodes.has(node) || s.isRemoving(node) {
		return noReason, 0
	}
	switch ready := kube.NodeReady(node); {
	case ready && node.Annotations[s.keepAnnotation] == "true":
	case node.Name == s.Node:
		return named, 0
	case !ready && s.NotReadyFor > 0:
		return notReady, s.NotReadyFor
	case ready && s.CordonedFor > 0 && node.Spec.Unschedulable && len(s.movablePods(node.Name)) == 0:
		return unneeded, s.CordonedFor
	}
	return noReason, 0
}

func (s *autoscaler) consider(name string) {
	reason, wait := s.reason(s.node(name))
	old := s.candidates[name]
	if reason == old.reason {
		return
	}
	if delete(s.candidates, name); old.cancel != nil {
		old.cancel()
	}
	if reason != noReason {
		s.candidates[name] = candidate{reason, s.laterUnlessCancelled(wait, func() {
			delete(s.candidates, name)
			if node := s.node(name); node != nil && !s.fault.healed {
				s.scaleDown(node)
			}
		})}
	}
}

func (s *autoscaler) scaleDown(node *corev1.Node) {
	s.removing = append(s.removing, node)
	s.fault.takeEffect()
	s.setTaint(node, true)
	s.later(s.NoticeFor(), func() {
		s.busy++
		s.evict(s.movablePods(node.Name), func() bool {
			now := s.current(node)
			return s.fault.healed || now == nil || !kube.NodeReady(now)
		}, func() {
			if s.busy--; !s.fault.healed {
				s.removeNode(node)
			}
		})
	})
}

func (s *autoscaler) setTaint(node *corev1.Node, wanted bool) {
	s.retry(func() error {
		now := s.current(node)
		req, err := s.nodeRequest(kube.Patch, node.Name)
		if now == nil || err != nil {
			return err
		}
		taints := slices.DeleteFunc(slices.Clone(now.Spec.Taints), func(t corev1.Taint) bool { return t.Key == s.taint })
		if wanted {
			taints = append(taints, corev1.Taint{Key: s.taint, Effect: corev1.TaintEffectNoSchedule})
		}
		return s.mergePatch(req, map[string]any{
			"metadata": map[string]string{"resourceVersion": now.ResourceVersion}, "spec": map[string][]corev1.Taint{"taints": taints},
		})
	})
}

func (s *autoscaler) removeNode(node *corev1.Node) {
	req, err := s.nodeRequest(kube.Delete, node.Name)
	if s.check(err); err != nil || s.current(node) == nil {
		s.finish()
		return
	}
	original := cmp.Or(s.joined[node.Name], node)
	s.remove(*req)
	s.later(s.ReplaceAfter, func() {
		if s.ReplaceAfter > 0 {
			fresh := s.replacement(original)
			s.retry(func() error { return s.Apply(fresh) })
		}
		s.finish()
	})
}

// finish heals an autoscaler that had only one node to remove.
func (s *autoscaler) finish() {
	if !s.KeepsLooking() {
		s.fault.heal()
	}
}

// replacement copies a removed node as it was when it joined, so it has nothing that was written on the node later.
func (s *Executor) replacement(original *corev1.Node) *corev1.Node {
	base, name := scenario.ReplacedNode(original.Name), original.Name
	for n := 1; name == original.Name || s.joined[name] != nil; n++ {
		name = base + "-r" + strconv.Itoa(n)
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(original.Labels, labels.Set{corev1.LabelHostname: kube.Hostname(name)})}}
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(original.Spec.Taints), func(t corev1.Taint) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
	return node
}
