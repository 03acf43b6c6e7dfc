package plan

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/internal/scrub"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Input is what the files held.
type Input struct {
	// Bytes is how much text they held.
	Bytes int64

	subject *engine.Subject
	dump    *dump.Dump
	// rollouts are applied at time zero, and other manifests before it.
	rollouts, others []scenario.Manifest
	// resumes is set if the dump has rollouts of its own. They continue as soon as the operator starts, so the
	// rehearsal begins then, and any new rollouts are applied with the other manifests.
	resumes bool
	// dumped holds the dump's objects of the operator's own kinds.
	dumped []scenario.Manifest
	// dropped names the budgets in the dump whose version is not served.
	dropped []string
	skipped []string
	// gaps are the signs that the dump is only a part of its cluster.
	gaps []string
}

// reader fills an Input.
type reader struct {
	*Input
	problems document.Problems
	scrubber scrub.Scrubber
	// related are the objects that the operator's Withhold is given.
	related []*unstructured.Unstructured
}

// Read sorts the objects in files into the dump, the rollouts and other manifests. The path "-" is stdin.
// Whatever may hold a password is replaced here, so that it enters no rehearsal.
func Read(subject *engine.Subject, stdin io.Reader, paths ...string) (*Input, error) {
	rehearsal := subject.Plugin.Rehearsal
	if rehearsal == nil {
		return nil, fmt.Errorf("the controller %s has no rollouts to plan", subject.Plugin.Name)
	}
	loaded := *subject.Loaded
	if loaded.Wiring.ReadOnlyCache = rehearsal.ReadOnlyCache; rehearsal.Programs != nil {
		loaded.Programs = rehearsal.Programs
	}
	subject = &engine.Subject{Plugin: subject.Plugin, Loaded: &loaded}
	in := &Input{subject: subject, dump: dump.New(subject.Loaded.Catalog)}
	r := &reader{Input: in}
	f := files{stdin: stdin, visit: r.take, problems: &r.problems}
	for _, path := range paths {
		f.read(path)
	}
	in.skipped, in.Bytes = f.skipped, f.bytes
	r.withhold()
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	if in.resumes = len(in.dump.Reader().List(rehearsal.Kind, "", nil)) > 0; in.resumes {
		in.rollouts, in.others = nil, append(in.others, in.rollouts...)
	} else if len(in.rollouts) == 0 {
		return nil, fmt.Errorf("there is no %s to rehearse in %s", rehearsal.Kind.Kind, strings.Join(paths, ", "))
	}
	if nodes, _ := in.Size(); nodes == 0 {
		return nil, errors.New("the files hold no dump of a cluster's nodes; take one with\n  " + DumpCommand + "\nor\n  " + KubectlCommand)
	}
	in.gaps = in.dump.Gaps(in.namespaces())
	in.dump.Complete()
	return in, nil
}

func (r *reader) take(w sourceObject) {
	obj, kind, rollouts := w.Unstructured, w.GroupVersionKind().GroupKind(), r.subject.Plugin.Rehearsal.Kind
	if dump.IsWorkPod(obj) {
		return
	}
	r.scrubber.Object(obj)
	r.scrubber.Notes(obj)
	if !r.isSpeltRight(w) {
		return
	}
	m := scenario.Manifest{Unstructured: *obj, Pos: w.at("")}
	if kind.Group == rollouts.Group || kind == kube.NodeKind {
		r.related = append(r.related, obj)
	}
	switch served := r.serves(obj); {
	case dump.Holds(obj) || !served:
		if err := r.dump.Add(obj); err != nil {
			mismatch, _ := errors.AsType[manifest.Mismatch](err)
			r.problems.Add(w.at(mismatch.Path), "%v", err)
		}
		if served && kind.Group == rollouts.Group {
			r.dumped = append(r.dumped, m)
		} else if !served && kind == kube.BudgetKind {
			r.dropped = append(r.dropped, fmt.Sprintf("%s (%s)", kube.KeyOf(obj), obj.GetAPIVersion()))
		}
	case kind == rollouts:
		r.rollouts = append(r.rollouts, m)
	default:
		r.others = append(r.others, m)
	}
}

// withhold lets the operator remove private values from its objects, and adds the edited objects to the dump again.
func (r *reader) withhold() {
	withhold := r.subject.Plugin.Rehearsal.Withhold
	if withhold == nil || len(r.problems) > 0 {
		return
	}
	withhold(r.related)
	for _, obj := range r.related {
		if dump.Holds(obj) && r.serves(obj) {
			r.problems.Join(r.dump.Add(obj))
		}
	}
}

func (w sourceObject) at(path string) document.Pos {
	line, _ := document.Locate(w.node, path)
	return document.Pos{File: w.file, Line: line}
}

// DumpCommand and KubectlCommand each print all that a rehearsal can use.
const (
	DumpCommand    = "kubectl quorate dump > dump.yaml"
	KubectlCommand = "kubectl get nodes,namespaces,pods,deployments,replicasets,statefulsets,daemonsets,jobs,pdb,pvc,pv,storageclasses,priorityclasses,quota,limits -A -o yaml > dump.yaml"
)

// Size counts the dump's nodes and pods.
func (in *Input) Size() (nodes, pods int) {
	world := in.dump.Reader()
	return len(world.List(kube.NodeKind, "", nil)), len(world.List(kube.PodKind, "", nil))
}
