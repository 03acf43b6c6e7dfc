package control

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// autoscalerPeriod is how often the real controller looks at each autoscaler.
const autoscalerPeriod = 15 * time.Second

type autoscaler = autoscalingv2.HorizontalPodAutoscaler

// autoscalers keeps each target within its bounds, which is all that a cluster without metrics can do.
type autoscalers struct {
	model.Actor
	queue    *model.Queue[model.Name]
	byTarget map[kube.Key]*model.Set[string, model.Name]
}

func startAutoscalers(env *model.Env) {
	a := &autoscalers{Actor: env.As("horizontal-pod-autoscaler"), byTarget: map[kube.Key]*model.Set[string, model.Name]{}}
	a.queue = model.NewQueue(a.Actor, a.sync)
	model.Watch(env, model.Autoscaler, func(before, hpa *autoscaler) {
		if before != nil {
			model.RemoveFrom(a.byTarget, kube.ScaleTarget(before), before.Name)
		}
		if hpa != nil {
			model.PutIn(a.byTarget, kube.ScaleTarget(hpa), hpa.Name, model.NameOf(hpa))
			a.queue.After(model.NameOf(hpa), autoscalerPeriod)
		}
	})
	env.WatchAll(func(c *kube.Change) {
		if len(a.byTarget) == 0 || c.Subresource == "status" {
			return
		}
		for _, name := range a.byTarget[c.Key].Values() {
			a.queue.After(name, time.Duration(a.Rand(a.Name).Int64N(int64(autoscalerPeriod))))
		}
	})
}

func (a *autoscalers) sync(name model.Name) error {
	stored := model.Get[*autoscaler](a.Env, model.Autoscaler, name.Namespace, name.Name)
	if stored == nil {
		return nil
	}
	hpa := stored.DeepCopy()
	err := a.keepInBounds(hpa)
	if equality.Semantic.DeepEqual(&hpa.Status, &stored.Status) {
		return err
	}
	return errors.Join(err, a.UpdateStatus(hpa))
}

// keepInBounds edits the status to say what it did.
func (a *autoscalers) keepInBounds(hpa *autoscaler) error {
	scale, err := a.scale(kube.Get, kube.ScaleTarget(hpa), nil)
	if kube.IsNotModelled(err) {
		return err
	} else if err != nil {
		a.setCondition(hpa, autoscalingv2.AbleToScale, false, "FailedGetScale", "the target's scale cannot be read: "+err.Error())
		return nil
	}
	current, least := scale.Spec.Replicas, ptr.Deref(hpa.Spec.MinReplicas, 1)
	desired := min(max(current, least), hpa.Spec.MaxReplicas)
	hpa.Status.CurrentReplicas = current
	if current != desired && current != 0 {
		scale = scale.DeepCopy()
		scale.Spec.Replicas = desired
		if _, err := a.scale(kube.Update, kube.ScaleTarget(hpa), scale); err != nil {
			a.setCondition(hpa, autoscalingv2.AbleToScale, false, "FailedUpdateScale", "the target's scale cannot be written: "+err.Error())
			return err
		}
		hpa.Status.DesiredReplicas, hpa.Status.LastScaleTime = desired, new(a.Timestamp())
		a.setCondition(hpa, autoscalingv2.AbleToScale, true, "SucceededRescale", fmt.Sprint("the target was scaled to ", desired))
		return nil
	}
	a.setCondition(hpa, autoscalingv2.AbleToScale, true, "SucceededGetScale", "the target's scale was read")
	if current == 0 {
		hpa.Status.DesiredReplicas = 0
		a.setCondition(hpa, autoscalingv2.ScalingActive, false, "ScalingDisabled", "the target has no replicas")
		return nil
	}
	source := autoscalingv2.ResourceMetricSourceType
	if len(hpa.Spec.Metrics) > 0 {
		source = hpa.Spec.Metrics[0].Type
	}
	a.setCondition(hpa, autoscalingv2.ScalingActive, false, "FailedGet"+string(source)+"Metric", "the cluster serves no metrics")
	a.Unmodelled(hpa, "there are no metrics, so an autoscaler only keeps its target within its bounds")
	return nil
}

func (a *autoscalers) scale(verb kube.Verb, target kube.Key, body *autoscalingv1.Scale) (*autoscalingv1.Scale, error) {
	mapping, err := a.Mapper().RESTMapping(target.Kind)
	if err != nil {
		return nil, err
	}
	r := &kube.Request{Verb: verb, Kind: mapping.GroupVersionKind, Namespace: target.Namespace, Name: target.Name, Subresource: "scale"}
	if body != nil {
		r.Object = body
	}
	answer, err := a.Send(r)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	return answer.(*autoscalingv1.Scale), nil
}

func (a *autoscalers) setCondition(hpa *autoscaler, t autoscalingv2.HorizontalPodAutoscalerConditionType, holds bool, reason, message string) {
	conditions := &hpa.Status.Conditions
	i := slices.IndexFunc(*conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Type == t })
	if i < 0 {
		i, *conditions = len(*conditions), append(*conditions, autoscalingv2.HorizontalPodAutoscalerCondition{Type: t})
	}
	c := &(*conditions)[i]
	if status := model.Status(holds); c.Status != status {
		c.Status, c.LastTransitionTime = status, a.Timestamp()
	}
	c.Reason, c.Message = reason, message
}
