package endstate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// lives counts the objects that are not being deleted.
type lives struct {
	counts map[kube.Key]*census
	// ghosts were made for an owner that was gone or going, as any controller may do on a cache that is behind. They are not counted.
	ghosts map[types.UID]bool
}

func newLives() lives { return lives{counts: map[kube.Key]*census{}, ghosts: map[types.UID]bool{}} }

func (h *History) countLives(a act, removes bool) {
	switch {
	case a.Old == nil && h.isGhost(a.Change):
		h.lives.ghosts[a.New.GetUID()] = true
	case a.Old == nil:
		count(h.lives.counts, h.key(a.New), a, 1)
	case removes && !h.lives.ghosts[a.Old.GetUID()]:
		if isHistory(a.Old) {
			a.did = ""
		}
		count(h.lives.counts, h.key(a.Old), a, -1)
	}
}

func (h *History) isGhost(c *kube.Change) bool {
	for _, ref := range c.New.GetOwnerReferences() {
		if h.lives.ghosts[ref.UID] {
			return true
		}
	}
	return !h.zero.IsZero() && h.world.Orphaned(c.Key)
}

// deletions finds what the controller deleted, or had Kubernetes delete, though the clean runs kept it.
func (b *Baseline) deletions(e *Ending) (found []difference) {
	harmed := b.firstHarm(e, func(e *Ending) map[kube.Key]*census { return e.alive }, func(key kube.Key, clean, faulty *census, fall int, s span) bool {
		// A controller that makes one too many and takes it back, as ReplicaSets do, has lost nothing.
		kept := clean.before(s.next)
		if faulty.ticks[fall].n >= kept {
			return true
		}
		usual := clean.falls(s)
		// Nor has one that restarts a pod again, with all that it owns, for want of knowing that it just did.
		if (key.Kind == kube.PodKind || faulty.ticks[fall].Actor != kube.ActorController) && slices.ContainsFunc(usual, func(k tick) bool { return k.did != "" }) {
			return true
		}
		losses := slices.DeleteFunc(slices.Clone(faulty.ticks[:fall+1]), func(k tick) bool { return !k.fell || k.at < s.from || k.n >= kept })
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
