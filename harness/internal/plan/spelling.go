package plan

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/internal/scrub"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (in *Input) serves(obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind()
	_, err := in.subject.Loaded.Catalog.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err == nil
}

// gatesRollouts reports whether objects of a kind decide if a rollout may go on.
func (in *Input) gatesRollouts(kind schema.GroupKind) bool {
	return kind.Group == in.subject.Plugin.Rehearsal.Kind.Group || kind == kube.BudgetKind
}

// isSpeltRight reports typos that would otherwise look like a kind or a field that can be ignored.
func (r *reader) isSpeltRight(w sourceObject) bool {
	kind, before := w.GroupVersionKind(), len(r.problems)
	if !r.serves(w.Unstructured) {
		r.checkKind(w)
	} else if typed, err := r.subject.Loaded.Scheme.New(kind); err == nil && (r.gatesRollouts(kind.GroupKind()) || !dump.Holds(w.Unstructured)) {
		for _, m := range manifest.Mismatches(w.Unstructured, typed) {
			// A later release may write status and metadata fields that this one does not know.
			if !m.Unknown || !dump.Holds(w.Unstructured) || !strings.HasPrefix(m.Path, "status.") && !strings.HasPrefix(m.Path, "metadata.") {
				r.problems.Add(w.at(m.Path), "%s: %v", kube.KeyOf(w), m)
			}
		}
	}
	return len(r.problems) == before
}

// checkKind accepts an object of a kind that is not served only if it seems to belong to some other operator.
func (r *reader) checkKind(w sourceObject) {
	kind, own := w.GroupVersionKind(), r.subject.Plugin.Rehearsal.Kind.Group
	if kind.GroupKind() == dump.IndexKind {
		return
	}
	var meant schema.GroupVersionKind
	for _, served := range r.subject.Loaded.Catalog.Kinds() {
		if (r.gatesRollouts(served.GroupKind()) || !scrub.IsCustom(kind.Group)) && isNear(kind.Kind, served.Kind) && meant.Kind != kind.Kind {
			meant = served
		}
	}
	// An object from a server has no typos. But users often copy a rollout with its UID
	// and then edit it, so the operator's group is always checked.
	name, _, _ := strings.Cut(own, ".")
	suspect := !dump.Holds(w.Unstructured) || strings.HasPrefix(kind.Group, name+".") || isNear(kind.Group, own)
	// Kubernetes has kinds that are not served, and a later release has more, but the core group gains none.
	known := r.subject.Loaded.Scheme.Recognizes(kind)
	switch {
	case meant.Kind == kind.Kind && suspect:
		r.problems.Add(w.at("apiVersion"), "apiVersion: %s is not served as %q; did you mean %q?", kind.Kind, w.GetAPIVersion(), meant.GroupVersion())
	case meant.Kind != "" && meant.Kind != kind.Kind && !known && (suspect || meant.GroupVersion() == kind.GroupVersion()):
		r.problems.Add(w.at("kind"), "kind: unknown kind %s; did you mean %q?", document.Quote(kind.Kind), meant.Kind)
	case kind.Group == own || kind.Group == "" && !known:
		r.problems.Add(w.at("kind"), "kind: %s has no kind %s that a plan can use", w.GetAPIVersion(), document.Quote(kind.Kind))
	}
}

func isNear(word, name string) bool {
	return max(len(word)-len(name), len(name)-len(word)) <= 2 && suggest.Nearest(word, []string{name}) != ""
}

// validateOwnKinds has a simulated server validate the dump's objects of the operator's own
// kinds. Loading a dump validates nothing, and a user may have edited them.
func (in *Input) validateOwnKinds(ctx context.Context) error {
	if len(in.dumped) == 0 {
		return nil
	}
	var problems document.Problems
	catalog := in.subject.Loaded.Catalog
	err := sim.Run(ctx, sim.Config{Catalog: catalog, NoModels: true}, func(c sim.Cluster) error {
		for i := range in.dumped {
			m := &in.dumped[i]
			obj := &unstructured.Unstructured{Object: m.DeepCopy().Object}
			delete(obj.Object, "metadata")
			if obj.SetName(m.GetName()); check.Namespaced(catalog, m.GroupVersionKind()) {
				obj.SetNamespace(metav1.NamespaceDefault)
			}
			_, err := c.Do(&kube.Request{Verb: kube.Create, Kind: m.GroupVersionKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj, DryRun: true})
			if err != nil {
				problems.Add(m.Pos, "%v", err)
			}
		}
		return nil
	})
	problems.Join(err)
	return problems.Err()
}
