package invariant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/stub"
)

// Permissions is the name of the invariant that RBAC refuses nothing that a binary asks for.
const Permissions = "Permissions"

// watchPermissions is Permissions. It also counts during the set-up, since most missing rules show there.
func watchPermissions(run Run) {
	withdrawn := newWithdrawn(run)
	reported := map[string]bool{}
	var asked bool
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Call, *kube.Watch:
			asked = true
		case *kube.Denial:
			excused := slices.ContainsFunc(run.Operator().Packaged.Excused, func(pattern kube.Access) bool { return matchesAccess(pattern, e.Access) })
			if excused || withdrawn.explains(e) {
				return
			}
			f := describeDenial(e)
			if rule := e.Access.User + strings.Join(f.Details, "\n"); !reported[rule] {
				reported[rule] = true
				f.Details = append(f.Details, "If the operator expects this refusal, list it under allowDenied in its description.")
				run.FailAlways(f)
			}
		}
		if asked {
			run.Tested()
		}
	})
}

func matchesAccess(pattern, a kube.Access) bool {
	return !slices.ContainsFunc([][2]string{
		{pattern.User, a.User}, {pattern.Verb, a.Verb}, {pattern.Group, a.Group}, {pattern.Resource, a.Resource},
		{pattern.Subresource, a.Subresource}, {pattern.Namespace, a.Namespace}, {pattern.Name, a.Name}, {pattern.Path, a.Path},
	}, func(field [2]string) bool { return field[0] != "" && !stub.Matches(field[0], field[1]) })
}

func resourceOf(a kube.Access) string { return strings.TrimSuffix(a.Resource+"/"+a.Subresource, "/") }

func describeDenial(d *kube.Denial) plugin.Finding {
	a := d.Access
	what := a.Target()
	rule := fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%q]}", a.Group, resourceOf(a), a.Verb)
	if a.Path != "" {
		rule = fmt.Sprintf("{nonResourceURLs: [%q], verbs: [%q]}", a.Path, a.Verb)
	}
	where, role := "", "a ClusterRole"
	if a.Namespace != "" && (a.Group != "" || a.Resource != "namespaces") {
		// A Role is enough in the operator's own namespace. If it works in another namespace, it probably works in all of them.
		if where = " in namespace " + a.Namespace; strings.HasPrefix(a.User, kube.UserOf(a.Namespace, "")) {
			role = "a Role in " + a.Namespace
		} else {
			role = "a ClusterRole, or to a Role in each namespace that it serves"
		}
	}
	f := plugin.Finding{
		Message: fmt.Sprintf("RBAC does not let %s %s %s%s", a.User, a.Verb, what, where),
		Cause:   fmt.Sprintf("may not %s %s", a.Verb, what),
	}
	switch {
	case a.User == kube.Anonymous:
		f.Message += ": the operator sent no token."
		f.Details = []string{fmt.Sprintf("To %s %s, its pod must mount its service account's token, and its client must use it.", a.Verb, what)}
	case d.Escalation:
		_, lacking, _ := strings.Cut(d.Message, "\n")
		f.Message += ", since that would grant permissions which it does not hold."
		f.Cause = "grants more than it holds in " + what
		f.Details = append([]string{"Add these to " + role + ":"}, strings.Split(lacking, "\n")...)
	default:
		f.Message += fmt.Sprintf(". Add the rule %s to %s.", rule, role)
		f.Details = []string{"Add to " + role + ":", "- " + rule}
	}
	return f
}
