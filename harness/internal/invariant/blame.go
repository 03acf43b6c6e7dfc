package invariant

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Blame tells which deletions the controller caused. It is for code that follows a run outside the judge.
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
	b.causes = newCauses(blameView{b})
	return b
}

type blameView struct{ *Blame }

func (b blameView) Now() time.Time             { return b.now }
func (b blameView) Operator() *plugin.Operator { return b.op }
func (blameView) Note(string)                  {}

// Happened takes each event other than a commit.
func (b *Blame) Happened(e kube.Event) { b.causes.happened(e) }

// Belongs reports whether an object is owned by another or was made for it, directly or indirectly.
func (b *Blame) Belongs(obj client.Object, owner types.UID) bool { return b.causes.belongs(obj, owner) }

// Observe takes each commit, and reports whether it begins a deletion. If the controller caused that,
// directly or through Kubernetes, did completes the sentence "The controller ...".
func (b *Blame) Observe(c *kube.Change) (removes bool, did string) {
	b.now = c.At
	b.Put(c.Key, c.New)
	if b.causes.changed(c); !kubeobj.BeginsRemoval(c) {
		return false, ""
	}
	return true, b.causes.describeOwnRemoval(c)
}

// describeOwnRemoval describes a removal that the controller caused. It is empty for any other.
func (l *causes) describeOwnRemoval(c *kube.Change) string {
	switch {
	case c.Actor == kube.ActorController && c.Subresource == "eviction":
		return "evicted " + c.Key.String()
	case c.Actor == kube.ActorController:
		return "deleted " + c.Key.String()
	}
	cause := l.deleted[c.Old.GetUID()].write
	if c.Key.Kind == kube.PodKind {
		cause = l.causeOfPodRemoval(c)
	}
	if !cause.own {
		return ""
	}
	return fmt.Sprintf("%s %s, and so Kubernetes deleted %s", cause.verb, cause.key, c.Key)
}

// Orphaned reports whether an object has owners, and all of them are gone or being deleted.
func (b *Blame) Orphaned(key kube.Key) bool {
	obj := b.Get(key)
	return len(obj.GetOwnerReferences()) > 0 && !b.causes.hasLivingOwner(obj)
}
