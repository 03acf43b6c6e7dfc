// Package quorum reads Quorums and their members, and judges whether they can spare a node.
package quorum

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Source reads what CanSpare needs, through one reader.
type Source struct{ reader client.Reader }

// NewSource returns a Source.
func NewSource(reader client.Reader) *Source { return &Source{reader: reader} }

type (
	sharedKey      struct{}
	willEvictKey   struct{}
	emptyKey       struct{}
	transitionsKey struct{}
)

// WithSharedReads lets consecutive checks under the returned context share their reads. It is only for
// filtering candidates. A check that permits a disruption must make its own reads.
func WithSharedReads(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedKey{}, map[*Source]*Snapshot{})
}

// WithWillEvict sets Snapshot.WillEvict for the checks made under the returned context. A context
// carries it, so that it passes through preconditions that wrap the quorum check.
func WithWillEvict(ctx context.Context, moves func(*corev1.Pod) bool) context.Context {
	return context.WithValue(ctx, willEvictKey{}, moves)
}

// WithEmptyNode sets Snapshot.Empty for the checks made under the returned context.
func WithEmptyNode(ctx context.Context) context.Context {
	return context.WithValue(ctx, emptyKey{}, true)
}

// WithTransitions sets Snapshot.Transitions for the checks made under the returned context.
func WithTransitions(ctx context.Context, seen *Transitions) context.Context {
	return context.WithValue(ctx, transitionsKey{}, seen)
}

func (s *Source) snapshot(ctx context.Context) *Snapshot {
	shared, sharing := ctx.Value(sharedKey{}).(map[*Source]*Snapshot)
	snapshot := shared[s]
	if snapshot == nil {
		snapshot = &Snapshot{Peers: map[string]Peer{}, Pods: map[client.ObjectKey]*corev1.Pod{}}
	}
	if sharing {
		shared[s] = snapshot
	}
	snapshot.WillEvict, _ = ctx.Value(willEvictKey{}).(func(*corev1.Pod) bool)
	snapshot.Empty, _ = ctx.Value(emptyKey{}).(bool)
	snapshot.Transitions, _ = ctx.Value(transitionsKey{}).(*Transitions)
	return snapshot
}

// CanSpare makes the reads that the function CanSpare asks for, and returns its answer.
func (s *Source) CanSpare(ctx context.Context, node string) (Answer, error) {
	return s.answer(ctx, func(snapshot *Snapshot) Answer { return CanSpare(snapshot, node) })
}

// WithinBudgets makes the reads that the function WithinBudgets asks for, and returns its answer.
func (s *Source) WithinBudgets(ctx context.Context, budgets []Budget, node string) (Answer, error) {
	return s.answer(ctx, func(snapshot *Snapshot) Answer { return WithinBudgets(snapshot, budgets, node) })
}

func (s *Source) answer(ctx context.Context, ask func(*Snapshot) Answer) (Answer, error) {
	for snapshot := s.snapshot(ctx); ; {
		snapshot.Now = clock.Now()
		answer := ask(snapshot)
		if answer.Need == (Need{}) {
			return answer, nil
		}
		if err := s.read(ctx, snapshot, answer.Need); err != nil {
			return Answer{}, err
		}
	}
}

func (s *Source) read(ctx context.Context, into *Snapshot, need Need) error {
	switch {
	case need.Groups:
		groups, err := s.Groups(ctx)
		into.Groups, into.GroupsRead = groups, err == nil
		return err
	case need.Held:
		var list corev1.NodeList
		if err := s.reader.List(ctx, &list, client.HasLabels{nodestate.LabelHeldBy}); err != nil {
			return fmt.Errorf("listing the nodes that are held: %w", err)
		}
		into.Held, into.HeldRead = list.Items, true
	case need.Peer != "":
		node, err := kube.Get[corev1.Node](ctx, s.reader, "node", client.ObjectKey{Name: need.Peer})
		if err != nil {
			return err
		}
		lease, err := kube.Get[coordinationv1.Lease](ctx, s.reader, "the Lease", client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: need.Peer})
		if err != nil {
			return err
		}
		into.Peers[need.Peer] = NewPeer(node, lease)
	default:
		pod, err := kube.Get[corev1.Pod](ctx, s.reader, "pod", need.Pod)
		if err != nil {
			return err
		}
		into.Pods[need.Pod] = pod
	}
	return nil
}

// Groups returns every Quorum with its members, by namespace and name.
func (s *Source) Groups(ctx context.Context) ([]Group, error) {
	return ReadAll(ctx, s.reader, s.reader)
}

// ReadAll returns every Quorum with its members, sorted by namespace and name. StatefulSets are read through live.
func ReadAll(ctx context.Context, reader, live client.Reader) ([]Group, error) {
	var list v1alpha1.QuorumList
	if err := reader.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing quorums: %w", err)
	}
	slices.SortFunc(list.Items, byName)
	groups := make([]Group, len(list.Items))
	for i := range list.Items {
		var err error
		if groups[i], err = readGroup(ctx, reader, live, &list.Items[i]); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

func byName(a, b v1alpha1.Quorum) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Budgets returns the disruption budgets that cover any of these pods, which are sorted by namespace.
func (s *Source) Budgets(ctx context.Context, covered []*corev1.Pod) ([]Budget, error) {
	var budgets []Budget
	for i, pod := range covered {
		if i > 0 && covered[i-1].Namespace == pod.Namespace {
			continue
		}
		var list policyv1.PodDisruptionBudgetList
		if err := s.reader.List(ctx, &list, client.InNamespace(pod.Namespace)); err != nil {
			return nil, fmt.Errorf("listing the disruption budgets of namespace %s: %w", pod.Namespace, err)
		}
		for j := range list.Items {
			b, err := s.budget(ctx, &list.Items[j], covered)
			if err != nil {
				return nil, err
			}
			if len(b.Affected) > 0 {
				budgets = append(budgets, b)
			}
		}
	}
	return budgets, nil
}

func (s *Source) budget(ctx context.Context, pdb *policyv1.PodDisruptionBudget, covered []*corev1.Pod) (Budget, error) {
	b := Budget{Budget: pdb}
	// The eviction API also takes an invalid selector to match nothing.
	selector, _ := spec.Selector(pdb.Spec.Selector)
	for _, pod := range covered {
		if pod.Namespace == pdb.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			b.Affected = append(b.Affected, pod)
		}
	}
	if len(b.Affected) == 0 {
		return b, nil
	}
	var list corev1.PodList
	if err := s.reader.List(ctx, &list, client.InNamespace(pdb.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return b, fmt.Errorf("listing the pods of disruption budget %s/%s: %w", pdb.Namespace, pdb.Name, err)
	}
	b.Pods = kube.SortedPods(&list)
	return b, nil
}
