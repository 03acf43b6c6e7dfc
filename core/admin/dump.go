package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// pageSize is the same as kubectl's.
const pageSize = 500

// Dump prints all that `quorate plan` needs of a cluster.
type Dump struct {
	// Namespace is the operator's.
	Namespace string
	// Scrub is given each object before it is printed. Rollouts and revisions have been through Withhold by then.
	Scrub func(*unstructured.Unstructured)
}

// dumper is one run of a Dump.
type dumper struct {
	Dump
	api             client.Reader
	out             io.Writer
	listed, refused []string
	refusals        []error
}

// Write prints a List in YAML. Its last item records which kinds were listed, and which the
// server refused. After a refusal the rest is still printed, and the error names it.
func (d Dump) Write(ctx context.Context, api client.Reader, out io.Writer) error {
	w := &dumper{Dump: d, api: api, out: out}
	// The nodes' records are rewritten together with the rollouts, so these are held until all are read.
	var held []*unstructured.Unstructured
	for _, kind := range []string{"Node", "NodeRollout.quorate.dev", "NodeRolloutRevision.quorate.dev", "Quorum.quorate.dev"} {
		if err := w.list(ctx, kind, func(page ...*unstructured.Unstructured) error { held = append(held, page...); return nil }); err != nil {
			return err
		}
	}
	Withhold(held)
	if _, err := io.WriteString(out, "apiVersion: v1\nitems:\n"); err != nil {
		return err
	}
	if err := w.print(held...); err != nil {
		return err
	}
	for _, kind := range []string{
		"Namespace", "Pod", "PodDisruptionBudget.policy", "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch",
		"PersistentVolumeClaim", "PersistentVolume", "StorageClass.storage.k8s.io", "PriorityClass.scheduling.k8s.io", "ResourceQuota", "LimitRange",
	} {
		if err := w.list(ctx, kind, w.print); err != nil {
			return err
		}
	}
	if err := w.slots(ctx); err != nil {
		return err
	}
	return errors.Join(append(w.refusals, w.finish())...)
}

func (w *dumper) list(ctx context.Context, name string, take func(...*unstructured.Unstructured) error) error {
	kind := schema.ParseGroupKind(name).WithVersion("v1")
	own := kind.Group == v1alpha1.GroupVersion.Group
	if own {
		kind.Version = v1alpha1.GroupVersion.Version
	}
	for next, first := "", true; first || next != ""; first = false {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		switch err := w.api.List(ctx, &list, client.Limit(pageSize), client.Continue(next)); {
		case own && meta.IsNoMatchError(err):
			// A cluster without the operator has none of its objects.
		case apierrors.IsForbidden(err) && first:
			w.refused, w.refusals = append(w.refused, name), append(w.refusals, fmt.Errorf("the dump lacks a kind: %w", err))
			return nil
		case err != nil:
			return fmt.Errorf("listing the kind %s: %w", name, err)
		}
		page := make([]*unstructured.Unstructured, len(list.Items))
		for i := range list.Items {
			page[i] = &list.Items[i]
		}
		if err := take(page...); err != nil {
			return err
		}
		next = list.GetContinue()
	}
	w.listed = append(w.listed, name)
	return nil
}

// slots prints the one ConfigMap that a rehearsal reads. The operator can rebuild it from the nodes.
func (w *dumper) slots(ctx context.Context) error {
	record := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	switch err := w.api.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: nodestate.SlotsConfigMap}, record); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return fmt.Errorf("reading the record of slots: %w", err)
	}
	return w.print(record)
}

func (w *dumper) print(objects ...*unstructured.Unstructured) error {
	for _, obj := range objects {
		w.Scrub(obj)
		text, err := yaml.Marshal([]any{obj.Object})
		if err == nil {
			_, err = w.out.Write(text)
		}
		if err != nil {
			return fmt.Errorf("printing %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

// finish ends with the List's kind, as kubectl does, so that a dump which was cut short shows it.
func (w *dumper) finish() error {
	index := &unstructured.Unstructured{Object: map[string]any{"listed": w.listed, "refused": append([]string{}, w.refused...)}}
	index.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("DumpIndex"))
	index.SetName("dump")
	// With a UID it is read as part of the dump, and not as a manifest.
	index.SetUID("index")
	index.SetCreationTimestamp(metav1.NewTime(time.Now()))
	if err := w.print(index); err != nil {
		return err
	}
	_, err := io.WriteString(w.out, "kind: List\n")
	return err
}
