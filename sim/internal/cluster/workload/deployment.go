package workload

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	historyAnnotation  = "deployment.kubernetes.io/revision-history"
	desiredAnnotation  = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation      = "deployment.kubernetes.io/max-replicas"
)

type deployments struct {
	*controller[*appsv1.Deployment, *appsv1.ReplicaSet]
	// matched caches which ReplicaSet has the template, until the Deployment's generation changes.
	matched map[types.UID]latestRevision
}

func startDeployments(env *model.Env) {
	d := &deployments{matched: map[types.UID]latestRevision{}}
	d.controller = newController[*appsv1.ReplicaSet](env.As("deployment-controller"), model.Deployment, model.ReplicaSet,
		func(d *appsv1.Deployment) *metav1.LabelSelector { return d.Spec.Selector }, d.sync)
	// A Recreate rollout waits for pods that its ReplicaSets have stopped counting.
	model.Watch(env, model.Pod, func(before, pod *corev1.Pod) {
		if before == nil || before.DeletionTimestamp == nil || pod != nil && !kube.HasEnded(pod) {
			return
		}
		if ref := metav1.GetControllerOfNoCopy(before); ref != nil {
			if set := model.Get[*appsv1.ReplicaSet](env, model.ReplicaSet, before.Namespace, ref.Name); set != nil && replicasOf(set) == 0 {
				if ref := metav1.GetControllerOfNoCopy(set); ref != nil {
					d.add(model.Name{Namespace: set.Namespace, Name: ref.Name}, set.UID)
				}
			}
		}
	})
}

// deploymentPass is one sync of one Deployment.
type deploymentPass struct {
	*deployments
	deployment *appsv1.Deployment
	// latest has the Deployment's template, and may be nil; old are the others, oldest first.
	latest                      *appsv1.ReplicaSet
	old                         []*appsv1.ReplicaSet
	desired, surge, unavailable int32
	created                     bool
}

func (d *deployments) sync(deployment *appsv1.Deployment) error {
	sets := d.children(deployment)
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(revisionOf(a), revisionOf(b)), cmp.Compare(a.Name, b.Name))
	})
	p := &deploymentPass{deployments: d, deployment: deployment, old: sets, desired: ptr.Deref(deployment.Spec.Replicas, 1)}
	if i := slices.IndexFunc(sets, p.isLatest); i >= 0 {
		p.latest = sets[i]
		p.old = slices.Delete(sets, i, i+1)
	}
	if rolling := deployment.Spec.Strategy.RollingUpdate; rolling != nil {
		p.surge = scaled(rolling.MaxSurge, p.desired, true)
		if p.unavailable = scaled(rolling.MaxUnavailable, p.desired, false); p.surge == 0 && p.unavailable == 0 {
			p.unavailable = 1
		}
		p.unavailable = min(p.unavailable, p.desired)
	}
	if deployment.DeletionTimestamp == nil {
		if err := p.act(); err != nil {
			return err
		}
	}
	return p.report()
}

func scaled(value *intstr.IntOrString, total int32, roundUp bool) int32 {
	// What does not parse counts as zero; a real server would have refused it.
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(total), roundUp)
	return int32(n)
}

func revisionOf(obj metav1.Object) int {
	n, _ := strconv.Atoi(obj.GetAnnotations()[revisionAnnotation])
	return n
}

