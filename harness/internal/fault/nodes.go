package fault

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/kube"
)

func (s *Executor) node(name string) *corev1.Node {
	node, _ := s.cluster.Get(kube.Key{Kind: kube.NodeKind, Name: name}).(*corev1.Node)
	return node
}

// current returns a node as it is now, or nil if it has been deleted or replaced by another of the same name.
func (s *Executor) current(node *corev1.Node) *corev1.Node {
	if now := s.node(node.Name); now != nil && now.UID == node.UID {
		return now
	}
	return nil
}

// onMachine acts on a node's machine, if it is still there.
func (a *action) onMachine(node *corev1.Node, act func(name string) error) {
	if a.current(node) != nil {
		a.check(act(node.Name))
	}
}

// shutDown calls then once a node's kubelet has stopped its pods, or the node has gone.
func (a *action) shutDown(node *corev1.Node, then func()) {
	if a.current(node) == nil {
		then()
		return
	}
	a.busy++
	a.check(a.cluster.ShutDown(node.Name, func() {
		a.busy--
		then()
	}))
}

func (s *Executor) nodeRequest(verb kube.Verb, name string) (*kube.Request, error) {
	return s.request(verb, kube.NodeKind.WithVersion("v1"), "", name)
}

// nodeSet is the nodes that have a name and match a selector, either of which may be left out.
type nodeSet struct {
	name     string
	selector labels.Selector
}

func newNodeSet(name string, selector *metav1.LabelSelector) (set nodeSet, err error) {
	set = nodeSet{name, labels.Everything()}
	if selector != nil {
		set.selector, err = metav1.LabelSelectorAsSelector(selector)
	}
	return set, err
}

func (s nodeSet) has(node *corev1.Node) bool {
	return node != nil && (s.name == "" || node.Name == s.name) && s.selector.Matches(labels.Set(node.Labels))
}

func (s nodeSet) String() string {
	switch {
	case s.name != "":
		return s.name
	case s.selector.Empty():
		return "any node"
	}
	return "any node with " + s.selector.String()
}
