package supervise

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

// election is a replica's part in one, as far as its calls show.
type election struct {
	// candidate is set if it does nothing without a Lease.
	candidate bool
	// asked is the Lease that it last read, and leases those that it holds.
	asked  kube.Key
	leases []kube.Key
	// polls counts its reads of that Lease, and refused is set once a claim has failed.
	polls   int
	refused bool
	// wrote is the time of its last write.
	wrote time.Time
}

// waitingPolls is how many reads of a Lease show that a replica which has written nothing waits for it.
const waitingPolls = 3

// candidacy is how long a replica is taken for a candidate because an earlier one was.
const candidacy = 3 * time.Minute

func (r *Replica) standFor() {
	if r.candidate = r.pods.elects[r.part]; r.candidate {
		r.pods.host.Clock.After(candidacy, func() {
			if r.asked == (kube.Key{}) && !r.ended {
				r.candidate = false
				r.pods.review()
			}
		})
	}
}

func (e *election) acts() bool { return !e.candidate || len(e.leases) > 0 }

func (r *Replica) outranks(other *Replica) bool {
	if leads := len(r.leases) > 0; leads != (len(other.leases) > 0) {
		return leads
	}
	return r.wrote.After(other.wrote)
}

// follow takes a write to a Lease that the replica had read, and that then names a holder, for its own claim.
func (r *Replica) follow(call *kube.Call) {
	key, p := call.Request.Key(), r.pods
	lease, answered := call.Response.Object.(*coordinationv1.Lease)
	switch {
	case r.part == nil || kube.IsNodeLease(key):
	case key.Kind != kube.LeaseKind:
		if call.Committed && !kube.IsEventOrLease(key.Kind) {
			r.wrote = p.host.Clock.Now()
			// It only reads a Lease of someone else's.
			if r.candidate && !r.refused && !p.elects[r.part] {
				r.candidate = false
				p.review()
			}
		}
	case call.Request.Verb == kube.Get:
		if r.polls++; key != r.asked {
			r.asked, r.polls = key, 1
		}
		if (p.elects[r.part] || r.polls >= waitingPolls && r.wrote.IsZero()) && !r.candidate {
			r.candidate = true
			p.review()
		}
	case key == r.asked && call.Err != nil && !r.candidate:
		// Until some replica has won, nothing else shows that there is an election.
		r.candidate, r.refused = true, true
		p.review()
	case !answered || !call.Committed:
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "":
		r.refused = false
		p.vacate(key)
		p.review()
	case key == r.asked && !slices.Contains(r.leases, key):
		p.vacate(key)
		r.leases, p.elects[r.part] = append(r.leases, key), true
		for _, peer := range p.running {
			peer.candidate = peer.candidate || peer.part == r.part
		}
		r.emit(kube.ProcessLeads, key.String())
		p.review()
	}
}

func (p *Pods) vacate(lease kube.Key) {
	for _, r := range p.running {
		r.leases = slices.DeleteFunc(r.leases, func(k kube.Key) bool { return k == lease })
	}
}
