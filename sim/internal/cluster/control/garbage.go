package control

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// garbageCollector follows owner references, under all three propagation policies.
type garbageCollector struct {
	model.Actor
	queue *model.Queue[kube.Key]
	// strays tracks the objects that are created again and again for an owner that has gone.
	strays map[kube.Key]stray
}

type stray struct {
	times int
	last  time.Time
}

// An object that comes back strayLimit times in a row is then collected only once every strayPace, so
// that the loop stays cheap. The real collector's rate limit slows such a loop too.
const (
	strayLimit = 10
	strayPace  = 2 * time.Second
)

func startGarbageCollector(env *model.Env) {
	g := &garbageCollector{Actor: env.As("garbage-collector"), strays: map[kube.Key]stray{}}
	g.queue = model.NewQueue(g.Actor, g.sync)
	env.WatchAll(g.changed)
}

func (g *garbageCollector) changed(c *kube.Change) {
	if c.Subresource == "status" && c.New != nil {
		return
	}
	if c.Old != nil {
		for _, ref := range c.Old.GetOwnerReferences() {
			if owner, _ := g.owner(c.Old, &ref); owner != nil && awaitsDependents(owner) {
				g.queue.AddSized(kube.KeyOf(owner), len(g.Dependents(ref.UID)))
			}
		}
	}
	if c.New == nil {
		for _, dependent := range g.Dependents(c.Old.GetUID()) {
			g.queue.Add(kube.KeyOf(dependent))
		}
		return
	}
	if awaitsDependents(c.New) || orphansDependents(c.New) {
		g.queue.Add(c.Key)
	} else if gone, waiting := g.lostOwners(c.New); len(gone)+len(waiting) > 0 && g.keepsComingBack(c) {
		g.queue.After(c.Key, strayPace)
	} else if len(gone)+len(waiting) > 0 {
		g.queue.Add(c.Key)
	}
}

func (g *garbageCollector) keepsComingBack(c *kube.Change) bool {
	key := c.Key
	key.Name = cmp.Or(c.New.GetGenerateName(), key.Name)
	s := g.strays[key]
	if c.At.Sub(s.last) > 2*strayPace {
		s.times = 0
	}
	if c.Old == nil {
		s = stray{s.times + 1, c.At}
		g.strays[key] = s
	}
	return s.times > strayLimit
}

func awaitsDependents(obj client.Object) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents)
}

func orphansDependents(obj client.Object) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// owner follows a reference. One to a kind that is not served, or from a
// cluster-scoped object to a namespaced kind, cannot be judged and is left alone.
func (g *garbageCollector) owner(obj client.Object, ref *metav1.OwnerReference) (owner client.Object, judged bool) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	for _, namespace := range [...]string{obj.GetNamespace(), ""} {
		if owner := g.Get(kube.Key{Kind: kind.GroupKind(), Namespace: namespace, Name: ref.Name}); owner != nil && owner.GetUID() == ref.UID {
			return owner, true
		}
	}
	mapping, err := g.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
	return nil, err == nil && (obj.GetNamespace() != "" || mapping.Scope.Name() == meta.RESTScopeNameRoot)
}

func (g *garbageCollector) lostOwners(obj client.Object) (gone, waiting []types.UID) {
	for _, ref := range obj.GetOwnerReferences() {
		switch owner, judged := g.owner(obj, &ref); {
		case owner == nil && judged:
			gone = append(gone, ref.UID)
		case owner != nil && awaitsDependents(owner):
			waiting = append(waiting, ref.UID)
		}
	}
	return gone, waiting
}

func (g *garbageCollector) sync(key kube.Key) error {
	switch obj := g.Get(key); {
	case obj == nil:
		return nil
	case orphansDependents(obj):
		for _, dependent := range slices.Clone(g.Dependents(obj.GetUID())) {
			if err := g.disown(dependent, obj.GetUID()); err != nil {
				return err
			}
		}
		return g.RemoveFinalizer(obj, metav1.FinalizerOrphanDependents)
	case awaitsDependents(obj):
		return g.deleteDependents(obj)
	default:
		return g.collect(obj)
	}
}

func (g *garbageCollector) deleteDependents(owner client.Object) error {
	for _, dependent := range slices.Clone(g.Dependents(owner.GetUID())) {
		if err := g.collect(dependent); err != nil {
			return err
		}
	}
	for _, dependent := range g.Dependents(owner.GetUID()) {
		for _, ref := range dependent.GetOwnerReferences() {
			if ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false) {
				return nil
			}
		}
	}
	return g.RemoveFinalizer(owner, metav1.FinalizerDeleteDependents)
}

// collect deletes an object that has no owner left, or else removes its references to the owners that have gone.
func (g *garbageCollector) collect(obj client.Object) error {
	gone, waiting := g.lostOwners(obj)
	switch lost := slices.Concat(gone, waiting); {
	case len(lost) == 0 || obj.GetDeletionTimestamp() != nil:
		return nil
	case len(lost) < len(obj.GetOwnerReferences()):
		return g.disown(obj, lost...)
	case len(waiting) == 0 || len(g.Dependents(obj.GetUID())) == 0:
		policy := metav1.DeletePropagationBackground
		if slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents) {
			policy = metav1.DeletePropagationOrphan
		} else if slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents) {
			policy = metav1.DeletePropagationForeground
		}
		return g.DeleteWith(obj, metav1.DeleteOptions{PropagationPolicy: &policy})
	}
	if slices.ContainsFunc(g.Dependents(obj.GetUID()), awaitsDependents) {
		// Owners in a cycle would wait for each other.
		if _, err := model.Edit(g.Actor, obj, unblockOwners); err != nil {
			return err
		}
	}
	return g.DeleteWith(obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}

func unblockOwners(obj client.Object) {
	refs := obj.GetOwnerReferences()
	for i := range refs {
		refs[i].BlockOwnerDeletion = new(false)
	}
	obj.SetOwnerReferences(refs)
}

func (g *garbageCollector) disown(obj client.Object, owners ...types.UID) error {
	_, err := model.Edit(g.Actor, obj, func(o client.Object) {
		o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return slices.Contains(owners, ref.UID)
		}))
	})
	return client.IgnoreNotFound(err)
}
