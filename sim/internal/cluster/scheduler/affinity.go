package scheduler

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// domains counts pods by the value that their nodes have for one label.
type domains struct {
	key    string
	counts map[string]int
}

func (d domains) at(n *node) (count int, labelled bool) {
	value, labelled := n.object.Labels[d.key]
	if !labelled {
		return 0, false
	}
	return d.counts[value], true
}

func (d domains) add(n *node) {
	if n != nil && n.object != nil {
		if value, ok := n.object.Labels[d.key]; ok {
			d.counts[value]++
		}
	}
}

// topology holds the counts of other pods that attract a pod to some nodes or keep it from them.
type topology struct {
	// A term in near with nil counts is met on every node, because the pod is the first of its group.
	near, avoid, preferNear, preferAvoid []domains
	spread                               []spread
	// conflicting selects the pods that count against the pod, under its own anti-affinity and spread constraints.
	conflicting []labels.Selector
}

func (t *topology) refusal(n *node) string {
	for _, s := range t.spread {
		if s.hard && !s.allows(n) {
			return "node(s) didn't match pod topology spread constraints"
		}
	}
	for _, d := range t.near {
		if count, labelled := d.at(n); !labelled || count == 0 && d.counts != nil {
			return "node(s) didn't match pod affinity rules"
		}
	}
	for _, d := range t.avoid {
		if count, _ := d.at(n); count > 0 {
			return "node(s) didn't match pod anti-affinity rules"
		}
	}
	return ""
}

func (t *topology) preference(n *node) (score int) {
	for _, d := range t.preferNear {
		count, _ := d.at(n)
		score += count
	}
	for _, d := range t.preferAvoid {
		count, _ := d.at(n)
		score -= count
	}
	for _, s := range t.spread {
		count, _ := s.at(n)
		score -= count
	}
	return score
}

func (s *scheduler) findTopology(p *placement) {
	pod := p.pod
	s.findAntiAffinity(p)
	for i := range pod.Spec.TopologySpreadConstraints {
		p.spread = append(p.spread, s.spreadOf(p, &pod.Spec.TopologySpreadConstraints[i]))
	}
	if pod.Spec.Affinity == nil {
		return
	}
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		p.near = s.requiredAffinity(pod, a.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			p.preferNear = append(p.preferNear, s.matching(pod.Namespace, &term.PodAffinityTerm, kube.Selector(term.PodAffinityTerm.LabelSelector)))
		}
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			selector := kube.Selector(term.LabelSelector)
			d := s.matching(pod.Namespace, &term, selector)
			for _, other := range s.reserved {
				if s.selects(pod.Namespace, &term, other) {
					d.add(s.byName[other.Spec.NodeName])
				}
			}
			p.avoid, p.conflicting = append(p.avoid, d), append(p.conflicting, selector)
		}
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			p.preferAvoid = append(p.preferAvoid, s.matching(pod.Namespace, &term.PodAffinityTerm, kube.Selector(term.PodAffinityTerm.LabelSelector)))
		}
	}
}

// requiredAffinity counts, for each of a pod's required affinity terms, the placed pods that match all of the terms.
func (s *scheduler) requiredAffinity(pod *corev1.Pod, terms []corev1.PodAffinityTerm) []domains {
	if len(terms) == 0 {
		return nil
	}
	matchesAll := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return !s.selects(pod.Namespace, &term, other) })
	}
	near := make([]domains, len(terms))
	for i := range terms {
		near[i] = domains{terms[i].TopologyKey, map[string]int{}}
	}
	for _, obj := range s.List(kube.PodKind, onlyNamespace(pod.Namespace, &terms[0]), kube.Selector(terms[0].LabelSelector)) {
		if other := obj.(*corev1.Pod); s.present(other) && matchesAll(other) {
			for _, d := range near {
				d.add(s.byName[other.Spec.NodeName])
			}
		}
	}
	if !slices.ContainsFunc(near, func(d domains) bool { return len(d.counts) > 0 }) && matchesAll(pod) {
		for i := range near {
			near[i].counts = nil
		}
	}
	return near
}

func (s *scheduler) selects(ownNamespace string, term *corev1.PodAffinityTerm, pod *corev1.Pod) bool {
	return s.covers(ownNamespace, term, pod.Namespace) && kube.Selector(term.LabelSelector).Matches(labels.Set(pod.Labels))
}

// matching counts the placed pods that a term selects. The term belongs to a pod in ownNamespace.
func (s *scheduler) matching(ownNamespace string, term *corev1.PodAffinityTerm, selector labels.Selector) domains {
	d := domains{term.TopologyKey, map[string]int{}}
	for _, obj := range s.List(kube.PodKind, onlyNamespace(ownNamespace, term), selector) {
		if pod := obj.(*corev1.Pod); s.present(pod) && s.covers(ownNamespace, term, pod.Namespace) {
			d.add(s.byName[pod.Spec.NodeName])
		}
	}
	return d
}

// onlyNamespace is the one namespace that a term is about, or "" if there may be several.
func onlyNamespace(ownNamespace string, term *corev1.PodAffinityTerm) string {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
		return ownNamespace
	}
	return ""
}

func (s *scheduler) covers(ownNamespace string, term *corev1.PodAffinityTerm, namespace string) bool {
	if only := onlyNamespace(ownNamespace, term); only != "" {
		return namespace == only
	}
	if slices.Contains(term.Namespaces, namespace) {
		return true
	}
	ns := model.Get[*corev1.Namespace](s.Env, model.Namespace, "", namespace)
	return ns != nil && kube.Selector(term.NamespaceSelector).Matches(labels.Set(ns.Labels))
}

// antiAffinityIndex holds the required anti-affinity terms of placed pods, which
// keep other pods away too. Pods that share a term share an entry.
type antiAffinityIndex struct {
	selectors model.Selectors
	terms     map[string]*antiAffinityTerm
}

type antiAffinityTerm struct {
	ownNamespace string
	term         corev1.PodAffinityTerm
	nodes        map[*node]int
}

func (r *antiAffinityIndex) count(pod *corev1.Pod, n *node, sign int) {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return
	}
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		// The protobuf encoding is canonical, and cannot fail.
		encoded, _ := term.Marshal()
		id, indexedUnder := fmt.Sprintf("%s/%s", pod.Namespace, encoded), onlyNamespace(pod.Namespace, &term)
		entry := r.terms[id]
		if entry == nil {
			if r.terms == nil {
				r.terms = map[string]*antiAffinityTerm{}
			}
			entry = &antiAffinityTerm{ownNamespace: pod.Namespace, term: term}
			r.terms[id] = entry
			r.selectors.Put(indexedUnder, id, kube.Selector(term.LabelSelector))
		}
		if tally(&entry.nodes, n, sign); len(entry.nodes) == 0 {
			delete(r.terms, id)
			r.selectors.Remove(indexedUnder, id)
		}
	}
}

func (s *scheduler) findAntiAffinity(p *placement) {
	for _, indexedUnder := range [...]string{p.pod.Namespace, ""} {
		for _, id := range s.antiAffinity.selectors.Matching(indexedUnder, p.pod.Labels) {
			if r := s.antiAffinity.terms[id]; s.covers(r.ownNamespace, &r.term, p.pod.Namespace) {
				d := domains{r.term.TopologyKey, map[string]int{}}
				for n := range r.nodes {
					d.add(n)
				}
				p.avoid = append(p.avoid, d)
			}
		}
	}
}
