package invariant

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Blame says which deletions are the controller's doing, for those who follow a run outside the judge.
type Blame struct {
	// Store is the true state.
	kube.Store
	op     *plugin.Operator
	now    time.Time
	causes *causes
}

// NewBlame returns a Blame that has seen nothing.
func NewBlame(op *plugin.Operator) *Blame {
	b := &Blame{op: op}
	b.causes = newCauses(bystander{b})
	return b
}

type bystander struct{ *Blame }

func (b bystander) Now() time.Time             { return b.now }
func (b bystander) Operator() *plugin.Operator { return b.op }
func (bystander) Note(string)                  {}

// Happened takes each event that is no commit.
func (b *Blame) Happened(e kube.Event) { b.causes.happened(e) }

// Belongs reports whether an object is owned by another, or was made for it, at any remove.
func (b *Blame) Belongs(obj client.Object, owner types.UID) bool { return b.causes.belongs(obj, owner) }

// Observe takes each commit. If the controller began a deletion with it, or had Kubernetes do so, did completes "The controller".
func (b *Blame) Observe(c *kube.Change) (removes bool, did string) {
	b.now = c.At
	b.Put(c.Key, c.New)
	if b.causes.changed(c); !beginsRemoval(c) {
		return false, ""
	}
	return true, b.causes.ownRemoval(c)
}

// ownRemoval words a removal that is the controller's doing, and is empty for any other.
func (l *causes) ownRemoval(c *kube.Change) string {
	switch {
	case c.Actor == kube.ActorController && c.Subresource == "eviction":
		return "evicted " + c.Key.String()
	case c.Actor == kube.ActorController:
		return "deleted " + c.Key.String()
	}
	cause := l.ended[c.Old.GetUID()].deed
	if c.Key.Kind == kube.PodKind {
		cause = l.ofRemoval(c)
	}
	if !cause.own {
		return ""
	}
	return fmt.Sprintf("%s %s, and so Kubernetes deleted %s", cause.verb, cause.key, c.Key)
}

// Orphaned reports whether an object has owners, and all of them are gone or being deleted.
func (b *Blame) Orphaned(key kube.Key) bool {
	obj := b.Get(key)
	refs := obj.GetOwnerReferences()
	for i := range refs {
		if owner := b.causes.living(obj, &refs[i]); owner != nil && owner.GetDeletionTimestamp() == nil {
			return false
		}
	}
	return len(refs) > 0
}
