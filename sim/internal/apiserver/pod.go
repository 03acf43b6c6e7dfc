package apiserver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// bodyAs reads the body of a subresource that has a kind of its own.
func bodyAs[T any](c *call) (*T, error) {
	if body, ok := any(c.req.Object).(*T); ok {
		return body, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(c.req.Object)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return contentAs[T](c, content)
}

func contentAs[T any](c *call, content map[string]any) (*T, error) {
	body := new(T)
	if err := c.decoder.Decode(reflect.ValueOf(body).Elem(), content); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("reading the body of %s: %v", c.req, err))
	}
	return body, nil
}

func (c *call) bind() (res kube.Response, err error) {
	binding, err := bodyAs[corev1.Binding](c)
	if err != nil {
		return res, err
	}
	if err := c.admitToNamespace(c.key.Name); err != nil {
		return res, err
	}
	if err := c.callAllWebhooks(admissionv1.Create, nil, nil); err != nil {
		return res, err
	}
	if binding.Name != c.key.Name {
		return res, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	}
	if binding.Target.Name == "" {
		return res, field.Required(field.NewPath("target", "name"), "")
	}
	old, err := c.existing()
	if err != nil {
		return res, err
	}
	pod := *old.(*corev1.Pod)
	var problem error
	switch {
	case binding.UID != "" && binding.UID != pod.UID:
		return res, c.checkUID(binding.UID, old)
	case binding.ResourceVersion != "" && binding.ResourceVersion != pod.ResourceVersion:
		return res, c.modified()
	case pod.DeletionTimestamp != nil:
		problem = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		problem = fmt.Errorf("pod %v is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		problem = fmt.Errorf("pod %v has non-empty .spec.schedulingGates", pod.Name)
	}
	if problem != nil {
		return res, apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, pod.Name, problem)
	}
	pod.Spec.NodeName = binding.Target.Name
	if len(binding.Annotations) > 0 {
		pod.Annotations = maps.Clone(binding.Annotations)
		maps.Insert(pod.Annotations, maps.All(old.GetAnnotations()))
		maps.Copy(pod.Annotations, binding.Annotations)
	}
	c.setCondition(&pod, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue})
	_, err = c.commit(&pod)
	return res, err
}

// setCondition edits a shallow copy of a pod.
func (c *call) setCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.LastTransitionTime = shape.Stamp(c.Now())
	conditions := slices.Clone(pod.Status.Conditions)
	i := slices.IndexFunc(conditions, func(other corev1.PodCondition) bool { return other.Type == condition.Type })
	if i < 0 {
		pod.Status.Conditions = append(conditions, condition)
		return
	}
	if conditions[i].Status == condition.Status {
		condition.LastTransitionTime = conditions[i].LastTransitionTime
	}
	conditions[i], pod.Status.Conditions = condition, conditions
}
