package scenario

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/expression"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
)

const maxNameBytes = 200

// rules applies the validation that is specific to each type in a scenario.
func (v *validator) rules(at string, part any) {
	switch x := part.(type) {
	case *Metadata:
		if strings.HasPrefix(x.Name, ".") || strings.ContainsAny(x.Name, `/\`) || strings.ContainsFunc(x.Name, unicode.IsControl) || len(x.Name) > maxNameBytes {
			v.problem(at+".name", "%s cannot name a folder: use at most %d bytes, with no slash and no leading dot", document.Quote(x.Name), maxNameBytes)
		}
	case *Cluster:
		v.node("cluster.controllerOn", x.ControllerOn)
	case *corev1.Taint:
		if x.Key == "" || x.Effect == "" && !v.failed[at+"?"] {
			v.problem(at, "a taint needs a key and an effect")
		}
		v.checkName(at+".key", x.Key, validation.IsQualifiedName)
	case *[]Quorum:
		v.quorums(at, *x)
	case interface{ InScenario() []Quorum }:
		v.quorums(at, x.InScenario())
	case *Quorum:
		v.sourceOfMembers(at, x)
	case *metav1.LabelSelector:
		v.selector(at, x)
	case *Step:
		v.exactlyOne(at, "trigger", choice{"at", x.At != 0 || v.source.written(at+".at") || v.source == nil && x.Timed()},
			choice{"when", x.When != nil}, choice{"afterWrite", x.AfterWrite != 0})
		var actions []choice
		for name, action := range x.actions {
			actions = append(actions, choice{name, action != nil})
		}
		if v.exactlyOne(at, "action", actions...); x.Optional && !x.Edits() && x.ActionSpec() != nil {
			v.problem(at+".optional", "only apply, patch and delete can be optional")
		}
	case *Check:
		if x.CEL == "" || v.failed[at+".name"] || v.problems.Full() {
			return
		}
		if _, err := expression.Compile(x.CEL, expression.SubjectOf(x.Name)); err != nil {
			v.problem(at+".cel", "%v", err)
		}
	case *Expectation:
		v.exactlyOne(at, "check", choice{"always", x.Always != nil}, choice{"never", x.Never != nil},
			choice{"eventually", x.Eventually != nil}, choice{"atEnd", x.AtEnd != nil})
		if x.Within != 0 && x.Eventually == nil && x.Check() != nil {
			v.problem(at+".within", "only eventually takes a deadline")
		}
	case *Sweep:
		if x.OwnSteps > len(v.Steps) {
			v.problem(at+".ownSteps", "must be at most the number of steps, %d", len(v.Steps))
		}
	case *Ignore:
		if _, err := path.Match(x.Name, ""); err != nil {
			v.problem(at+".name", "%s is not a valid glob", document.Quote(x.Name))
		}
		if x.Kind == "" && x.Namespace == "" && x.Name == "" && len(x.Fields) == 0 && !v.failed[at+"?"] {
			v.problem(at, "this would ignore everything: give a kind, namespace, name or fields")
		}
	case Action:
		v.action(at, x)
	}
}

func (v *validator) action(at string, action Action) {
	if own, ok := action.(interface{ validate(*validator, string) }); ok {
		own.validate(v, at)
	}
	switch o := action.Outline(); {
	case o.Node != nil:
		v.node(at+".node", *o.Node)
	case o.Kind == "Node":
		v.node(at+".name", o.Name)
	}
}

// nodeGroups checks the groups, and lists every node that the scenario ever has.
func (v *validator) nodeGroups() {
	groups := map[string]bool{}
	for i, g := range v.Cluster.Nodes {
		at := fmt.Sprintf("cluster.nodes[%d]", i)
		if g.Count > maxNodes-len(v.nodes) || len(v.nodes) == maxNodes {
			v.problem(at+".count", "the cluster has more than the limit of %d nodes", maxNodes)
			v.failed["cluster.nodes"] = true
			return
		}
		if groups[g.Name] && g.Name != "" {
			v.problem(at+".name", "there is already a group named %s", document.Quote(g.Name))
		}
		groups[g.Name] = true
		v.checkName(at+".name", g.Name, validation.IsDNS1123Subdomain)
		v.labels(at+".labels", g.Labels)
		v.nodes = append(v.nodes, g.Names()...)
	}
	add := func(m *Manifest) {
		if m != nil && m.GetKind() == "Node" {
			v.nodes = append(v.nodes, m.GetName())
		}
	}
	for i := range v.Cluster.Objects {
		add(&v.Cluster.Objects[i])
	}
	for i := range v.Steps {
		add(v.Steps[i].Apply)
	}
}

// nodesIncomplete reports whether a mistake elsewhere may have left nodes out of v.nodes.
func (v *validator) nodesIncomplete() bool {
	for at := range v.failed {
		if at == "cluster" || strings.HasPrefix(at, "cluster.nodes") || at == "cluster.objects" {
			return true
		}
	}
	return false
}

func (v *validator) node(at, name string) {
	replaces := func(s Step) bool { return s.Autoscaler != nil && s.Autoscaler.ReplaceAfter > 0 }
	if base := ReplacedNode(name); base != name && slices.Contains(v.nodes, base) && slices.ContainsFunc(v.Steps, replaces) {
		return
	}
	if name != "" && !v.problems.Full() && !slices.Contains(v.nodes, name) && !v.nodesIncomplete() {
		v.problem(at, "unknown node %s%s", document.Quote(name), suggest.Hint(name, v.nodes))
	}
}

// quorums has the rules that a scenario's quorums share with those of an operator's description.
func (v *validator) quorums(path string, quorums []Quorum) {
	seen := map[[2]string]bool{}
	for i, q := range quorums {
		at, key := fmt.Sprintf("%s[%d]", path, i), [2]string{q.Namespace, q.Name}
		v.checkName(at+".name", q.Name, validation.IsDNS1123Label)
		v.checkName(at+".namespace", q.Namespace, validation.IsDNS1123Label)
		if q.Members > maxNodes {
			v.problem(at+".members", "the limit is %d", maxNodes)
		}
		if q.MaxUnavailable != nil && *q.MaxUnavailable > q.Members && q.Members > 0 {
			v.problem(at+".maxUnavailable", "is more than the %d members", q.Members)
		}
		if seen[key] && q.Name != "" {
			v.problem(at+".name", "there is already a quorum %s/%s", q.Namespace, q.Name)
		}
		seen[key] = true
	}
}

func (v *validator) sourceOfMembers(at string, q *Quorum) {
	v.exactlyOne(at, "source of members", choice{"staticOn", q.StaticOn != nil},
		choice{"statefulSetOn", q.StatefulSetOn != nil}, choice{"selector", q.Selector != nil})
	on, field := q.StaticOn, ".staticOn"
	if on == nil {
		on, field = q.StatefulSetOn, ".statefulSetOn"
	}
	// Nodes written as manifests may have the labels too.
	if on != nil && !v.nodesIncomplete() && len(v.Cluster.NodeNames(on)) == 0 && len(v.nodes) == len(v.Cluster.NodeNames(nil)) {
		v.problem(at+field, "no node has these labels")
	}
}
