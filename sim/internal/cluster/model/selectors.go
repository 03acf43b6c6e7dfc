package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selectors finds the named selectors that match an object, without trying them all.
// Each is indexed by one label that it requires. The zero value is empty.
type Selectors struct {
	byLabel map[indexKey]*Set[string, namedSelector]
	byName  map[[2]string]namedSelector
}

// indexKey is a label that selectors require. Its key is empty for selectors that require no single label.
type indexKey struct{ namespace, key, value string }

type namedSelector struct {
	labels.Selector
	name     string
	indexKey indexKey
}

// Put adds or replaces a selector.
func (s *Selectors) Put(namespace, name string, selector labels.Selector) {
	s.Remove(namespace, name)
	if s.byLabel == nil {
		s.byLabel, s.byName = map[indexKey]*Set[string, namedSelector]{}, map[[2]string]namedSelector{}
	}
	where := indexKey{namespace: namespace}
	requirements, _ := selector.Requirements()
	for i := range requirements {
		r := &requirements[i]
		values := r.ValuesUnsorted()
		if op := r.Operator(); len(values) != 1 || op != selection.Equals && op != selection.In {
			continue
		}
		if here := (indexKey{namespace, r.Key(), values[0]}); where.key == "" || s.byLabel[here].Len() < s.byLabel[where].Len() {
			where = here
		}
	}
	entry := namedSelector{selector, name, where}
	s.byName[[2]string{namespace, name}] = entry
	PutIn(s.byLabel, where, name, entry)
}

// Get returns a selector, or nil.
func (s *Selectors) Get(namespace, name string) labels.Selector {
	return s.byName[[2]string{namespace, name}].Selector
}

// Empty reports whether there are no selectors.
func (s *Selectors) Empty() bool { return len(s.byName) == 0 }

// Remove forgets a selector.
func (s *Selectors) Remove(namespace, name string) {
	if entry, ok := s.byName[[2]string{namespace, name}]; ok {
		RemoveFrom(s.byLabel, entry.indexKey, name)
		delete(s.byName, [2]string{namespace, name})
	}
}

// Matching returns the sorted names of a namespace's selectors that match set.
func (s *Selectors) Matching(namespace string, set labels.Set) []string {
	if s.Empty() {
		return nil
	}
	var names []string
	try := func(where indexKey) {
		for _, entry := range s.byLabel[where].Values() {
			if entry.Matches(set) {
				names = append(names, entry.name)
			}
		}
	}
	try(indexKey{namespace: namespace})
	for key, value := range set {
		try(indexKey{namespace, key, value})
	}
	slices.Sort(names)
	return names
}
