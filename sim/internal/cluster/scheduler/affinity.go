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

// topology is where other pods make a pod want, or not want, to be.
type topology struct {
	// A term of near without counts holds anywhere: the pod is the first of its group.
	near, avoid, ratherNear, ratherAvoid []domains
	spread                               []spread
	// shunned selects the pods that count against it, under its own anti-affinity and spread.
	shunned []labels.Selector
}

func (t *topology) refusal(n *node) string {
	for _, s := range t.spread {
		if s.binding && !s.allows(n) {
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
	for _, d := range t.ratherNear {
		count, _ := d.at(n)
		score += count
	}
	for _, d := range t.ratherAvoid {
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
	s.findRepellers(p)
	for i := range pod.Spec.TopologySpreadConstraints {
		p.spread = append(p.spread, s.spreadOf(p, &pod.Spec.TopologySpreadConstraints[i]))
	}
	if pod.Spec.Affinity == nil {
		return
	}
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		p.near = s.companions(pod, a.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			p.ratherNear = append(p.ratherNear, s.matching(pod.Namespace, &term.PodAffinityTerm, model.Selector(term.PodAffinityTerm.LabelSelector)))
		}
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			selector := model.Selector(term.LabelSelector)
			d := s.matching(pod.Namespace, &term, selector)
			for _, other := range s.reserved {
				if s.selects(pod.Namespace, &term, other) {
					d.add(s.byName[other.Spec.NodeName])
				}
			}
			p.avoid, p.shunned = append(p.avoid, d), append(p.shunned, selector)
		}
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			p.ratherAvoid = append(p.ratherAvoid, s.matching(pod.Namespace, &term.PodAffinityTerm, model.Selector(term.PodAffinityTerm.LabelSelector)))
		}
	}
}

// companions counts, for each of a pod's required affinity terms, the placed pods that match all of them.
func (s *scheduler) companions(pod *corev1.Pod, terms []corev1.PodAffinityTerm) []domains {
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
	for _, obj := range s.List(kube.PodKind, onlyNamespace(pod.Namespace, &terms[0]), model.Selector(terms[0].LabelSelector)) {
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

func (s *scheduler) selects(home string, term *corev1.PodAffinityTerm, pod *corev1.Pod) bool {
	return s.covers(home, term, pod.Namespace) && model.Selector(term.LabelSelector).Matches(labels.Set(pod.Labels))
}

// matching counts the placed pods that a term of a pod in the namespace home selects.
func (s *scheduler) matching(home string, term *corev1.PodAffinityTerm, selector labels.Selector) domains {
	d := domains{term.TopologyKey, map[string]int{}}
	for _, obj := range s.List(kube.PodKind, onlyNamespace(home, term), selector) {
		if pod := obj.(*corev1.Pod); s.present(pod) && s.covers(home, term, pod.Namespace) {
			d.add(s.byName[pod.Spec.NodeName])
		}
	}
	return d
}

// onlyNamespace is the one namespace that a term is about, or "" if there may be several.
func onlyNamespace(home string, term *corev1.PodAffinityTerm) string {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
		return home
	}
	return ""
}

func (s *scheduler) covers(home string, term *corev1.PodAffinityTerm, namespace string) bool {
	if only := onlyNamespace(home, term); only != "" {
		return namespace == only
	}
	if slices.Contains(term.Namespaces, namespace) {
		return true
	}
	ns := model.Get[*corev1.Namespace](s.Env, model.Namespace, "", namespace)
	return ns != nil && model.Selector(term.NamespaceSelector).Matches(labels.Set(ns.Labels))
}

// repellers are the placed pods' required anti-affinity terms, which keep other
// pods away too. Pods that share a term share an entry.
type repellers struct {
	selectors model.Selectors
	terms     map[string]*repeller
}

type repeller struct {
	home  string
	term  corev1.PodAffinityTerm
	nodes map[*node]int
}

func (r *repellers) count(pod *corev1.Pod, n *node, sign int) {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return
	}
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		// The protobuf encoding is canonical, and cannot fail.
		encoded, _ := term.Marshal()
		id, filed := fmt.Sprintf("%s/%s", pod.Namespace, encoded), onlyNamespace(pod.Namespace, &term)
		entry := r.terms[id]
		if entry == nil {
			if r.terms == nil {
				r.terms = map[string]*repeller{}
			}
			entry = &repeller{home: pod.Namespace, term: term}
			r.terms[id] = entry
			r.selectors.Put(filed, id, model.Selector(term.LabelSelector))
		}
		if tally(&entry.nodes, n, sign); len(entry.nodes) == 0 {
			delete(r.terms, id)
			r.selectors.Remove(filed, id)
		}
	}
}

func (s *scheduler) findRepellers(p *placement) {
	for _, filed := range [...]string{p.pod.Namespace, ""} {
		for _, id := range s.repel.selectors.Matching(filed, p.pod.Labels) {
			if r := s.repel.terms[id]; s.covers(r.home, &r.term, p.pod.Namespace) {
				d := domains{r.term.TopologyKey, map[string]int{}}
				for n := range r.nodes {
					d.add(n)
				}
				p.avoid = append(p.avoid, d)
			}
		}
	}
}
