// Package dump loads what kubectl printed of a real cluster into a simulated
// one, as it was: placement, UIDs, owners and unhealthy status included.
package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/internal/scrub"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Dump is a cluster's objects. Add them all, call Complete, and then Load it as often as needed.
type Dump struct {
	catalog *sim.Catalog
	store   kube.Store
	added   int
	// ignored counts the objects that were left out, by kind.
	ignored map[string]int
	// Taken is the latest time that the dump mentions.
	Taken time.Time
	// assumed holds, for each thing that had to be assumed, the objects concerned.
	assumed map[string][]string
	// listed and refused are the kinds that an index names.
	listed, refused []string
}

// New returns an empty dump of the kinds that a catalog serves.
func New(catalog *sim.Catalog) *Dump {
	return &Dump{catalog: catalog, ignored: map[string]int{}, assumed: map[string][]string{}}
}

// Holds reports whether an object belongs in a dump, which means that it came from a server and not from a manifest.
func Holds(obj *unstructured.Unstructured) bool {
	if obj.GetUID() != "" || obj.GetResourceVersion() != "" {
		return true
	}
	status, _ := obj.Object["status"].(map[string]any)
	kind := obj.GroupVersionKind().GroupKind()
	return kind == kube.PodKind && status["phase"] != nil || kind == kube.NodeKind && status["conditions"] != nil
}

// Ignores reports whether an object is one that no simulation loads.
func Ignores(catalog kube.Catalog, obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind()
	_, err := catalog.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err != nil && kind.GroupKind() != IndexKind || isIrrelevant(kube.KeyOf(obj))
}

// Identity returns as much of an object as it takes to list it as ignored.
func Identity(obj *unstructured.Unstructured) map[string]any {
	var bare unstructured.Unstructured
	bare.SetGroupVersionKind(obj.GroupVersionKind())
	bare.SetNamespace(obj.GetNamespace())
	bare.SetName(obj.GetName())
	bare.SetUID(cmp.Or(obj.GetUID(), "none"))
	return bare.Object
}

// Reader shows what will be loaded.
func (d *Dump) Reader() kube.Reader { return &d.store }

// Len counts the objects that were added.
func (d *Dump) Len() int { return d.added }

// Add adds an object, and blanks the values of a Secret. It replaces any earlier object of the same name.
func (d *Dump) Add(raw *unstructured.Unstructured) error {
	scrub.Secrets(raw)
	kind := raw.GroupVersionKind()
	if kind.GroupKind() == IndexKind {
		d.addIndex(raw)
		return nil
	}
	if Ignores(d.catalog, raw) {
		d.ignored[kind.GroupKind().String()]++
		return nil
	}
	if raw.GetName() == "" {
		return fmt.Errorf("this %s is from a cluster, so it needs a metadata.name", kind.Kind)
	}
	var obj client.Object = raw
	if typed, err := d.catalog.Scheme().New(kind); err == nil {
		if err := d.catalog.Decode(raw.Object, typed); err != nil {
			// Mismatches is slower, but gives the path from which the line is found.
			if mismatches := manifest.Mismatches(raw, typed); len(mismatches) > 0 && !mismatches[0].Unknown {
				err = mismatches[0]
			}
			return fmt.Errorf("reading %s: %w", kube.KeyOf(raw), err)
		}
		obj = typed.(client.Object)
	}
	if d.store.Put(kube.KeyOf(obj), obj) == nil {
		d.added++
	}
	d.noteTime(obj.GetCreationTimestamp().Time)
	switch o := obj.(type) {
	case *corev1.Pod:
		for _, c := range o.Status.Conditions {
			d.noteTime(c.LastTransitionTime.Time)
		}
	case *corev1.Node:
		for _, c := range o.Status.Conditions {
			d.noteTime(c.LastHeartbeatTime.Time)
		}
	}
	return nil
}

func (d *Dump) noteTime(t time.Time) {
	if t.After(d.Taken) {
		d.Taken = t.UTC()
	}
}

// isIrrelevant reports whether a kind only records the past, or refers to servers that a simulation does not have.
func isIrrelevant(key kube.Key) bool {
	return kube.IsEventOrLease(key.Kind) || key.Kind.String() == "VolumeAttachment.storage.k8s.io" ||
		slices.Contains([]string{"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "discovery.k8s.io"}, key.Kind.Group) ||
		key.Kind.Group == "" && slices.Contains([]string{"Endpoints", "ComponentStatus"}, key.Kind.Kind)
}

func (d *Dump) assume(what string, about client.Object) {
	d.assumed[what] = append(d.assumed[what], kube.KeyOf(about).String())
}

// Assumptions says, in sentences, what Complete made up.
func (d *Dump) Assumptions() []string {
	var sentences []string
	for _, what := range slices.Sorted(maps.Keys(d.assumed)) {
		names := d.assumed[what]
		sentence := what + ": " + names[0]
		if len(names) > 1 {
			sentence += fmt.Sprintf(" and %d more", len(names)-1)
		}
		sentences = append(sentences, sentence+".")
	}
	return sentences
}

// IgnoredKinds lists the kinds that were left out, each with its count.
func (d *Dump) IgnoredKinds() []string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(d.ignored)) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, d.ignored[kind]))
	}
	return kinds
}

func all[T client.Object](d *Dump, kind string) []T {
	var objects []T
	for _, obj := range d.store.List(schema.ParseGroupKind(kind), "", nil) {
		if t, ok := obj.(T); ok {
			objects = append(objects, t)
		}
	}
	return objects
}

func (d *Dump) get(kind, namespace, name string) client.Object {
	return d.store.Get(kube.Key{Kind: schema.ParseGroupKind(kind), Namespace: namespace, Name: name})
}

// invent adds an object that the dump lacks. Kind is qualified by its group.
func (d *Dump) invent(kind string, obj client.Object) {
	obj.GetObjectKind().SetGroupVersionKind(schema.ParseGroupKind(kind).WithVersion("v1"))
	d.store.Put(kube.KeyOf(obj), obj)
}