func (p *deploymentPass) isLatest(set *appsv1.ReplicaSet) bool {
	this := latestRevision{p.deployment.Generation, set.Name}
	if p.matched[p.deployment.UID] == this {
		return true
	}
	a, b := set.Spec.Template, p.deployment.Spec.Template
	a.Labels, b.Labels = maps.Clone(a.Labels), maps.Clone(b.Labels)
	delete(a.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(b.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	if !equality.Semantic.DeepEqual(&a, &b) {
		return false
	}
	p.matched[p.deployment.UID] = this
	return true
}

func (p *deploymentPass) all() []*appsv1.ReplicaSet {
	if p.latest == nil {
		return slices.Clone(p.old)
	}
	return append(slices.Clone(p.old), p.latest)
}

func (p *deploymentPass) act() (err error) {
	switch {
	case p.deployment.Spec.Paused || p.wasScaled():
		err = p.rescale()
	case p.deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = p.recreate()
	default:
		err = p.roll()
	}
	if err != nil {
		return err
	}
	return p.trim()
}

// promote creates the latest ReplicaSet with that many replicas, or makes an old ReplicaSet the newest revision again.
func (p *deploymentPass) promote(replicas int32) (err error) {
	revision := 1
	for _, set := range p.old {
		revision = max(revision, revisionOf(set)+1)
	}
	switch minReady := p.deployment.Spec.MinReadySeconds; {
	case p.latest == nil:
		err = p.create(replicas, revision)
	case revisionOf(p.latest) < revision || p.latest.Spec.MinReadySeconds != minReady:
		p.latest, err = model.Edit(p.Actor, p.latest, func(set *appsv1.ReplicaSet) {
			if revisionOf(set) < revision {
				history := strings.Trim(set.Annotations[historyAnnotation]+","+set.Annotations[revisionAnnotation], ",")
				if history != "" {
					set.Annotations[historyAnnotation] = history
				}
				metav1.SetMetaDataAnnotation(&set.ObjectMeta, revisionAnnotation, strconv.Itoa(revision))
			}
			set.Spec.MinReadySeconds = minReady
		})
	}
	if err != nil || revisionOf(p.deployment) == revisionOf(p.latest) {
		return err
	}
	// The write goes to the status subresource, since a change of annotations would otherwise start a new generation.
	annotated := *p.deployment
	annotated.Annotations = labels.Merge(annotated.Annotations, labels.Set{revisionAnnotation: p.latest.Annotations[revisionAnnotation]})
	stored, err := p.Update(&annotated, "status")
	if err == nil {
		p.deployment = stored.(*appsv1.Deployment)
	}
	return err
}

func (p *deploymentPass) create(replicas int32, revision int) error {
	d := p.deployment.DeepCopy()
	hash := hashOf(&d.Spec.Template, 0)
	for collisions := int32(1); model.Get[*appsv1.ReplicaSet](p.Env, model.ReplicaSet, d.Namespace, d.Name+"-"+hash) != nil; collisions++ {
		hash = hashOf(&d.Spec.Template, collisions)
	}
	unique := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	d.Spec.Template.Labels = labels.Merge(d.Spec.Template.Labels, unique)
	d.Spec.Selector.MatchLabels = labels.Merge(d.Spec.Selector.MatchLabels, unique)
	delete(d.Annotations, corev1.LastAppliedConfigAnnotation)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: maps.Clone(d.Spec.Template.Labels),
			Annotations:     labels.Merge(d.Annotations, p.sizes()),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, model.Deployment)},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, MinReadySeconds: d.Spec.MinReadySeconds, Selector: d.Spec.Selector, Template: d.Spec.Template},
	}
	set.Annotations[revisionAnnotation] = strconv.Itoa(revision)
	created, err := p.Create(model.ReplicaSet, set)
	if err == nil {
		p.latest, p.created = created.(*appsv1.ReplicaSet), true
	} else if apierrors.IsForbidden(err) && model.IgnoreTerminating(err) != nil {
		return errors.Join(err, p.reportRefusal(set.Name, errors.Unwrap(err)))
	}
	return err
}

// trim deletes the oldest empty ReplicaSets beyond the history limit, once the rollout is over.
func (p *deploymentPass) trim() error {
	limit := p.deployment.Spec.RevisionHistoryLimit
	if limit == nil || len(p.old) <= int(*limit) || !p.deployment.Spec.Paused && !p.isComplete(p.tally()) {
		return nil
	}
	old := slices.DeleteFunc(slices.Clone(p.old), func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp != nil })
	slices.SortStableFunc(old, func(a, b *appsv1.ReplicaSet) int { return revisionOf(a) - revisionOf(b) })
	for _, set := range old[:max(0, len(old)-int(*limit))] {
		if replicasOf(set) == 0 && set.Status.Replicas == 0 {
			if err := p.Delete(set); err != nil {
				return err
			}
		}
	}
	return nil
}
