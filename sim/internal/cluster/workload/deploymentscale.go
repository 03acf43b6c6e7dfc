package workload

import (
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// sizes are the annotations that record which size of Deployment a ReplicaSet was scaled for.
func (p *deploymentPass) sizes() labels.Set {
	return labels.Set{desiredAnnotation: strconv.Itoa(int(p.desired)), maxAnnotation: strconv.Itoa(int(p.desired + p.surge))}
}

func (p *deploymentPass) wasScaled() bool {
	return slices.ContainsFunc(p.all(), func(set *appsv1.ReplicaSet) bool {
		was, ok := set.Annotations[desiredAnnotation]
		return ok && replicasOf(set) > 0 && was != strconv.Itoa(int(p.desired))
	})
}

func (p *deploymentPass) scale(set *appsv1.ReplicaSet, replicas int32) error {
	if replicasOf(set) == replicas && (replicas == 0 || hasLabels(set.Annotations, p.sizes())) {
		return nil
	}
	changed := *set
	changed.Spec.Replicas, changed.Annotations = &replicas, labels.Merge(set.Annotations, p.sizes())
	stored, err := p.Update(&changed, "")
	if err != nil {
		return err
	}
	if i := slices.Index(p.old, set); i >= 0 {
		p.old[i] = stored.(*appsv1.ReplicaSet)
	} else {
		p.latest = stored.(*appsv1.ReplicaSet)
	}
	return nil
}

func totalReplicas(sets []*appsv1.ReplicaSet) (total int32) {
	for _, set := range sets {
		total += replicasOf(set)
	}
	return total
}

// rescale shares a new size among the ReplicaSets in proportion, without advancing the rollout.
func (p *deploymentPass) rescale() error {
	all := p.all()
	active := slices.DeleteFunc(p.all(), func(set *appsv1.ReplicaSet) bool { return replicasOf(set) == 0 })
	switch {
	case len(all) == 0:
		return nil
	case len(active) == 0:
		return p.scale(all[len(all)-1], p.desired)
	case len(active) == 1:
		return p.scale(active[0], p.desired)
	}
	allowed := p.desired + p.surge*count(p.desired > 0)
	total := totalReplicas(active)
	left := allowed - total
	if left > 0 {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *appsv1.ReplicaSet) int { return int(replicasOf(b) - replicasOf(a)) })
	sizes := make([]int32, len(active))
	for i, set := range active {
		was, _ := strconv.Atoi(set.Annotations[maxAnnotation])
		if was == 0 {
			was = int(total)
		}
		share := int32(math.Round(float64(replicasOf(set))*float64(allowed)/float64(was))) - replicasOf(set)
		share = max(min(share, max(left, 0)), min(left, 0))
		sizes[i], left = replicasOf(set)+share, left-share
	}
	sizes[0] = max(0, sizes[0]+left)
	for i, set := range active {
		if err := p.scale(set, sizes[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *deploymentPass) recreate() error {
	running := false
	for _, set := range p.old {
		if err := p.scale(set, 0); err != nil {
			return err
		}
		running = running || replicasOf(set) > 0 || slices.ContainsFunc(model.Controlled[*corev1.Pod](p.Env, set),
			func(pod *corev1.Pod) bool { return !kube.HasEnded(pod) })
	}
	if running {
		return nil
	}
	if err := p.promote(p.desired); err != nil {
		return err
	}
	return p.scale(p.latest, p.desired)
}

func (p *deploymentPass) roll() error {
	var have int32
	if p.latest != nil {
		have = replicasOf(p.latest)
	}
	want := min(p.desired, have+max(0, p.desired+p.surge-totalReplicas(p.all())))
	if err := p.promote(want); err != nil {
		return err
	}
	if replicasOf(p.latest) != want {
		return p.scale(p.latest, want)
	}
	// Old pods that are unavailable go first, since their loss costs nothing.
	minAvailable := p.desired - p.unavailable
	room := totalReplicas(p.all()) - minAvailable - (want - p.latest.Status.AvailableReplicas)
	if room <= 0 {
		return nil
	}
	if err := p.shrinkOld(room, func(set *appsv1.ReplicaSet) int32 { return replicasOf(set) - set.Status.AvailableReplicas }); err != nil {
		return err
	}
	spare := -minAvailable
	for _, set := range p.all() {
		spare += min(set.Status.AvailableReplicas, replicasOf(set))
	}
	return p.shrinkOld(spare, replicasOf)
}

func (p *deploymentPass) shrinkOld(by int32, most func(*appsv1.ReplicaSet) int32) error {
	for _, set := range p.old {
		if n := min(by, most(set)); n > 0 {
			if err := p.scale(set, replicasOf(set)-n); err != nil {
				return err
			}
			by -= n
		}
	}
	return nil
}
