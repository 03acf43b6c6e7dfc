package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reader reads stored objects. Lists are sorted by namespace and name. The
// caller may edit the returned slice, but not the objects.
type Reader interface {
	// Get returns nil when there is no such object.
	Get(Key) client.Object
	// List takes "" for all namespaces and nil for all labels.
	List(kind schema.GroupKind, namespace string, selector labels.Selector) []client.Object
	// PodsOn lists the pods bound to a node, or the unbound ones for "".
	PodsOn(node string) []*corev1.Pod
}

// Store is an indexed set of immutable objects. Its zero value is empty.
type Store struct {
	tables map[schema.GroupKind]*table
}

var _ Reader = (*Store)(nil)

// Put stores obj under key, or removes the key when obj is nil. It returns what was there.
func (s *Store) Put(key Key, obj client.Object) client.Object {
	return s.table(key.Kind).put(name{key.Namespace, key.Name}, obj)
}

// Get implements Reader.
func (s *Store) Get(key Key) client.Object {
	if t := s.tables[key.Kind]; t != nil {
		if e := t.byName[name{key.Namespace, key.Name}]; e != nil {
			return e.obj
		}
	}
	return nil
}

// Kinds lists the kinds of which something is stored, sorted.
func (s *Store) Kinds() []schema.GroupKind {
	kinds := slices.DeleteFunc(slices.Collect(maps.Keys(s.tables)), func(k schema.GroupKind) bool {
		return len(s.tables[k].all.members) == 0
	})
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return Key{Kind: a}.Compare(Key{Kind: b}) })
	return kinds
}

// List implements Reader. It indexes a label the first time a selector needs it.
func (s *Store) List(kind schema.GroupKind, namespace string, selector labels.Selector) []client.Object {
	t := s.tables[kind]
	if t == nil {
		return nil
	}
	from := &t.all
	if namespace != "" {
		from = t.index(namespaceIndex, byNamespace).sets[namespace]
	}
	if selector != nil && from.size() > scanLimit {
		from = narrow(t, from, selector)
	}
	return from.collect(namespace, selector)
}

// scanLimit is the size up to which a scan is cheaper than keeping an index.
const scanLimit = 16

// narrow returns a set that has all the matches, and perhaps others: a selector such as PodsOfSet checks more than its requirements.
func narrow(t *table, from *set, selector labels.Selector) *set {
	requirements, _ := selector.Requirements()
	for i := range requirements {
		r := &requirements[i]
		op, values := r.Operator(), r.ValuesUnsorted()
		if len(values) != 1 || op != selection.Equals && op != selection.DoubleEquals && op != selection.In {
			continue
		}
		if s := t.index("label:"+r.Key(), byLabel(r.Key())).sets[values[0]]; s.size() < from.size() {
			from = s
		}
	}
	return from
}

// ListBy is like List, among the objects for which extract yields value. The index is built on first use
// and kept under its name, so each name must always come with the same extract function.
func (s *Store) ListBy(kind schema.GroupKind, index string, extract func(client.Object) []string, value, namespace string, selector labels.Selector) []client.Object {
	return s.table(kind).index("by:"+index, extract).sets[value].collect(namespace, selector)
}

// PodsOn implements Reader.
func (s *Store) PodsOn(node string) []*corev1.Pod {
	entries := s.table(PodKind).index("node", byNode).sets[node].sorted()
	pods := make([]*corev1.Pod, len(entries))
	for i, e := range entries {
		pods[i] = e.obj.(*corev1.Pod)
	}
	return pods
}

func (s *Store) table(kind schema.GroupKind) *table {
	t := s.tables[kind]
	if t == nil {
		if s.tables == nil {
			s.tables = map[schema.GroupKind]*table{}
		}
		t = &table{byName: map[name]*entry{}}
		s.tables[kind] = t
	}
	return t
}

func byNamespace(obj client.Object) []string { return []string{obj.GetNamespace()} }

func byNode(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} }

func byLabel(key string) func(client.Object) []string {
	return func(obj client.Object) []string {
		if v, ok := obj.GetLabels()[key]; ok {
			return []string{v}
		}
		return nil
	}
}
