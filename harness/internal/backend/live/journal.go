package live

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// journal keeps a run's events until they can be put in order.
type journal struct {
	timeline *timeline
	// changes are in order of arrival, which matches the order of commits only within a kind.
	changes []*kube.Change
	others  []placed
}

// placed is an event that happened after the commit of a revision.
type placed struct {
	event    kube.Event
	revision uint64
}

// open returns a creation for each object that exists already. It leaves out the control
// plane's hundreds of roles and the like, which no scenario is about.
func (j *journal) open(api kube.API) []*kube.Change {
	var created []*kube.Change
	for _, kind := range api.Kinds() {
		switch kind.Group {
		case "rbac.authorization.k8s.io", "flowcontrol.apiserver.k8s.io", "apiregistration.k8s.io", "apiextensions.k8s.io":
			continue
		}
		for _, obj := range api.List(kind.GroupKind(), "", nil) {
			c := &kube.Change{Origin: kube.Origin{Actor: actorCluster}, Verb: kube.Create, Key: kube.KeyOf(obj), New: obj, Revision: kube.RevisionOf(obj)}
			if c.At = j.timeline.timeOf(c.Revision); !kube.IsEventOrLease(c.Key.Kind) || kube.IsNodeLease(c.Key) {
				created = append(created, c)
			}
		}
	}
	return created
}

// isHeartbeat reports whether a change only shows that a node or a control-plane component is alive.
func isHeartbeat(c *kube.Change) bool {
	return kube.IsNodeLease(c.Key) && c.Old != nil && c.New != nil || c.Key.Kind == kube.LeaseKind && c.Key.Namespace == metav1.NamespaceSystem
}

// addChange keeps a copy, since its origin is filled in later.
func (j *journal) addChange(c *kube.Change) { j.changes = append(j.changes, new(*c)) }

// add stamps an event.
func (j *journal) add(e kube.Event) {
	now := j.timeline.now()
	e.When().At = now.at
	j.others = append(j.others, placed{e, now.revision})
}

// attribute marks the changes that a call made with its origin, and reports whether there were any.
func (j *journal) attribute(o *outcome) (committed bool) {
	if o.after <= o.before {
		return false
	}
	began := j.timeline.timeOf(o.before + 1)
	for _, c := range slices.Backward(j.changes) {
		if c.At.Before(began) {
			break
		}
		if c.Actor == actorCluster && o.caused(c) {
			c.Origin, c.Verb, c.Subresource, committed = o.request.Origin, o.request.Verb, o.request.Subresource, true
		}
	}
	return committed
}

// replay hands out everything in its true order.
func (j *journal) replay(to func(kube.Event)) {
	changes := j.changes
	slices.SortStableFunc(changes, func(a, b *kube.Change) int { return cmp.Compare(a.Revision, b.Revision) })
	upTo := func(revision uint64) {
		for ; len(changes) > 0 && changes[0].Revision <= revision; changes = changes[1:] {
			changes[0].At = j.timeline.timeOf(changes[0].Revision)
			to(changes[0])
		}
	}
	for _, p := range j.others {
		upTo(p.revision)
		to(p.event)
	}
	upTo(j.timeline.now().revision)
}
