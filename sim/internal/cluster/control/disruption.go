package control

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// deletionTimeout is how long an eviction counts against a budget if the pod is not deleted.
const deletionTimeout = 2 * time.Minute

// disruption keeps the status of each PodDisruptionBudget.
type disruption struct {
	model.Actor
	queue     *model.Queue[model.Name]
	selectors model.Selectors
	sizes     map[model.Name]int
	// writing is set during its own writes, which need no further sync.
	writing bool
}

func startDisruption(env *model.Env) {
	d := &disruption{Actor: env.As("disruption-controller"), sizes: map[model.Name]int{}}
	d.queue = model.NewQueue(d.Actor, d.sync)
	model.Watch(env, model.Budget, func(before, budget *policyv1.PodDisruptionBudget) {
		if budget == nil {
			d.selectors.Remove(before.Namespace, before.Name)
			delete(d.sizes, model.NameOf(before))
			return
		}
		if before == nil || before.Generation != budget.Generation {
			d.selectors.Put(budget.Namespace, budget.Name, kube.Selector(budget.Spec.Selector))
		}
		if !d.writing {
			d.add(model.NameOf(budget))
		}
	})
	model.Watch(env, model.Pod, func(before, pod *corev1.Pod) {
		if model.CountsTheSame(before, pod) {
			return
		}
		if pod != nil {
			d.addFor(pod)
		}
		if before != nil && (pod == nil || !maps.Equal(before.Labels, pod.Labels)) {
			d.addFor(before)
		}
	})
}

func (d *disruption) add(name model.Name) { d.queue.AddSized(name, d.sizes[name]) }

func (d *disruption) addFor(pod *corev1.Pod) {
	for _, name := range d.selectors.Matching(pod.Namespace, pod.Labels) {
		d.add(model.Name{Namespace: pod.Namespace, Name: name})
	}
}

func (d *disruption) sync(name model.Name) error {
	stored := model.Get[*policyv1.PodDisruptionBudget](d.Env, model.Budget, name.Namespace, name.Name)
	if stored == nil {
		return nil
	}
	pods := d.List(kube.PodKind, name.Namespace, d.selectors.Get(name.Namespace, name.Name))
	d.sizes[name] = len(pods)

	budget := *stored
	status := &budget.Status
	condition := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
		LastTransitionTime: d.Timestamp(),
	}
	expected, desired, err := d.required(&budget.Spec, pods)
	switch {
	case kube.IsNotModelled(err):
		return err
	case err != nil:
		status.DisruptionsAllowed, condition.Reason, condition.Message = 0, policyv1.SyncFailedReason, err.Error()
	default:
		status.ObservedGeneration, status.ExpectedPods, status.DesiredHealthy = budget.Generation, expected, desired
		d.countHealthy(&budget, pods)
		if status.DisruptionsAllowed = 0; expected > 0 && status.CurrentHealthy > desired {
			status.DisruptionsAllowed = status.CurrentHealthy - desired
			condition.Status, condition.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
		}
	}
	condition.ObservedGeneration = status.ObservedGeneration
	status.Conditions = slices.Clone(status.Conditions)
	if !meta.SetStatusCondition(&status.Conditions, condition) && sameCounts(status, &stored.Status) {
		return nil
	}
	d.writing = true
	defer func() { d.writing = false }()
	return d.UpdateStatus(&budget)
}

func sameCounts(a, b *policyv1.PodDisruptionBudgetStatus) bool {
	return a.ObservedGeneration == b.ObservedGeneration && a.ExpectedPods == b.ExpectedPods &&
		a.DesiredHealthy == b.DesiredHealthy && a.CurrentHealthy == b.CurrentHealthy &&
		a.DisruptionsAllowed == b.DisruptionsAllowed && len(a.DisruptedPods) == len(b.DisruptedPods)
}

