package model

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Actor is an Env that writes under one model's name. The body of an update may
// be a shallow copy of the stored object, sharing all that it leaves alone.
type Actor struct {
	*Env
	Name string
}

// As returns the actor of that name.
func (e *Env) As(name string) Actor { return Actor{e, name} }

// Send makes a call.
func (a Actor) Send(r *kube.Request) (client.Object, error) {
	r.Actor = a.Name
	response, err := a.Do(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", a.Name, r, err)
	}
	return response.Object, nil
}

func request(verb kube.Verb, obj client.Object) *kube.Request {
	return &kube.Request{
		Verb: verb, Kind: obj.GetObjectKind().GroupVersionKind(),
		Namespace: obj.GetNamespace(), Name: obj.GetName(),
	}
}

// Create makes an object, which must share nothing with a stored one.
func (a Actor) Create(kind schema.GroupVersionKind, obj client.Object) (client.Object, error) {
	obj.GetObjectKind().SetGroupVersionKind(kind)
	r := request(kube.Create, obj)
	r.Object = obj
	return a.Send(r)
}

// IgnoreTerminating drops the error from creating something in a terminating namespace, since no retry can succeed.
func IgnoreTerminating(err error) error {
	if err != nil && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

// Update replaces an object, or one of its subresources.
func (a Actor) Update(obj client.Object, subresource string) (client.Object, error) {
	r := request(kube.Update, obj)
	r.Object, r.Subresource = obj, subresource
	return a.Send(r)
}

// UpdateStatus replaces an object's status.
func (a Actor) UpdateStatus(obj client.Object) error {
	_, err := a.Update(obj, "status")
	return err
}

// Edit updates an object with what edit does to a deep copy of it.
func Edit[T client.Object](a Actor, obj T, edit func(T)) (T, error) {
	changed := obj.DeepCopyObject().(T)
	edit(changed)
	stored, err := a.Update(changed, "")
	if result, ok := stored.(T); ok {
		return result, err
	}
	return obj, err
}

// RemoveFinalizer takes a finalizer off an object that has it.
func (a Actor) RemoveFinalizer(obj client.Object, finalizer string) error {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		return nil
	}
	_, err := Edit(a, obj, func(o client.Object) {
		o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(f string) bool { return f == finalizer }))
	})
	return client.IgnoreNotFound(err)
}

// Delete deletes the object with that UID, if it still exists.
func (a Actor) Delete(obj client.Object) error { return a.DeleteWith(obj, metav1.DeleteOptions{}) }

// DeleteNow is Delete with no grace period.
func (a Actor) DeleteNow(obj client.Object) error {
	return a.DeleteWith(obj, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}

// DeleteWith is Delete with options.
func (a Actor) DeleteWith(obj client.Object, options metav1.DeleteOptions) error {
	r := request(kube.Delete, obj)
	r.Delete = options
	r.Delete.Preconditions = metav1.NewUIDPreconditions(string(obj.GetUID()))
	if _, err := a.Send(r); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// Disrupt sets a pod's DisruptionTarget condition, and then deletes the pod.
func (a Actor) Disrupt(pod *corev1.Pod, reason, message string) error {
	marked := WithCondition(pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message,
	}, a.Timestamp())
	if err := a.UpdateStatus(marked); err != nil {
		return err
	}
	return a.Delete(pod)
}
