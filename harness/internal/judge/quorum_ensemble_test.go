package judge_test

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// ensemble is a stream about the quorum data/zk, which has a member on each node.
type ensemble struct {
	*stream
	// owner, if set, owns the members.
	owner client.Object
	made  int
}

var byStep = kube.Origin{Actor: kube.ActorScenario}

// newEnsemble makes some objects first, of which the last owns the members.
func newEnsemble(q scenario.Quorum, op *plugin.Operator, objects ...client.Object) *ensemble {
	q.Name, q.Namespace = "zk", "data"
	s := &ensemble{stream: newStream(&scenario.Scenario{Cluster: scenario.Cluster{Quorums: []scenario.Quorum{q}}}, op)}
	for _, s.owner = range objects {
		s.put(byStep, s.owner)
	}
	for i := range q.Members {
		s.put(others, node(i))
		s.replace(i)
	}
	s.wait(time.Minute)
	s.zero()
	s.wait(time.Minute)
	return s
}

// orderedByAnnotation is for an operator that annotates a node with "reboot",
// "static" or "service", and then "held" or how long the order lasts.
func orderedByAnnotation(obj client.Object) *plugin.Interrupt {
	what, terms, _ := strings.Cut(obj.GetAnnotations()["order"], " ")
	if what == "" {
		return nil
	}
	i := &plugin.Interrupt{Node: obj.GetName(), What: "a " + what + " of node " + obj.GetName(), Held: terms == "held", ServiceOutage: time.Minute}
	i.Lasts, _ = time.ParseDuration(terms)
	return i
}

func (s *ensemble) order(i int, what string) {
	s.reconcile(func(by kube.Origin) { s.annotate(by, i, what) })
}

func (s *ensemble) withdraw(i int) { s.annotate(others, i, "") }

func (s *ensemble) annotate(by kube.Origin, i int, what string) {
	edit(s.stream, by, node(i), func(n *corev1.Node) { n.Annotations = map[string]string{"order": what} })
}

func (s *ensemble) machine(i int, effects ...kube.EffectType) {
	for _, effect := range effects {
		s.emit(&kube.Effect{Type: effect, Node: node(i).Name, Name: "zk"})
	}
}

// member is a ready pod in the place of the one that there is, or a new one.
func (s *ensemble) member(i int) *corev1.Pod {
	pod := member(i)
	if present := s.World().Get(kube.KeyOf(pod)); present != nil {
		pod.UID, pod.CreationTimestamp = present.GetUID(), present.GetCreationTimestamp()
	} else {
		s.made++
		pod.UID, pod.CreationTimestamp = types.UID(fmt.Sprint("pod-", s.made)), metav1.NewTime(s.now)
	}
	if s.owner != nil {
		pod.OwnerReferences = ownedBy(s.owner)
	}
	return pod
}

func (s *ensemble) replace(i int) {
	if s.World().Get(kube.KeyOf(member(i))) != nil {
		s.remove(others, member(i))
	}
	s.put(others, s.member(i))
}

func (s *ensemble) unready(members ...int) {
	for _, i := range members {
		edit(s.stream, others, member(i), unready)
	}
}

// evict has the controller delete members, and collect has Kubernetes do it.
func (s *ensemble) evict(members ...int) {
	for _, i := range members {
		s.reconcile(func(by kube.Origin) { edit(s.stream, by, member(i), terminate) })
	}
}

func (s *ensemble) collect(members ...int) {
	for _, i := range members {
		edit(s.stream, others, member(i), terminate)
	}
}

func ownedBy(owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())}
}

func terminate(p *corev1.Pod)    { p.DeletionTimestamp = &metav1.Time{Time: time.Unix(1, 0)} }
func unready(p *corev1.Pod)      { p.Status.Conditions[0].Status = corev1.ConditionFalse }
func unreachable(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown }
func cordon(n *corev1.Node)      { n.Spec.Unschedulable = true }
func uncordon(n *corev1.Node)    { n.Spec.Unschedulable = false }
