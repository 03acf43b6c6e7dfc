package record

import (
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// election leaves out the reads and renewals of the Leases by which replicas elect a leader. Failures and new holders stay.
type election struct {
	leases map[string]bool
	// handover is the last call that changed a holder.
	handover int64
}

func (el *election) isRoutine(event kube.Event) bool {
	switch e := event.(type) {
	case *kube.ProcessState:
		if e.Phase == kube.ProcessLeads {
			el.leases[e.Detail] = true
		}
	case *kube.Change:
		before, _ := e.Old.(*coordinationv1.Lease)
		after, _ := e.New.(*coordinationv1.Lease)
		if e.Process == "" || e.Key.Kind != kube.LeaseKind || !el.leases[e.Key.String()] {
			return false
		}
		if before != nil && after != nil && ptr.Equal(before.Spec.HolderIdentity, after.Spec.HolderIdentity) {
			return true
		}
		el.handover = e.Call
	case *kube.Call:
		key := e.Request.Key()
		return key.Kind == kube.LeaseKind && e.Err == nil && e.Request.Call != el.handover && el.leases[key.String()]
	}
	return false
}

// slowPoll is the least time between two bursts that are a probe's or a poll's, and no evidence of a loop.
const slowPoll = 4 * time.Second

// withoutPolls drops each burst that only repeats, some time later, reads that got the same answers before.
func withoutPolls(events []kube.Event, violations []trace.Violation) []kube.Event {
	reads, last, polls := map[int64]string{}, map[string]time.Time{}, map[int64]bool{}
	for _, event := range events {
		id, _ := idleReconcile(event)
		switch e := event.(type) {
		case *kube.ReconcileStart:
			if e.Inferred {
				reads[id] = e.Controller
			}
		case *kube.Call:
			if e.Request.Verb.IsWrite() || e.Err != nil {
				delete(reads, id)
			} else if reads[id] != "" {
				reads[id] += fmt.Sprint("\n", &e.Request, versionsIn(&e.Response))
			}
		case *kube.Log:
			delete(reads, id)
		case *kube.ReconcileEnd:
			if same := reads[id]; same != "" {
				if at, seen := last[same]; seen && e.At.Sub(at) >= slowPoll {
					polls[id] = true
				}
				last[same] = e.At
				delete(reads, id)
			}
		}
	}
	for i := range violations {
		delete(polls, violations[i].Reconcile)
	}
	if len(polls) == 0 {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), func(event kube.Event) bool {
		id, _ := idleReconcile(event)
		return polls[id]
	})
}

func versionsIn(response *kube.Response) (versions []string) {
	if response.Object != nil {
		versions = append(versions, response.Object.GetResourceVersion())
	}
	for _, item := range response.Items {
		versions = append(versions, item.GetResourceVersion())
	}
	return versions
}
