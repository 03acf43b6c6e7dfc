// Package scheduler models kube-scheduler with its default plug-ins.
package scheduler

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// sampleSize is how many fitting nodes are compared. The real scheduler also
	// samples a large cluster, and compares at least this many.
	sampleSize = 100
	// backoff gathers the changes that might make room for a pod.
	backoff = time.Second
)

type scheduler struct {
	model.Actor
	cache
	rand   *rand.Rand
	queue  *model.Queue[model.Name]
	retry  *model.Queue[struct{}]
	cursor int
	// unschedulable holds the pods that fitted nowhere, and changed holds the nodes on
	// which something has changed since those pods were last tried.
	unschedulable model.Set[model.Name, *placement]
	changed       model.Set[*node, *node]
	// nominated holds the pods that wait for their victims to go, as if placed, and
	// reserved those of them that are counted while one pod is being scheduled.
	nominated model.Set[model.Name, *corev1.Pod]
	reserved  []*corev1.Pod
	// assumedRemoved holds the pods that a preemption is considering as victims.
	assumedRemoved map[types.UID]bool
}

// Start schedules the pods that are made from now on.
func Start(env *model.Env) {
	s := &scheduler{Actor: env.As("scheduler"), cache: newCache(), rand: env.Rand("scheduler/ties"), assumedRemoved: map[types.UID]bool{}}
	s.queue = model.NewQueue(s.Actor, s.schedule)
	s.retry = model.NewQueue(s.Actor, s.retryUnschedulable)
	model.Watch(env, model.Node, s.nodeChanged)
	model.Watch(env, model.Pod, s.podChanged)
	// An affinity term may select namespaces by their labels.
	model.Watch(env, model.Namespace, func(before, ns *corev1.Namespace) {
		if before != nil && ns != nil && !maps.Equal(before.Labels, ns.Labels) {
			s.retryAfterChange(nil)
		}
	})
	env.WatchAll(func(c *kube.Change) {
		switch c.Key.Kind {
		case model.Claim.GroupKind(), model.Volume.GroupKind(), model.StorageClass.GroupKind():
			s.retryAfterChange(nil)
		}
	})
}

func (s *scheduler) nodeChanged(before, after *corev1.Node) {
	s.retryAfterChange(s.putNode(before, after))
}

func (s *scheduler) podChanged(before, pod *corev1.Pod) {
	s.followNomination(before, pod)
	was, is := occupies(before), occupies(pod)
	if was && !is {
		s.retryAfterChange(s.count(before, -1))
	}
	if is && !was {
		s.count(pod, +1)
	}
	if is && (!was || pod.DeletionTimestamp != nil || !maps.Equal(before.Labels, pod.Labels)) {
		s.retryAfterChange(nil)
	}
	switch {
	case pod == nil:
		s.unschedulable.Remove(model.NameOf(before))
	case pod.Spec.NodeName != "":
		s.unschedulable.Remove(model.NameOf(pod))
	case before == nil || before.Generation != pod.Generation || len(before.Spec.SchedulingGates) > 0:
		s.queue.Add(model.NameOf(pod))
	}
}

func occupies(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !kube.HasEnded(pod)
}

// retryAfterChange schedules a retry of the unschedulable pods. The node is nil for a change that is not about one node.
func (s *scheduler) retryAfterChange(n *node) {
	if s.unschedulable.Len() == 0 {
		return
	}
	if n != nil {
		s.changed.Put(n, n)
	}
	s.retry.After(struct{}{}, backoff)
}

func (s *scheduler) retryUnschedulable(struct{}) error {
	unschedulable, changed := slices.Clone(s.unschedulable.Values()), s.changed.Values()
	s.changed = model.Set[*node, *node]{}
	slices.SortStableFunc(unschedulable, func(a, b *placement) int {
		return cmp.Or(cmp.Compare(helpers.PodPriority(b.pod), helpers.PodPriority(a.pod)),
			a.pod.CreationTimestamp.Compare(b.pod.CreationTimestamp.Time))
	})
	for _, p := range unschedulable {
		if p.dependsOnOthers() || slices.ContainsFunc(changed, func(n *node) bool { return n.object != nil && p.nodeRefusal(n) == "" }) ||
			s.nominated.Get(model.NameOf(p.pod)) != nil {
			s.queue.After(model.NameOf(p.pod), 0)
		}
	}
	return nil
}

func (s *scheduler) schedule(name model.Name) error {
	pod := model.Get[*corev1.Pod](s.Env, model.Pod, name.Namespace, name.Name)
	if pod == nil || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil || kube.HasEnded(pod) || len(pod.Spec.SchedulingGates) > 0 {
		s.unschedulable.Remove(name)
		return nil
	}
	if by := pod.Spec.SchedulerName; by != "" && by != corev1.DefaultSchedulerName {
		return kube.NotModelled("the scheduler %q, which pod %s asks for", by, name)
	}
	if len(pod.Spec.ResourceClaims) > 0 {
		return kube.NotModelled("dynamic resource allocation, which pod %s asks for", name)
	}
	s.reserve(pod)
	defer s.release()
	p := s.place(pod)
	if p.obstacle == "" {
		if best := s.choose(p); best != nil {
			return s.bind(p, best)
		}
	}
	s.unschedulable.Put(name, p)
	return s.refuse(p)
}

// choose scores the first few nodes that fit, starting where the last search stopped.
func (s *scheduler) choose(p *placement) *node {
	if n := s.byName[nominatedNode(p.pod)]; n != nil && n.object != nil && p.refusal(n) == "" {
		return n
	}
	candidates := s.candidates(p)
	var best *node
	var top, fitting, ties int
	step := stride(len(candidates))
	for range candidates {
		s.cursor += step
		n := candidates[s.cursor%len(candidates)]
		if p.refusal(n) != "" {
			continue
		}
		switch score := p.score(n); {
		case best == nil || score > top:
			best, top, ties = n, score, 1
		case score == top:
			if ties++; s.rand.IntN(ties) == 0 {
				best = n
			}
		}
		if fitting++; fitting == sampleSize {
			break
		}
	}
	return best
}

// stride spreads a sample over the whole cluster. The real scheduler samples up to half of the nodes, and a
// short run of neighbouring nodes would mostly miss those that a rollout has just emptied.
func stride(nodes int) int {
	// A prime that does not divide their number visits every node.
	for _, prime := range [...]int{37, 41, 43, 47} {
		if nodes > sampleSize && nodes%prime != 0 {
			return prime
		}
	}
	return 1
}

func (s *scheduler) bind(p *placement, n *node) error {
	if err := s.bindClaims(p, n); err != nil {
		return err
	}
	pod := p.pod
	binding := &corev1.Binding{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: n.object.Name},
	}
	_, err := s.Send(&kube.Request{
		Verb: kube.Create, Kind: model.Pod, Namespace: pod.Namespace, Name: pod.Name, Subresource: "binding", Object: binding,
	})
	return err
}

// refuse says in a pod's status why it fits nowhere, and makes room if it may.
func (s *scheduler) refuse(p *placement) error {
	nominated, err := s.preempt(p)
	if err != nil {
		return err
	}
	condition := corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: s.explain(p),
	}
	old := kube.PodCondition(p.pod, corev1.PodScheduled)
	if old != nil && old.Message == condition.Message && p.pod.Status.NominatedNodeName == nominated {
		return nil
	}
	pod := model.WithCondition(p.pod, condition, s.Timestamp())
	pod.Status.NominatedNodeName = nominated
	return s.UpdateStatus(pod)
}
