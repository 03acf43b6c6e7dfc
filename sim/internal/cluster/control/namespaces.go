package control

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// namespaceGrace is how long the real controller waits before it empties a deleted namespace.
	namespaceGrace = 5 * time.Second
	defaultAccount = "default"
)

// namespaces gives each namespace its default service account, and empties those that are deleted.
type namespaces struct {
	model.Actor
	queue       *model.Queue[string]
	terminating map[string]bool
}

func startNamespaces(env *model.Env) {
	n := &namespaces{Actor: env.As("namespace-controller"), terminating: map[string]bool{}}
	n.queue = model.NewQueue(n.Actor, n.sync)
	for _, ns := range env.List(kube.NamespaceKind, "", nil) {
		n.queue.Add(ns.GetName())
	}
	model.Watch(env, model.Namespace, func(before, ns *corev1.Namespace) {
		switch {
		case ns == nil:
			delete(n.terminating, before.Name)
		case ns.DeletionTimestamp != nil:
			n.terminating[ns.Name] = true
			n.queue.After(ns.Name, namespaceGrace)
		case before == nil:
			n.queue.Add(ns.Name)
		}
	})
	env.WatchAll(func(c *kube.Change) {
		contentShrank := n.terminating[c.Key.Namespace] && c.Old != nil && (c.New == nil || len(c.New.GetFinalizers()) < len(c.Old.GetFinalizers()))
		if contentShrank || c.New == nil && c.Key.Kind == model.ServiceAccount.GroupKind() {
			n.queue.After(c.Key.Namespace, time.Second)
		}
	})
}

func (n *namespaces) sync(name string) error {
	ns := model.Get[*corev1.Namespace](n.Env, model.Namespace, "", name)
	switch {
	case ns == nil:
	case ns.DeletionTimestamp != nil:
		return n.finish(ns)
	case model.Get[*corev1.ServiceAccount](n.Env, model.ServiceAccount, name, defaultAccount) == nil:
		_, err := n.Create(model.ServiceAccount, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: defaultAccount}})
		return err
	}
	return nil
}

// finish deletes pods before everything else, so that they never outlive their network policies.
func (n *namespaces) finish(ns *corev1.Namespace) error {
	if !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	left := remainingContent{resources: map[string]int{}, finalizers: map[string]int{}}
	n.empty(ns.Name, model.Pod, &left)
	podsStay := len(left.resources) > 0
	if podsStay {
		// Kubernetes 1.34 leaves pods out of the conditions, which then read as if nothing were left.
		left.resources, left.finalizers = nil, nil
	} else if len(left.failures) == 0 {
		for _, kind := range n.Kinds() {
			n.empty(ns.Name, kind, &left)
		}
	}
	if conditions := left.conditions(ns.Status.Conditions, n.Timestamp()); !slices.Equal(conditions, ns.Status.Conditions) {
		updated := *ns
		updated.Status.Conditions = conditions
		stored, err := n.Update(&updated, "status")
		if err != nil {
			return err
		}
		ns = stored.(*corev1.Namespace)
	}
	if podsStay || len(left.resources)+len(left.failures) > 0 {
		return errors.Join(left.failures...)
	}
	finished := ns.DeepCopy()
	finished.Spec.Finalizers = slices.DeleteFunc(finished.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err := n.Update(finished, "finalize")
	return err
}

// empty deletes a namespace's objects of one kind, and records in left those that remain.
func (n *namespaces) empty(namespace string, kind schema.GroupVersionKind, left *remainingContent) {
	for _, obj := range n.List(kind.GroupKind(), namespace, nil) {
		if obj.GetDeletionTimestamp() != nil {
			continue
		}
		if err := n.DeleteWith(obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil {
			left.failures = append(left.failures, errors.Unwrap(err))
			return
		}
	}
	for _, obj := range n.List(kind.GroupKind(), namespace, nil) {
		mapping, err := n.Mapper().RESTMapping(kind.GroupKind())
		if err != nil {
			left.failures = append(left.failures, err)
			return
		}
		left.resources[mapping.Resource.Resource+"."+kind.Group]++
		for _, finalizer := range obj.GetFinalizers() {
			left.finalizers[finalizer]++
		}
	}
}
