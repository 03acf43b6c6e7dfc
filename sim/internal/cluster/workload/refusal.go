package workload

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (c *controller[O, C]) makePod(owner O, pod *corev1.Pod) error {
	return c.createFor(owner, model.Pod, pod)
}

// createFor creates a child, and records a refusal as an Event, which is all that most workloads show of it.
func (c *controller[O, C]) createFor(owner O, kind schema.GroupVersionKind, obj client.Object) error {
	_, err := c.Create(kind, obj)
	if model.IgnoreTerminating(err) == nil || apierrors.IsAlreadyExists(err) || kube.IsNotModelled(err) {
		return err
	}
	name, now := fmt.Sprintf("%.200s.%.8s", owner.GetName(), owner.GetUID()), c.Timestamp()
	repeat := func(e *corev1.Event) {
		e.Count, e.LastTimestamp, e.Message = e.Count+1, now, "Error creating: "+cmp.Or(errors.Unwrap(err), err).Error()
	}
	// As in a real controller, an Event that cannot be written is dropped.
	if known := model.Get[*corev1.Event](c.Env, model.Event, owner.GetNamespace(), name); known != nil {
		_, _ = model.Edit(c.Actor, known, repeat)
		return err
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: name}, InvolvedObject: referenceTo(owner),
		Type: corev1.EventTypeWarning, Reason: "FailedCreate", Source: corev1.EventSource{Component: c.Name}, FirstTimestamp: now,
	}
	repeat(event)
	_, _ = c.Create(model.Event, event)
	return err
}

func referenceTo(obj client.Object) corev1.ObjectReference {
	ref := corev1.ObjectReference{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
	ref.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	return ref
}
