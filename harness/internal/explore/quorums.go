package explore

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// leastMembers is the size of the smallest quorum that can lose a member.
const leastMembers = 3

// guess is a quorum, and the object that suggests it.
type guess struct {
	scenario.Quorum
	from kube.Key
	// member is one of the quorum's pods. It is used to recognise a second guess that covers the same pods.
	member client.Object
}

func (v *survey) declaresQuorums() bool {
	op := v.subject.Plugin
	return op.Quorums != nil || op.Packaged != nil && len(op.Packaged.Quorums) > 0 || len(v.base.Cluster.Quorums) > 0
}

// guessQuorums looks at the cluster as it is now, for budgets that keep a majority up and StatefulSets that keep data.
func (v *survey) guessQuorums() {
	if v.declaresQuorums() {
		return
	}
	for _, obj := range v.now.List(kube.BudgetKind, "", nil) {
		budget := obj.(*policyv1.PodDisruptionBudget)
		v.guessQuorum(budget, budget.Spec.Selector, func(members int) bool { return keepsMajority(&budget.Spec, members) })
	}
	for _, obj := range v.now.List(schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}, "", nil) {
		set := obj.(*appsv1.StatefulSet)
		v.guessQuorum(set, set.Spec.Selector, func(members int) bool {
			return len(set.Spec.VolumeClaimTemplates) > 0 && members == int(*set.Spec.Replicas)
		})
	}
}

func keepsMajority(budget *policyv1.PodDisruptionBudgetSpec, members int) bool {
	if budget.MaxUnavailable != nil {
		down, err := intstr.GetScaledValueFromIntOrPercent(budget.MaxUnavailable, members, true)
		return err == nil && members-down > members/2
	}
	up, err := intstr.GetScaledValueFromIntOrPercent(budget.MinAvailable, members, true)
	return err == nil && up > members/2
}

func (v *survey) guessQuorum(from client.Object, selector *metav1.LabelSelector, fits func(members int) bool) {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || selector == nil {
		return
	}
	pods := v.now.List(kube.PodKind, from.GetNamespace(), compiled)
	if len(pods) < leastMembers || !fits(len(pods)) || slices.ContainsFunc(pods, func(pod client.Object) bool {
		// Interchangeable pods have no majority to keep.
		owner := metav1.GetControllerOfNoCopy(pod)
		alike := owner != nil && slices.Contains([]string{"ReplicaSet", "ReplicationController", "DaemonSet", "Job"}, owner.Kind)
		return alike || !kube.PodServing(pod.(*corev1.Pod)) || v.subject.Plugin.Packaged.IsReplica(pod)
	}) || slices.ContainsFunc(v.guessed, func(g guess) bool {
		return g.Namespace == from.GetNamespace() && (g.Name == from.GetName() || compiled.Matches(labels.Set(g.member.GetLabels())))
	}) {
		return
	}
	v.guessed = append(v.guessed, guess{from: kube.KeyOf(from), member: pods[0], Quorum: scenario.Quorum{
		Namespace: from.GetNamespace(), Name: from.GetName(), Selector: selector, Members: len(pods), Inferred: true,
	}})
}

// inferQuorums adds the guessed quorums to the base scenario. A StatefulSet does not promise a majority, so it is left out
// if it loses its majority even without faults.
func (v *survey) inferQuorums(ctx context.Context) error {
	if v.guessQuorums(); len(v.guessed) == 0 {
		return nil
	}
	trial := v.base.Clone()
	for _, g := range v.guessed {
		trial.Cluster.Quorums = append(trial.Cluster.Quorums, g.Quorum)
	}
	outcome, err := engine.Run(ctx, engine.Request{Scenario: trial, Subject: v.subject, Seed: trial.FirstSeed(), Private: v.private})
	if err != nil {
		return err
	}
	for _, g := range v.guessed {
		name := g.Namespace + "/" + g.Name
		if g.from.Kind != kube.BudgetKind && slices.ContainsFunc(outcome.Result.Violations, func(found trace.Violation) bool {
			return found.Invariant == invariant.QuorumSafety && found.Subject == name
		}) {
			v.notes = append(v.notes, fmt.Sprintf("%s: %s is not treated as a quorum, since it loses its majority even without faults.", v.base.Name(), g.from))
			continue
		}
		v.base.Cluster.Quorums = append(v.base.Cluster.Quorums, g.Quorum)
		v.notes = append(v.notes, fmt.Sprintf("%s: no quorum is declared, so %s, of %d members, was inferred from %s.", v.base.Name(), name, g.Members, g.from))
	}
	return nil
}
