package apiserver

import (
	"strconv"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stored returns the object at its storage version, or nil.
func (c *call) stored() rules.Object {
	if c.kind.traits.Custom {
		return c.customResources[c.key]
	}
	obj, _ := c.store.Get(c.key).(rules.Object)
	return obj
}

// current returns the object at the version of the call, or nil.
func (c *call) current() (rules.Object, error) {
	if obj := c.stored(); obj != nil {
		return c.kind.Import(obj)
	}
	return nil, nil
}

// existing is current for calls that need the object.
func (c *call) existing() (rules.Object, error) {
	obj, err := c.current()
	if obj == nil && err == nil {
		err = c.notFound()
	}
	return obj, err
}

// commit stores an object, unless that changes nothing or this is a dry run,
// and returns what readers see.
func (c *call) commit(obj rules.Object) (client.Object, error) {
	kind, old, oldView := c.kind.stored, c.stored(), c.store.Get(c.key)
	obj, err := kind.Import(obj)
	if err != nil {
		return nil, err
	}
	if old != nil && c.isNoOp(obj, old) {
		if c.replayed != nil {
			return kind.Publish(obj, old, oldView)
		}
		return oldView, nil
	}
	if !c.dryRun {
		obj.SetResourceVersion(strconv.FormatUint(c.revision+1, 10))
	}
	view, err := kind.Publish(obj, old, oldView)
	if err != nil || c.dryRun {
		return view, err
	}
	if kind.traits.Custom {
		c.customResources[c.key] = obj
	}
	if delete(c.defaultedOnRead, c.key); c.setsDefaultedOnRead {
		c.defaultedOnRead[c.key] = true
	}
	c.appendHistory()
	if c.redefined != nil {
		c.latest.Store(c.redefined.kinds)
	}
	c.put(view)
	if c.redefined != nil {
		c.migrate(c.redefined.instances)
	}
	return view, nil
}

// isNoOp reports whether a real server would find that it has nothing to write.
func (c *call) isNoOp(obj, old rules.Object) bool {
	before := *rules.Meta(old)
	if c.replayed != nil {
		before.ManagedFields = c.replayed
	}
	return sameMeta(rules.Meta(obj), &before) && c.kind.stored.SameContent(obj, old, true) && !c.defaultedOnRead[c.key] && !c.setsDefaultedOnRead && !c.changesOwnership()
}

func (c *call) remove() {
	if !c.dryRun {
		c.undefine()
		delete(c.customResources, c.key)
		delete(c.histories, c.key)
		delete(c.defaultedOnRead, c.key)
		c.put(nil)
	}
}

func (c *call) put(view client.Object) {
	c.revision++
	if c.key.Kind.Group == rbacv1.GroupName {
		c.policy = nil
	}
	if kube.IsNodeLease(c.key) {
		view = c.leaseWritten(view)
	}
	change := &kube.Change{
		Stamp: kube.Stamp{At: c.Now()}, Origin: c.req.Origin, Verb: c.req.Verb, Subresource: c.req.Subresource,
		Key: c.key, Old: c.store.Put(c.key, view), New: view, Revision: c.revision,
	}
	for _, f := range c.subscribers {
		f(change)
	}
}
