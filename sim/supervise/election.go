package supervise

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

// election is a replica's state in leader election, as far as its calls show it.
type election struct {
	// candidate is set if the replica does nothing until it holds a Lease.
	candidate bool
	// polled is the Lease that the replica last read, and leases are those that it holds.
	polled kube.Key
	leases []kube.Key
	// polls counts the reads of that Lease, and refused is set once an attempt to take it has failed.
	polls   int
	refused bool
	// wrote is the time of its last write.
	wrote time.Time
}

// After waitingPolls reads of a Lease, a replica that has written nothing is assumed to be waiting for it.
const waitingPolls = 3

// assumedCandidacy is how long a new replica is assumed to be a candidate because an earlier replica held a Lease.
const assumedCandidacy = 3 * time.Minute

func (r *Replica) assumeCandidate() {
	if r.candidate = r.pods.elects[r.part]; r.candidate {
		r.pods.host.Clock.After(assumedCandidacy, func() {
			if r.polled == (kube.Key{}) && !r.ended {
				r.candidate = false
				r.pods.updateState()
			}
		})
	}
}

func (e *election) mayAct() bool { return !e.candidate || len(e.leases) > 0 }

func (r *Replica) leadsOver(other *Replica) bool {
	if leads := len(r.leases) > 0; leads != (len(other.leases) > 0) {
		return leads
	}
	return r.wrote.After(other.wrote)
}

// followElection infers the state of the election from a call. A replica has taken
// a Lease if it read the Lease and then wrote it with a holder.
func (r *Replica) followElection(call *kube.Call) {
	key, p := call.Request.Key(), r.pods
	lease, answered := call.Response.Object.(*coordinationv1.Lease)
	switch {
	case r.part == nil || kube.IsNodeLease(key):
	case key.Kind != kube.LeaseKind:
		if call.Committed && !kube.IsEventOrLease(key.Kind) {
			r.wrote = p.host.Clock.Now()
			// A replica that writes without a Lease was only reading someone else's.
			if r.candidate && !r.refused && !p.elects[r.part] {
				r.candidate = false
				p.updateState()
			}
		}
	case call.Request.Verb == kube.Get:
		if r.polls++; key != r.polled {
			r.polled, r.polls = key, 1
		}
		if (p.elects[r.part] || r.polls >= waitingPolls && r.wrote.IsZero()) && !r.candidate {
			r.candidate = true
			p.updateState()
		}
	case key == r.polled && call.Err != nil && !r.candidate:
		// Until some replica has won, nothing else shows that there is an election.
		r.candidate, r.refused = true, true
		p.updateState()
	case !answered || !call.Committed:
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "":
		r.refused = false
		p.releaseLease(key)
		p.updateState()
	case key == r.polled && !slices.Contains(r.leases, key):
		p.releaseLease(key)
		r.leases, p.elects[r.part] = append(r.leases, key), true
		for _, peer := range p.running {
			peer.candidate = peer.candidate || peer.part == r.part
		}
		r.emit(kube.ProcessLeads, key.String())
		p.updateState()
	}
}

func (p *Pods) releaseLease(lease kube.Key) {
	for _, r := range p.running {
		r.leases = slices.DeleteFunc(r.leases, func(k kube.Key) bool { return k == lease })
	}
}
