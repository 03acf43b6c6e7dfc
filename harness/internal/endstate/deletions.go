package endstate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// liveObjects counts the objects that are not being deleted.
type liveObjects struct {
	counts map[kube.Key]*counter
	// orphans were created for an owner that was already deleted, as any
	// controller may do with a stale cache. They are not counted.
	orphans map[types.UID]bool
}

func newLiveObjects() liveObjects {
	return liveObjects{counts: map[kube.Key]*counter{}, orphans: map[types.UID]bool{}}
}

func (h *History) countLiveObjects(a commit, removes bool) {
	switch {
	case a.Old == nil && h.isOrphan(a.Change):
		h.liveObjects.orphans[a.New.GetUID()] = true
	case a.Old == nil:
		count(h.liveObjects.counts, h.key(a.New), a, 1)
	case removes && !h.liveObjects.orphans[a.Old.GetUID()]:
		if isOldRevision(a.Old) {
			a.did = ""
		}
		count(h.liveObjects.counts, h.key(a.Old), a, -1)
	}
}

func (h *History) isOrphan(c *kube.Change) bool {
	for _, ref := range c.New.GetOwnerReferences() {
		if h.liveObjects.orphans[ref.UID] {
			return true
		}
	}
	return !h.zero.IsZero() && h.world.Orphaned(c.Key)
}

// deletions finds what the controller deleted, or had Kubernetes delete, though the clean runs kept it.
func (b *Baseline) deletions(e *Ending) (found []difference) {
	harmed := b.firstHarm(e, func(e *Ending) map[kube.Key]*counter { return e.alive }, func(key kube.Key, clean, faulty *counter, fall int, s span) bool {
		// A controller that creates one object too many and deletes it again, as a ReplicaSet may, has done no harm.
		kept := clean.before(s.next)
		if faulty.changes[fall].n >= kept {
			return true
		}
		usual := clean.falls(s)
		// Nor is it harm to restart a pod a second time, with all that the pod owns, after forgetting that it had just been restarted.
		if (key.Kind == kube.PodKind || faulty.changes[fall].Actor != kube.ActorController) && slices.ContainsFunc(usual, func(k countChange) bool { return k.did != "" }) {
			return true
		}
		losses := slices.DeleteFunc(slices.Clone(faulty.changes[:fall+1]), func(k countChange) bool { return !k.fell || k.at < s.from || k.n >= kept })
		return len(losses) <= len(usual)
	})
	for _, key := range inOrder(harmed) {
		a, verb := harmed[key], "deletes"
		if a.Actor != kube.ActorController {
			verb = "has Kubernetes delete"
		}
		found = append(found, difference{
			key: key, by: a.Change, cause: fmt.Sprintf("%s a %s that the clean run kept", verb, key.Kind.Kind),
			message: fmt.Sprintf("The controller %s, which the run without faults kept.", a.did),
			lines:   []string{"- " + key.String() + " is kept", "+ " + key.String() + " is deleted"},
		})
	}
	return found
}
