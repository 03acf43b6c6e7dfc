package kube

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type name struct{ namespace, name string }

// entry stays the same when its object is updated, so an update never makes a set sort again.
type entry struct {
	name
	obj client.Object
}

// table holds the objects of one kind.
type table struct {
	byName  map[name]*entry
	all     set
	indexes []*index
}

// namespaceIndex names the index by namespace, which no update can change.
const namespaceIndex = "namespace"

type index struct {
	name    string
	extract func(client.Object) []string
	sets    map[string]*set
}

// set sorts itself only when read. A nil set is empty.
type set struct {
	members map[*entry]struct{}
	order   []*entry
}

func (t *table) put(n name, obj client.Object) client.Object {
	e := t.byName[n]
	if e == nil {
		if obj == nil {
			return nil
		}
		e = &entry{name: n}
		t.byName[n] = e
		t.all.add(e)
	}
	old := e.obj
	e.obj = obj
	for _, ix := range t.indexes {
		if ix.name != namespaceIndex || old == nil || obj == nil {
			ix.move(e, old)
		}
	}
	if obj == nil {
		delete(t.byName, n)
		t.all.remove(e)
	}
	return old
}

func (t *table) index(id string, extract func(client.Object) []string) *index {
	for _, ix := range t.indexes {
		if ix.name == id {
			return ix
		}
	}
	ix := &index{name: id, extract: extract, sets: map[string]*set{}}
	for _, e := range t.all.sorted() {
		ix.move(e, nil)
	}
	t.indexes = append(t.indexes, ix)
	return ix
}

func (ix *index) move(e *entry, old client.Object) {
	var from, to []string
	if old != nil {
		from = ix.extract(old)
	}
	if e.obj != nil {
		to = ix.extract(e.obj)
	}
	if slices.Equal(from, to) {
		return
	}
	for _, v := range from {
		if s := ix.sets[v]; s != nil {
			if s.remove(e); len(s.members) == 0 {
				delete(ix.sets, v)
			}
		}
	}
	for _, v := range to {
		s := ix.sets[v]
		if s == nil {
			s = &set{}
			ix.sets[v] = s
		}
		s.add(e)
	}
}

func (s *set) add(e *entry) {
	if s.members == nil {
		s.members = map[*entry]struct{}{}
	}
	s.members[e], s.order = struct{}{}, nil
}

func (s *set) remove(e *entry) {
	delete(s.members, e)
	s.order = nil
}

func (s *set) size() int {
	if s == nil {
		return 0
	}
	return len(s.members)
}

func (s *set) sorted() []*entry {
	if s.size() == 0 {
		return nil
	}
	if s.order == nil {
		s.order = make([]*entry, 0, len(s.members))
		for e := range s.members {
			s.order = append(s.order, e)
		}
		slices.SortFunc(s.order, func(a, b *entry) int {
			if a.namespace != b.namespace {
				return cmp.Compare(a.namespace, b.namespace)
			}
			return cmp.Compare(a.name.name, b.name.name)
		})
	}
	return s.order
}

func (s *set) collect(namespace string, selector labels.Selector) []client.Object {
	var out []client.Object
	if selector == nil || selector.Empty() {
		selector, out = nil, make([]client.Object, 0, s.size())
	}
	for _, e := range s.sorted() {
		if (namespace == "" || e.namespace == namespace) &&
			(selector == nil || selector.Matches(labels.Set(e.obj.GetLabels()))) {
			out = append(out, e.obj)
		}
	}
	return out
}
