package control

import (
	"errors"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// aggregator gives each ClusterRole that has an aggregationRule the rules of those that it selects.
type aggregator struct{ model.Actor }

func startAggregator(env *model.Env) {
	a := aggregator{env.As("clusterrole-aggregation-controller")}
	queue := model.NewQueue(a.Actor, a.sync)
	env.WatchKind(model.ClusterRole, func(*kube.Change) { queue.Add(struct{}{}) })
}

func (a aggregator) sync(struct{}) (failures error) {
	for _, obj := range a.List(model.ClusterRole.GroupKind(), "", nil) {
		role := obj.(*rbacv1.ClusterRole)
		if role.AggregationRule == nil {
			continue
		}
		if rules := a.gather(role); !equality.Semantic.DeepEqual(rules, role.Rules) {
			_, err := model.Edit(a.Actor, role, func(r *rbacv1.ClusterRole) { r.Rules = rules })
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (a aggregator) gather(whole *rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	for _, selector := range whole.AggregationRule.ClusterRoleSelectors {
		for _, part := range a.List(model.ClusterRole.GroupKind(), "", kube.Selector(&selector)) {
			if part.GetName() == whole.Name {
				continue
			}
			for _, rule := range part.(*rbacv1.ClusterRole).Rules {
				if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(r, rule) }) {
					rules = append(rules, *rule.DeepCopy())
				}
			}
		}
	}
	return rules
}
