package differential_test

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/sim/kube"
)

// sequence is what both servers are asked, in a namespace of its own.
type sequence struct {
	// Hooked puts the namespace under the webhooks.
	Hooked bool
	Steps  []step
}

// basis is what the body of a write starts from.
type basis string

const (
	fromBase    basis = ""
	fromCurrent basis = "current"
	fromFirst   basis = "first"
	fromNothing basis = "nothing"
)

// step is one call. It names UIDs and revisions by their basis, since each server has its own.
type step struct {
	Verb       kube.Verb
	Kind       string
	Name, Part string            `json:",omitempty"`
	From       basis             `json:",omitempty"`
	Edits      []json.RawMessage `json:",omitempty"`
	PatchType  types.PatchType   `json:",omitempty"`
	// Guard is "uid" or "resourceVersion", taken from the basis into a patch or a precondition.
	Guard, Manager, Labels, Fields string `json:",omitempty"`
	Typed, DryRun, Strict, Force   bool   `json:",omitempty"`
	Limit                          int64  `json:",omitempty"`
	Delete                         metav1.DeleteOptions
}

type dice struct {
	*rapid.T
	*material
}

// IntN is uniform, where rapid's own integers favour the ends of their range.
func (d dice) IntN(sides int) (n int) {
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 12, 12).Draw(d.T, "bits") {
		if n *= 2; bit {
			n++
		}
	}
	return n % sides
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func sequences(m *material) *rapid.Generator[sequence] {
	var weighted []*kindMaterial
	for _, k := range m.Kinds {
		weighted = append(weighted, slices.Repeat([]*kindMaterial{k}, max(1, k.Weight))...)
	}
	return rapid.Custom(func(t *rapid.T) sequence {
		d := dice{t, m}
		main := pick.One(d, weighted...)
		kinds := []*kindMaterial{main}
		s := sequence{Hooked: d.oneIn(3), Steps: []step{{Verb: kube.Create, Kind: main.Kind, Name: "a", Manager: "one"}}}
		if main.With != "" {
			kinds = append(kinds, main, m.find(main.With))
		}
		switch {
		case d.oneIn(2):
			s.Steps = append([]step{d.write(main, kube.Create)}, s.Steps...)
		case main.Kind == podKind && d.oneIn(2):
			s.Steps = append(s.Steps, d.guarded()...)
		}
		for range 4 + d.IntN(16) {
			s.Steps = append(s.Steps, d.step(pick.One(d, kinds...)))
		}
		return s
	})
}

const (
	podKind       = "v1 Pod"
	budgetKind    = "policy/v1 PodDisruptionBudget"
	namespaceKind = "v1 Namespace"
)

// guarded starts a pod under a budget, which chance alone would seldom do.
func (d dice) guarded() []step {
	return []step{
		setStatus(podKind, "a", pick.One(d, d.find(podKind).Status[:3]...)),
		{Verb: kube.Create, Kind: budgetKind, Name: "a", Manager: "one"},
		setStatus(budgetKind, "a", pick.One(d, d.find(budgetKind).Status[:3]...)),
		{Verb: kube.Create, Kind: podKind, Name: "a", Part: "eviction", DryRun: d.oneIn(6)},
	}
}

func setStatus(kind, name string, status []byte) step {
	return step{Verb: kube.Patch, PatchType: types.MergePatchType, Kind: kind, Name: name, Part: "status", Manager: "one", Edits: []json.RawMessage{jsonf(`{"status":%s}`, status)}}
}

func (d dice) name() string { return pick.One(d, "a", "a", "a", "a", "a", "a", "b") }

func (d dice) step(k *kindMaterial) step {
	s := step{Kind: k.Kind, Name: d.name()}
	switch n := d.IntN(100); {
	case n < 14:
		return d.write(k, kube.Create)
	case n < 32:
		return d.write(k, kube.Update)
	case n < 72:
		return d.write(k, kube.Patch)
	case n < 78:
		s.Verb = kube.Delete
		d.deletion(&s)
	case n < 79:
		s.Verb, s.Name, s.Labels = kube.DeleteCollection, "", pick.One(d, "", "app=a")
		d.deletion(&s)
		s.Guard = ""
	case n < 81:
		s.Verb, s.Part = kube.Get, pick.One(d, "", "status")
	case n < 86:
		s.Verb, s.Name, s.Limit = kube.List, "", pick.One[int64](d, 0, 0, 1)
		s.Labels = pick.One(d, "", "", "app=a", "app!=a", "app in (a,b),!tier")
		s.Fields = pick.One(d, append([]string{"", "metadata.name=a", "metadata.name!=a"}, k.Fields...)...)
	case n < 87:
		s.Verb, s.Kind = pick.One(d, kube.Delete, kube.Delete, kube.Update), namespaceKind
	default:
		return d.special(k, s)
	}
	return s
}

