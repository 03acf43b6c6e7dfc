package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// controller is what all workload controllers do alike: it syncs an owner of
// type O when it or one of its children changes, and adopts and releases children.
type controller[O, C client.Object] struct {
	model.Actor
	kind, childKind schema.GroupVersionKind
	queue           *model.Queue[model.Name]
	selectors       model.Selectors
	// unclaimed marks the owners for which a child may need adopting or releasing.
	unclaimed map[model.Name]bool
	// writing is the owner whose status is being written, which needs no further sync.
	writing types.UID
	// ignores selects the changes to children that need no sync.
	ignores func(*kube.Change) bool
}

func newController[C, O client.Object](actor model.Actor, kind, childKind schema.GroupVersionKind,
	selector func(O) *metav1.LabelSelector, sync func(O) error,
) *controller[O, C] {
	c := &controller[O, C]{Actor: actor, kind: kind, childKind: childKind, unclaimed: map[model.Name]bool{}, ignores: countsTheSame}
	c.queue = model.NewQueue(actor, func(name model.Name) error {
		owner, ok := c.Get(kube.Key{Kind: kind.GroupKind(), Namespace: name.Namespace, Name: name.Name}).(O)
		if !ok {
			return nil
		}
		if c.unclaimed[name] && owner.GetDeletionTimestamp() == nil {
			if err := c.claim(owner); err != nil {
				return err
			}
			delete(c.unclaimed, name)
		}
		return sync(owner)
	})
	actor.WatchKind(kind, func(change *kube.Change) {
		name := model.Name{Namespace: change.Key.Namespace, Name: change.Key.Name}
		if change.New == nil {
			c.selectors.Remove(name.Namespace, name.Name)
			delete(c.unclaimed, name)
			return
		}
		// Only a ReplicationController's selector can be edited.
		if change.Old == nil || kind == model.ReplicationController && change.Subresource != "status" {
			c.selectors.Put(name.Namespace, name.Name, kube.Selector(selector(change.New.(O))))
			c.unclaimed[name] = true
		}
		if change.New.GetUID() != c.writing {
			c.add(name, change.New.GetUID())
		}
	})
	actor.WatchKind(childKind, c.childChanged)
	return c
}

func (c *controller[O, C]) children(owner O) []C { return model.Controlled[C](c.Env, owner) }

func (c *controller[O, C]) add(name model.Name, uid types.UID) {
	c.queue.AddSized(name, len(c.Dependents(uid)))
}

func countsTheSame(change *kube.Change) bool {
	before, _ := change.Old.(*corev1.Pod)
	after, _ := change.New.(*corev1.Pod)
	return model.CountsTheSame(before, after)
}

func (c *controller[O, C]) childChanged(change *kube.Change) {
	if c.ignores(change) {
		return
	}
	relabelled := change.Old != nil && change.New != nil && !maps.Equal(change.Old.GetLabels(), change.New.GetLabels())
	for _, child := range [...]client.Object{change.Old, change.New} {
		if child == nil {
			continue
		}
		if ref := metav1.GetControllerOfNoCopy(child); ref != nil && ref.Kind == c.kind.Kind {
			name := model.Name{Namespace: child.GetNamespace(), Name: ref.Name}
			if c.add(name, ref.UID); relabelled {
				c.unclaimed[name] = true
			}
		} else if ref == nil {
			for _, owner := range c.selectors.Matching(child.GetNamespace(), child.GetLabels()) {
				name := model.Name{Namespace: child.GetNamespace(), Name: owner}
				c.unclaimed[name] = true
				c.queue.Add(name)
			}
		}
	}
}

func (c *controller[O, C]) claim(owner O) error {
	selector := c.selectors.Get(owner.GetNamespace(), owner.GetName())
	for _, child := range c.children(owner) {
		if selector.Matches(labels.Set(child.GetLabels())) {
			continue
		}
		if _, err := model.Edit(c.Actor, child, func(child C) {
			child.SetOwnerReferences(withoutOwner(child.GetOwnerReferences(), owner.GetUID()))
		}); err != nil {
			return err
		}
	}
	return c.adopt(owner, c.childKind)
}

func (c *controller[O, C]) adopt(owner O, kind schema.GroupVersionKind) error {
	for _, child := range c.List(kind.GroupKind(), owner.GetNamespace(), c.selectors.Get(owner.GetNamespace(), owner.GetName())) {
		if metav1.GetControllerOfNoCopy(child) != nil || child.GetDeletionTimestamp() != nil {
			continue
		}
		if pod, ok := child.(*corev1.Pod); ok && c.kind == model.StatefulSet && ordinalOf(owner.GetName(), pod.Name) < 0 {
			continue
		}
		if _, err := model.Edit(c.Actor, child, func(child client.Object) {
			child.SetOwnerReferences(append(withoutOwner(child.GetOwnerReferences(), owner.GetUID()), *metav1.NewControllerRef(owner, c.kind)))
		}); err != nil {
			return err
		}
	}
	return nil
}

func withoutOwner(refs []metav1.OwnerReference, uid types.UID) []metav1.OwnerReference {
	return slices.DeleteFunc(refs, func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}

func (c *controller[O, C]) writeStatus(owner O) error {
	c.writing = owner.GetUID()
	defer func() { c.writing = "" }()
	return c.UpdateStatus(owner)
}

// newPod makes a pod from an owner's template, sharing nothing with it.
func (c *controller[O, C]) newPod(owner O, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
		Labels: labels.Merge(template.Labels, nil), Annotations: maps.Clone(template.Annotations),
		Finalizers:      slices.Clone(template.Finalizers),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, c.kind)},
	}}
	template.Spec.DeepCopyInto(&pod.Spec)
	return pod
}

// available reports whether a pod has been ready for minReadySeconds. If it is ready
// but not for that long, the owner is synced again at that time.
func (c *controller[O, C]) available(owner O, pod *corev1.Pod, minReadySeconds int32) bool {
	ready := kube.PodCondition(pod, corev1.PodReady)
	if ready == nil || ready.Status != corev1.ConditionTrue {
		return false
	}
	if at := ready.LastTransitionTime.Add(model.Seconds(minReadySeconds)); minReadySeconds > 0 && at.After(c.Now()) {
		c.queue.At(model.NameOf(owner), at)
		return false
	}
	return true
}
