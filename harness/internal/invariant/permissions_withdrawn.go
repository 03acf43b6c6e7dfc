package invariant

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// withdrawn holds roles and bindings as they were before a step edited or deleted them.
type withdrawn struct {
	run    Run
	former []client.Object
}

func newWithdrawn(run Run) *withdrawn {
	w := &withdrawn{run: run}
	// Changes during the set-up build the cluster, so they withdraw no permission.
	var started bool
	run.OnEvent(func(event kube.Event) {
		_, zero := event.(*kube.TimeZero)
		started = started || zero
	})
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		if !started || c.Key.Kind.Group != rbacv1.GroupName || c.Old == nil || c.Actor == kube.ActorController {
			return
		}
		space := run.Get(kube.Key{Kind: kube.NamespaceKind, Name: c.Key.Namespace})
		namespaceDeleted := c.Key.Namespace != "" && (space == nil || space.GetDeletionTimestamp() != nil)
		role, _ := c.Old.(*rbacv1.ClusterRole)
		if c.Actor == kube.ActorScenario || namespaceDeleted || role != nil && role.AggregationRule != nil && len(w.former) > 0 {
			w.former = append(w.former, c.Old)
		}
	})
	return w
}

// explains reports whether a refused request would have been allowed, had the scenario left RBAC alone.
func (w *withdrawn) explains(d *kube.Denial) bool {
	if len(w.former) == 0 {
		return false
	}
	var present []client.Object
	for _, kind := range []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"} {
		present = append(present, w.run.List(schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}, "", nil)...)
	}
	a := d.Access
	held := rulesFor(a, slices.Concat(present, w.former))
	needed := []rbacv1.PolicyRule{{Verbs: []string{a.Verb}, APIGroups: []string{a.Group}, Resources: []string{resourceOf(a)}}}
	switch {
	case d.Escalation:
		// The rules that it tried to grant are known only as text, so any withdrawn rule may explain the refusal.
		kept, _ := validation.Covers(rulesFor(a, present), held)
		return !kept
	case a.Path != "":
		needed = []rbacv1.PolicyRule{{Verbs: []string{a.Verb}, NonResourceURLs: []string{a.Path}}}
	case a.Name != "":
		needed[0].ResourceNames = []string{a.Name}
	}
	covered, _ := validation.Covers(held, needed)
	return covered
}

// rulesFor lists what some roles and bindings grant a request's user in its namespace.
func rulesFor(a kube.Access, objects []client.Object) (rules []rbacv1.PolicyRule) {
	bound := map[[2]string]bool{}
	bind := func(ref rbacv1.RoleRef, subjects []rbacv1.Subject, namespace string) {
		if slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool { return subjectIncludes(s, namespace, a.User) }) {
			bound[[2]string{ref.Kind, ref.Name}] = true
		}
	}
	for _, obj := range objects {
		switch b := obj.(type) {
		case *rbacv1.ClusterRoleBinding:
			bind(b.RoleRef, b.Subjects, "")
		case *rbacv1.RoleBinding:
			if b.Namespace == a.Namespace {
				bind(b.RoleRef, b.Subjects, b.Namespace)
			}
		}
	}
	for _, obj := range objects {
		switch role := obj.(type) {
		case *rbacv1.ClusterRole:
			if bound[[2]string{"ClusterRole", role.Name}] {
				rules = append(rules, role.Rules...)
			}
		case *rbacv1.Role:
			if role.Namespace == a.Namespace && bound[[2]string{"Role", role.Name}] {
				rules = append(rules, role.Rules...)
			}
		}
	}
	return rules
}

func subjectIncludes(s rbacv1.Subject, namespace, user string) bool {
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		if s.Namespace != "" {
			namespace = s.Namespace
		}
		return kube.UserOf(namespace, s.Name) == user
	case rbacv1.GroupKind:
		return slices.Contains(kube.GroupsOf(user), s.Name)
	}
	return s.Name == user
}
