package apiserver

import (
	"maps"
	"slices"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A commit for each renewal of each node's Lease would make idle time costly. So
// the server is told only when a kubelet starts and stops, and works out the last
// renewal when the Lease is read. Renewals become commits once something watches them.

// kubeletFields is what a kubelet owns of its Lease.
const kubeletFields = `{"f:metadata":{"f:ownerReferences":{}},"f:spec":{"f:holderIdentity":{},"f:leaseDurationSeconds":{},"f:renewTime":{}}}`

// heartbeats holds the heartbeat of each node, by name. watched is set once something watches nodes' Leases.
type heartbeats struct {
	nodeHeartbeats map[string]*heartbeat
	watched        bool
}

// renewal is one heartbeat, by the server's clock and by the node's.
type renewal struct{ at, onNode time.Time }

type heartbeat struct {
	running bool
	skew    time.Duration
	// Renewals come every kube.HeartbeatPeriod from origin, and last is the newest that was worked out.
	origin time.Time
	last   renewal
	// overwritten is when another actor last wrote the Lease. That write is what readers see until the next renewal.
	overwritten time.Time
	// cancel is set while a commit is planned.
	cancel func()
}

func (p *heartbeat) latest(now time.Time) renewal {
	if p.running && !now.Before(p.origin) {
		if at := p.origin.Add(now.Sub(p.origin).Truncate(kube.HeartbeatPeriod)); at.After(p.last.at) {
			return renewal{at, at.Add(p.skew)}
		}
	}
	return p.last
}

func (p *heartbeat) next(now time.Time) time.Duration {
	if now.Before(p.origin) {
		return p.origin.Sub(now)
	}
	return kube.HeartbeatPeriod - now.Sub(p.origin)%kube.HeartbeatPeriod
}

// Heartbeat tells the server whether a node's kubelet is running, and how far its clock is ahead. It commits nothing immediately.
func (s *Server) Heartbeat(node string, running bool, skew time.Duration) {
	p, now := s.nodeHeartbeats[node], s.Now()
	if p == nil {
		p = &heartbeat{}
		s.nodeHeartbeats[node] = p
	}
	starts := running && !p.running
	p.last = p.latest(now)
	p.running, p.skew = running, skew
	if starts {
		p.last = renewal{now, now.Add(skew)}
		p.origin = now.Add(1 + time.Duration(s.Rand("heartbeat/"+node).Int64N(int64(kube.HeartbeatPeriod))))
		s.planRenewal(node, 0)
	}
}

// WatchHeartbeats makes each later renewal a commit.
func (s *Server) WatchHeartbeats() {
	if s.watched {
		return
	}
	s.watched = true
	for _, node := range slices.Sorted(maps.Keys(s.nodeHeartbeats)) {
		if p := s.nodeHeartbeats[node]; p.running && p.cancel == nil {
			s.planRenewal(node, p.next(s.Now()))
		}
	}
}

func (s *Server) planRenewal(node string, after time.Duration) {
	p := s.nodeHeartbeats[node]
	if p.cancel != nil {
		p.cancel()
	}
	p.cancel = s.After(after, func() {
		if p.cancel = nil; !p.running {
			return
		}
		if !s.commitRenewal(node) || s.watched {
			s.planRenewal(node, p.next(s.Now()))
		}
	})
}

// commitRenewal makes a node's Lease if it has none, and reports whether it has one now.
func (s *Server) commitRenewal(name string) bool {
	req := &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorKubelet}, Verb: kube.Update,
		Kind: kube.LeaseKind.WithVersion("v1"), Namespace: corev1.NamespaceNodeLease, Name: name,
	}
	if stored := s.store.Get(req.Key()); stored != nil {
		if s.watched {
			lease := s.renewed(stored).DeepCopyObject().(client.Object)
			lease.SetResourceVersion(strconv.FormatUint(s.revision+1, 10))
			(&call{Server: s, req: req, key: req.Key()}).put(lease)
		}
		return true
	}
	node := s.store.Get(kube.Key{Kind: kube.NodeKind, Name: name})
	if node == nil {
		return false
	}
	req.Verb, req.Object = kube.Create, kube.NodeLease(node, s.nodeHeartbeats[name].latest(s.Now()).onNode)
	_, err := s.Do(req)
	return err == nil
}

// renewed returns an object as it is now, which differs from what is stored only for a node's Lease.
func (s *Server) renewed(obj client.Object) client.Object {
	stored, ok := obj.(*coordinationv1.Lease)
	if !ok || stored.Namespace != corev1.NamespaceNodeLease || s.nodeHeartbeats[stored.Name] == nil {
		return obj
	}
	p := s.nodeHeartbeats[stored.Name]
	last := p.latest(s.Now())
	if !last.at.After(p.overwritten) {
		return obj
	}
	lease := *stored
	lease.Spec.RenewTime = &metav1.MicroTime{Time: last.onNode.Truncate(time.Microsecond)}
	lease.ManagedFields = append(
		slices.DeleteFunc(slices.Clone(lease.ManagedFields), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == kube.ActorKubelet }),
		metav1.ManagedFieldsEntry{
			Manager: kube.ActorKubelet, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: lease.APIVersion,
			Time: new(shape.Stamp(last.at)), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(kubeletFields),
		})
	return &lease
}

// storeLastRenewal stores the last renewal of a node's Lease, so that a write starts from what a read would show.
func (c *call) storeLastRenewal() {
	if stored := c.store.Get(c.key); stored != nil {
		c.store.Put(c.key, c.renewed(stored))
	}
}

// leaseWritten records a commit to a node's Lease, and returns the Lease as watchers see it.
func (c *call) leaseWritten(view client.Object) client.Object {
	switch p := c.nodeHeartbeats[c.key.Name]; {
	case p == nil:
	case view == nil && p.running:
		c.planRenewal(c.key.Name, p.next(c.Now()))
	case c.req.Actor != kube.ActorKubelet:
		p.overwritten = c.Now()
	}
	return c.renewed(view)
}
