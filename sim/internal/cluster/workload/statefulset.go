package workload

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

type statefulSets struct{ history[*appsv1.StatefulSet] }

func startStatefulSets(env *model.Env) {
	s := &statefulSets{}
	s.hashLabel = "controller.kubernetes.io/hash"
	s.controller = newController[*corev1.Pod](env.As("statefulset-controller"), model.StatefulSet, model.Pod,
		func(set *appsv1.StatefulSet) *metav1.LabelSelector { return set.Spec.Selector }, s.sync)
}

// statefulPass is one sync of one StatefulSet.
type statefulPass struct {
	*statefulSets
	set *appsv1.StatefulSet
	// current is the revision that the last finished update left, and update the one to reach.
	current, update string
	// replicas has a place for each ordinal from first; condemned are the other pods, highest first.
	replicas, condemned []*corev1.Pod
	first, partition    int
	ordered             bool
}

func ordinalOf(set, pod string) int {
	suffix, found := strings.CutPrefix(pod, set+"-")
	if n, err := strconv.ParseUint(suffix, 10, 31); found && err == nil {
		return int(n)
	}
	return -1
}

func (s *statefulSets) sync(set *appsv1.StatefulSet) error {
	pods := s.children(set)
	if set.DeletionTimestamp != nil {
		return nil
	}
	var known string
	if set.Status.ObservedGeneration >= set.Generation {
		known = strings.TrimPrefix(set.Status.UpdateRevision, set.Name+"-")
	}
	revision, err := s.current(set, &set.Spec.Template, known)
	if err != nil {
		return err
	}
	p := &statefulPass{
		statefulSets: s, set: set, update: revision.Name, current: cmp.Or(set.Status.CurrentRevision, revision.Name),
		replicas: make([]*corev1.Pod, ptr.Deref(set.Spec.Replicas, 1)),
		ordered:  set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
	}
	if set.Spec.Ordinals != nil {
		p.first = int(set.Spec.Ordinals.Start)
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		p.partition = int(ptr.Deref(rolling.Partition, 0))
	}
	for _, pod := range pods {
		if i := ordinalOf(set.Name, pod.Name) - p.first; i >= 0 && i < len(p.replicas) {
			p.replicas[i] = pod
		} else if i+p.first >= 0 {
			p.condemned = append(p.condemned, pod)
		}
	}
	slices.SortFunc(p.condemned, func(a, b *corev1.Pod) int { return ordinalOf(set.Name, b.Name) - ordinalOf(set.Name, a.Name) })
	return errors.Join(p.act(), p.report(), s.trim(set, pods, set.Spec.RevisionHistoryLimit, p.current, p.update))
}

func (p *statefulPass) healthy(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && p.available(p.set, pod, p.set.Spec.MinReadySeconds)
}

func (p *statefulPass) act() error {
	for i, pod := range p.replicas {
		var err error
		switch {
		case pod == nil:
			err = p.createPod(p.first + i)
		case pod.DeletionTimestamp != nil:
		case kube.HasEnded(pod):
			err = p.Delete(pod)
		default:
			err = p.syncClaims(p.first+i, pod, false)
		}
		if err != nil || p.ordered && !p.healthy(pod) {
			return err
		}
	}
	for _, pod := range p.condemned {
		if err := p.syncClaims(ordinalOf(p.set.Name, pod.Name), pod, true); err != nil {
			return err
		}
	}
	for i, pod := range p.condemned {
		// An unhealthy pod goes only if no lower one is unhealthy too.
		blocked := p.ordered && !p.healthy(pod) && slices.ContainsFunc(p.condemned[i+1:], func(o *corev1.Pod) bool { return !p.healthy(o) })
		if pod.DeletionTimestamp == nil && !blocked {
			if err := p.Delete(pod); err != nil {
				return err
			}
		}
		if p.ordered {
			return nil
		}
	}
	return p.roll()
}

// roll replaces the highest pod that is out of date, once all above it are healthy.
func (p *statefulPass) roll() error {
	if p.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for i := len(p.replicas) - 1; i >= p.partition; i-- {
		pod := p.replicas[i]
		if pod != nil && pod.DeletionTimestamp == nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != p.update {
			return p.Delete(pod)
		}
		if !p.healthy(pod) {
			return nil
		}
	}
	return nil
}

func (p *statefulPass) createPod(ordinal int) error {
	set, revision, template := p.set, p.update, &p.set.Spec.Template
	held := ordinal < p.first+p.partition
	if strategy := set.Spec.UpdateStrategy; strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate == nil {
		held = ordinal < p.first+int(set.Status.CurrentReplicas)
	}
	if held && p.current != p.update {
		revision = p.current
		if stored := p.revision(set, revision); stored != nil {
			var err error
			if template, err = templateOf(stored); err != nil {
				return err
			}
		}
	}
	pod := p.newPod(set, template)
	pod.Name = set.Name + "-" + strconv.Itoa(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
	pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	pod.Labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
	p.mountClaims(ordinal, pod)
	if err := p.syncClaims(ordinal, nil, false); err != nil {
		return err
	}
	return p.makePod(set, pod)
}

func (p *statefulPass) report() error {
	old := &p.set.Status
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: p.set.Generation, CurrentRevision: p.current, UpdateRevision: p.update,
		CollisionCount: cmp.Or(old.CollisionCount, new(int32(0))), Conditions: old.Conditions,
	}
	for _, pod := range model.Controlled[*corev1.Pod](p.Env, p.set) {
		status.Replicas++
		status.ReadyReplicas += count(kube.PodReady(pod))
		status.AvailableReplicas += count(p.available(p.set, pod, p.set.Spec.MinReadySeconds))
		if revision := pod.Labels[appsv1.StatefulSetRevisionLabel]; pod.DeletionTimestamp == nil {
			status.CurrentReplicas += count(revision == p.current)
			status.UpdatedReplicas += count(revision == p.update)
		}
	}
	if n := int32(len(p.replicas)); p.set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		status.UpdatedReplicas >= n && status.ReadyReplicas >= n && status.Replicas == n {
		status.CurrentRevision, status.CurrentReplicas = p.update, status.UpdatedReplicas
	}
	if status.ObservedGeneration == old.ObservedGeneration && status.Replicas == old.Replicas &&
		status.ReadyReplicas == old.ReadyReplicas && status.AvailableReplicas == old.AvailableReplicas &&
		status.CurrentReplicas == old.CurrentReplicas && status.UpdatedReplicas == old.UpdatedReplicas &&
		status.CurrentRevision == old.CurrentRevision && status.UpdateRevision == old.UpdateRevision {
		return nil
	}
	set := *p.set
	set.Status = status
	return p.writeStatus(&set)
}

func count(holds bool) int32 {
	if holds {
		return 1
	}
	return 0
}