// countHealthy also drops the evictions that have taken effect, or never will.
func (d *disruption) countHealthy(budget *policyv1.PodDisruptionBudget, pods []client.Object) {
	status := &budget.Status
	evicted := status.DisruptedPods
	status.CurrentHealthy, status.DisruptedPods = 0, nil
	for _, obj := range pods {
		pod := obj.(*corev1.Pod)
		switch at, ok := evicted[pod.Name]; {
		case pod.DeletionTimestamp != nil:
		case ok && at.Add(deletionTimeout).After(d.Now()):
			if status.DisruptedPods == nil {
				status.DisruptedPods = map[string]metav1.Time{}
			}
			status.DisruptedPods[pod.Name] = at
			d.queue.At(model.NameOf(budget), at.Add(deletionTimeout))
		case kube.PodReady(pod):
			status.CurrentHealthy++
		}
	}
}

func (d *disruption) required(spec *policyv1.PodDisruptionBudgetSpec, pods []client.Object) (expected, desired int32, err error) {
	switch {
	case spec.MaxUnavailable == nil && spec.MinAvailable == nil:
		return 0, 0, nil
	case spec.MaxUnavailable == nil && spec.MinAvailable.Type == intstr.Int:
		return int32(len(pods)), spec.MinAvailable.IntVal, nil
	}
	if expected, err = d.expected(pods); err != nil {
		return 0, 0, err
	}
	if spec.MaxUnavailable == nil {
		n, err := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, int(expected), true)
		return expected, int32(n), err
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, int(expected), true)
	return expected, max(0, expected-int32(n)), err
}

// expected adds up the scales of the pods' controllers. Bare pods add nothing.
func (d *disruption) expected(pods []client.Object) (total int32, err error) {
	seen, counted := map[types.UID]bool{}, map[types.UID]bool{}
	for _, pod := range pods {
		ref := metav1.GetControllerOfNoCopy(pod)
		if ref == nil || seen[ref.UID] {
			continue
		}
		seen[ref.UID] = true
		uid, scale, err := d.scale(pod.GetNamespace(), ref)
		if errors.Is(err, errNoController) {
			err = fmt.Errorf("%w for pod %q", err, pod.GetName())
		}
		if err != nil {
			return 0, err
		}
		if !counted[uid] {
			counted[uid], total = true, total+scale
		}
	}
	return total, nil
}

var errNoController = errors.New("found no controllers")

func (d *disruption) scale(namespace string, ref *metav1.OwnerReference) (types.UID, int32, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	owner := d.Get(kube.Key{Kind: kind.GroupKind(), Namespace: namespace, Name: ref.Name})
	if owner == nil || owner.GetUID() != ref.UID {
		return "", 0, errNoController
	}
	switch o := owner.(type) {
	case *appsv1.ReplicaSet:
		if parent := metav1.GetControllerOfNoCopy(o); parent != nil && parent.Kind == model.Deployment.Kind {
			if uid, replicas, err := d.scale(namespace, parent); !errors.Is(err, errNoController) {
				return uid, replicas, err
			}
		}
		return o.UID, ptr.Deref(o.Spec.Replicas, 1), nil
	case *appsv1.Deployment:
		return o.UID, ptr.Deref(o.Spec.Replicas, 1), nil
	case *appsv1.StatefulSet:
		return o.UID, ptr.Deref(o.Spec.Replicas, 1), nil
	case *corev1.ReplicationController:
		return o.UID, ptr.Deref(o.Spec.Replicas, 1), nil
	}
	answer, err := d.Send(&kube.Request{Verb: kube.Get, Kind: kind, Namespace: namespace, Name: ref.Name, Subresource: "scale"})
	if scale, ok := answer.(*autoscalingv1.Scale); ok {
		return ref.UID, scale.Spec.Replicas, nil
	}
	if kube.IsNotModelled(err) {
		return "", 0, err
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return "", 0, fmt.Errorf("%s does not implement the scale subresource", resource.GroupResource())
}