func (d dice) write(k *kindMaterial, verb kube.Verb) step {
	s := step{
		Verb: verb, Kind: k.Kind, Name: d.name(), Manager: pick.One(d, "one", "two"),
		Typed: d.oneIn(2), DryRun: d.oneIn(12), Strict: d.oneIn(10),
	}
	if verb != kube.Create && (len(k.Status) > 0 && d.oneIn(4) || d.oneIn(50)) {
		s.Part = "status"
	}
	for range pick.One(d, 0, 1, 1, 1, 1, 2) {
		s.Edits = append(s.Edits, d.edit(k, s.Part))
	}
	switch verb {
	case kube.Create:
		s.Name = pick.One(d, "a", "a", "b", "b", "")
	case kube.Update:
		s.From = pick.One(d, fromCurrent, fromCurrent, fromCurrent, fromCurrent, fromFirst, fromBase)
	default:
		s.PatchType = pick.One(d, types.MergePatchType, types.MergePatchType, types.MergePatchType, types.StrategicMergePatchType,
			types.StrategicMergePatchType, types.JSONPatchType, types.ApplyPatchType, types.ApplyPatchType, types.ApplyPatchType)
		switch s.PatchType {
		case types.JSONPatchType:
			s.Edits = []json.RawMessage{pick.One(d, d.Operations...)}
		case types.ApplyPatchType:
			s.From, s.Force = pick.One(d, fromBase, fromBase, fromNothing), d.oneIn(3)
		default:
			s.From, s.Guard = pick.One(d, fromCurrent, fromFirst), pick.One(d, "", "", "", "resourceVersion", "uid")
		}
	}
	return s
}

func (d dice) edit(k *kindMaterial, part string) json.RawMessage {
	switch {
	case len(k.Status) > 0 && (part == "status" && !d.oneIn(4) || d.oneIn(10)):
		return jsonf(`{"status":%s}`, pick.One(d, k.Status...))
	case d.oneIn(2):
		return jsonf(`{"metadata":%s}`, pick.One(d, d.Metadata...))
	}
	return pick.One(d, k.Edits...)
}

func (d dice) deletion(s *step) {
	s.DryRun, s.From, s.Guard = d.oneIn(10), pick.One(d, fromCurrent, fromFirst), pick.One(d, "", "", "", "resourceVersion", "uid")
	if d.oneIn(2) {
		s.Delete.PropagationPolicy = new(pick.One(d, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan))
	}
	if d.oneIn(2) {
		s.Delete.GracePeriodSeconds = new(pick.One[int64](d, 0, 0, 20, 100, -1))
	}
}

// special is a call to one of the kind's own subresources, or else a write.
func (d dice) special(k *kindMaterial, s step) step {
	s.DryRun = d.oneIn(10)
	switch {
	case k.Scales:
		s.Part, s.Verb, s.Manager = "scale", pick.One(d, kube.Get, kube.Update, kube.Patch), "scaler"
		s.From, s.Guard = pick.One(d, fromCurrent, fromFirst), pick.One(d, "", "resourceVersion")
		s.PatchType = types.MergePatchType
		if s.Verb == kube.Patch && k.gvk().Group == "apps" && d.oneIn(2) {
			s.PatchType, s.Force = types.ApplyPatchType, d.oneIn(2)
		}
		s.Edits = []json.RawMessage{jsonf(`{"spec":{"replicas":%d}}`, pick.One(d, 0, 1, 2, 5, -1))}
	case k.Kind == podKind && d.oneIn(3):
		s.Verb, s.Part = kube.Create, "binding"
	case k.Kind == podKind:
		s.Verb, s.Part = kube.Create, "eviction"
		d.deletion(&s)
		// A real server spends ten seconds retrying a wrong UID.
		s.Guard = pick.One(d, "", "", "resourceVersion")
	default:
		return d.write(k, kube.Patch)
	}
	return s
}
