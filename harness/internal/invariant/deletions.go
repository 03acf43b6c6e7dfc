package invariant

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/setting"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// deletionTime is longer than controller-runtime's longest backoff, which is 1000 s.
const deletionTime = 20 * time.Minute

// watchDeletions is DeletionsEnd: the controller takes its finalizers off what is being deleted, unless that is still in use.
func (t *trackers) watchDeletions(run Run) {
	w := &deletions{run: run, causes: t.trackCauses(run), ownFinalizers: map[string]bool{}, pending: map[kube.Key]func(){}, users: map[kube.Key]bool{}}
	onObjectChange(run, w.changed)
}

type deletions struct {
	run    Run
	causes *causes
	// ownFinalizers holds the finalizers that the controller has added.
	ownFinalizers map[string]bool
	// pending has an entry for each deleted object that still has one of those finalizers. Its function ends the wait.
	pending map[kube.Key]func()
	// users holds the objects that may keep another in use: custom resources, pods, and whatever the scenario created.
	users map[kube.Key]bool
}

func (w *deletions) changed(c *kube.Change) {
	w.learnFinalizers(c)
	if c.New == nil {
		delete(w.users, c.Key)
	} else if c.Old == nil && (c.Actor == kube.ActorScenario && c.Key.Kind != kube.NamespaceKind || isCustom(c.Key.Kind) || c.Key.Kind == kube.PodKind) {
		w.users[c.Key] = true
	}
	switch met, held := w.pending[c.Key], len(w.ownFinalizersOn(c.New)) > 0; {
	case held && met == nil:
		w.await(c.Key)
	case !held && met != nil:
		w.run.Tested()
		met()
		delete(w.pending, c.Key)
	}
	// An edit may be what a deletion was waiting for.
	if c.Actor == kube.ActorScenario {
		for _, key := range slices.SortedFunc(maps.Keys(w.pending), kube.Key.Compare) {
			w.pending[key]()
			w.await(key)
		}
	}
}

func (w *deletions) learnFinalizers(c *kube.Change) {
	if c.Actor != kube.ActorController || c.New == nil || c.Verb == kube.Delete || c.Verb == kube.DeleteCollection {
		return
	}
	for _, name := range c.New.GetFinalizers() {
		// Admission adds these to what the controller creates.
		builtIn := name == "kubernetes.io/pvc-protection" || name == "kubernetes.io/pv-protection" || name == metav1.FinalizerDeleteDependents
		if !builtIn && (c.Old == nil || !slices.Contains(c.Old.GetFinalizers(), name)) {
			w.ownFinalizers[name] = true
		}
	}
}

// ownFinalizersOn lists the controller's finalizers on an object that is being deleted.
func (w *deletions) ownFinalizersOn(obj client.Object) []string {
	if obj == nil || obj.GetDeletionTimestamp() == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), func(name string) bool { return !w.ownFinalizers[name] })
}

func (w *deletions) await(key kube.Key) {
	w.pending[key] = w.run.Await(plugin.Goal{Name: "the deletion of " + key.String() + " ends", Within: deletionTime, Overdue: func() {
		obj := w.run.Get(key)
		if why := w.reasonToWait(obj, map[types.UID]bool{}); why != "" {
			w.run.Note(fmt.Sprintf("The deletion of %s does not end, which is taken to be right, since %s.", key, why))
			return
		}
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("%s is still being deleted after %s with nothing in the way: the controller has not removed its finalizer %s.",
				key, deletionTime, listed(w.ownFinalizersOn(obj))),
			Cause:   "never lets a deleted " + key.Kind.Kind + " go",
			Subject: key.String(),
			Objects: []kube.Key{key},
		})
	}})
}

// reasonToWait says what a deletion may rightly be waiting for. It is empty if there is nothing.
func (w *deletions) reasonToWait(obj client.Object, seen map[types.UID]bool) string {
	seen[obj.GetUID()] = true
	for _, name := range obj.GetFinalizers() {
		if !w.ownFinalizers[name] && name != metav1.FinalizerDeleteDependents {
			return kube.KeyOf(obj).String() + " has someone else's finalizer " + name
		}
	}
	fields := settings(obj)
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		if setting.Protects(path[strings.LastIndex(path, ".")+1:], fields[path]) {
			return kube.KeyOf(obj).String() + " has " + path + " set"
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(w.users), kube.Key.Compare) {
		user := w.run.Get(key)
		dependent := w.causes.belongs(user, obj.GetUID())
		switch {
		case seen[user.GetUID()] || w.run.Operator().Packaged.IsReplica(user) || !dependent && !refersTo(user, obj):
		case user.GetDeletionTimestamp() != nil:
			if why := w.reasonToWait(user, seen); why != "" {
				return why
			}
		case !dependent && !w.causes.belongs(obj, user.GetUID()):
			return key.String() + " still names it"
		}
	}
	return ""
}

// refersTo reports whether any field of user, other than its own name and namespace, holds the name of used.
func refersTo(user, used client.Object) bool {
	if used.GetNamespace() != "" && user.GetNamespace() != "" && used.GetNamespace() != user.GetNamespace() {
		return false
	}
	for path, value := range flatFields(user) {
		if value == "="+used.GetName() && path != "metadata.name" && path != "metadata.namespace" {
			return true
		}
	}
	return false
}
