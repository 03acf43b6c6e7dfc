package invariant

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// isSubject reports whether an operator may reconcile a kind. cert-manager's kinds are only part of its installation.
func isSubject(kind schema.GroupKind) bool { return isCustom(kind) && kind.Group != "cert-manager.io" }

// guessSubjects returns the custom resources for which a binary may have created an object that has no owner. It prefers
// a resource that the object's labels or name point to, and then those in the object's namespace.
func (l *causes) guessSubjects(c *kube.Change) (uids []types.UID) {
	obj := c.New
	if len(obj.GetOwnerReferences()) > 0 {
		return nil
	}
	l.subjects = slices.DeleteFunc(l.subjects, func(s client.Object) bool {
		now := l.run.Get(kube.KeyOf(s))
		return now == nil || now.GetUID() != s.GetUID()
	})
	labels := slices.Collect(maps.Values(obj.GetLabels()))
	likeness := func(s client.Object) (n int) {
		if slices.Contains(labels, s.GetName()) || obj.GetName() == s.GetName() || strings.HasPrefix(obj.GetName(), s.GetName()+"-") {
			// The pod "db-2-0" more likely belongs to "db-2" than to "db", so a longer name scores higher.
			n = 2 * len(s.GetName())
		}
		if s.GetNamespace() == obj.GetNamespace() {
			n++
		}
		return n
	}
	best := 0
	for _, s := range l.subjects {
		if n := likeness(s); n > best {
			best, uids = n, []types.UID{s.GetUID()}
		} else if n == best {
			uids = append(uids, s.GetUID())
		}
	}
	if len(uids) > 1 && (c.Key.Kind == kube.PodKind || c.Key.Kind.Group == appsv1.GroupName) {
		l.run.Note(fmt.Sprintf("Whether the controller takes a %s down for the right custom resource was not judged, since one has no owner, label or name that ties it to a resource.", c.Key.Kind.Kind))
	}
	return uids
}
