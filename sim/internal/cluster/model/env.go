// Package model is what the models of Kubernetes' own components share: a way
// to watch, a way to write, a work queue and a few indexes.
package model

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Env is the cluster as the models see it.
type Env struct {
	kube.API
	kube.Clock
	// Fail ends the run without a verdict.
	Fail func(error)
	// Notes, if set, gets the notes from Unmodelled.
	Notes func(string)

	byKind     map[schema.GroupKind][]func(*kube.Change)
	everyKind  []func(*kube.Change)
	dependents map[types.UID]*Set[types.UID, client.Object]
	// noted holds the gaps that Unmodelled has named.
	noted map[string]bool
}

// NewEnv subscribes to api once, on behalf of all models.
func NewEnv(api kube.API, clock kube.Clock, fail func(error)) *Env {
	e := &Env{
		API: api, Clock: clock, Fail: fail,
		byKind:     map[schema.GroupKind][]func(*kube.Change){},
		dependents: map[types.UID]*Set[types.UID, client.Object]{},
		noted:      map[string]bool{},
	}
	api.Subscribe(e.dispatch)
	return e
}

func (e *Env) dispatch(c *kube.Change) {
	e.indexOwners(c)
	for _, f := range e.byKind[c.Key.Kind] {
		f(c)
	}
	for _, f := range e.everyKind {
		f(c)
	}
}

// Unmodelled adds a note to the run's result that a real cluster would act on an object and
// the simulated one does not. The gap is a clause, such as "no load balancer is made". Each
// gap is noted once, with its first object. A watcher may call this.
func (e *Env) Unmodelled(obj client.Object, gap string) {
	if e.Notes != nil && !e.noted[gap] {
		e.noted[gap] = true
		e.Notes(kube.GapNote + gap + " (first met at " + kube.KeyOf(obj).String() + ").")
	}
}

// WatchAll calls f after every commit. Like any watcher, f must not write.
func (e *Env) WatchAll(f func(*kube.Change)) { e.everyKind = append(e.everyKind, f) }

// WatchKind calls f after each commit to a kind.
func (e *Env) WatchKind(kind schema.GroupVersionKind, f func(*kube.Change)) {
	e.byKind[kind.GroupKind()] = append(e.byKind[kind.GroupKind()], f)
}

// Watch is WatchKind for typed objects. Before is nil for a creation, and after
// for a removal.
func Watch[T client.Object](e *Env, kind schema.GroupVersionKind, f func(before, after T)) {
	e.WatchKind(kind, func(c *kube.Change) {
		before, _ := c.Old.(T)
		after, _ := c.New.(T)
		f(before, after)
	})
}

// Get returns a stored object, or nil.
func Get[T client.Object](e *Env, kind schema.GroupVersionKind, namespace, name string) T {
	obj, _ := e.Get(kube.Key{Kind: kind.GroupKind(), Namespace: namespace, Name: name}).(T)
	return obj
}

// Timestamp is now, at the resolution that an API server stores.
func (e *Env) Timestamp() metav1.Time { return metav1.NewTime(e.Now().Truncate(time.Second)) }

// Dependents lists the objects that name an owner. The slice changes with the
// next commit, so a caller that writes copies it first.
func (e *Env) Dependents(owner types.UID) []client.Object { return e.dependents[owner].Values() }

// Controlled lists the objects of one type whose controller is owner.
func Controlled[T client.Object](e *Env, owner client.Object) []T {
	dependents := e.Dependents(owner.GetUID())
	out := make([]T, 0, len(dependents))
	for _, d := range dependents {
		if t, ok := d.(T); ok && d.GetNamespace() == owner.GetNamespace() && metav1.IsControlledBy(d, owner) {
			out = append(out, t)
		}
	}
	return out
}

func (e *Env) indexOwners(c *kube.Change) {
	var owners []metav1.OwnerReference
	if c.New != nil {
		owners = c.New.GetOwnerReferences()
	}
	if c.Old != nil {
		for _, ref := range c.Old.GetOwnerReferences() {
			if !namesOwner(owners, ref.UID) || c.Old.GetUID() != c.New.GetUID() {
				RemoveFrom(e.dependents, ref.UID, c.Old.GetUID())
			}
		}
	}
	for _, ref := range owners {
		PutIn(e.dependents, ref.UID, c.New.GetUID(), c.New)
	}
}

// namesOwner reports whether one of refs is to uid.
func namesOwner(refs []metav1.OwnerReference, uid types.UID) bool {
	for i := range refs {
		if refs[i].UID == uid {
			return true
		}
	}
	return false
}
