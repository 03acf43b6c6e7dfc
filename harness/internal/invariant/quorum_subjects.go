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

// isSubject picks the kinds that an operator may reconcile. Those of cert-manager come with its installation.
func isSubject(kind schema.GroupKind) bool { return isCustom(kind) && kind.Group != "cert-manager.io" }

// guessSubjects returns the custom resources for which a binary may have made an object that has
// no owner: the one that its labels or its name point to, or else any in its namespace, or else any.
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
			// Of "db" and "db-2", the pod "db-2-0" is likelier the second's.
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
		l.run.Note(fmt.Sprintf("Whether the controller takes a %s down for the right custom resource was not judged, since one has no owner, label or name that says whose it is.", c.Key.Kind.Kind))
	}
	return uids
}
