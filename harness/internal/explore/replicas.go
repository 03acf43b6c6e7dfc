package explore

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// restartPoints is the number of the operator's writes at which a sweep restarts it, and at which a sweep upgrades it.
const restartPoints = 4

// replicas is nil for an operator that runs in this process.
func (v *survey) replicas() *draw.Replicas {
	packaged := v.subject.Plugin.Packaged
	if packaged == nil {
		return nil
	}
	return &draw.Replicas{Lease: v.lease, Writes: v.writes(), UpgradeTo: upgradeTo(packaged, v.base)}
}

// upgradeTo returns "" for a scenario that has its own upgrade, since its earlier steps may be needed to prepare for an
// upgrade.
func upgradeTo(packaged *plugin.Packaged, base *scenario.Scenario) string {
	if slices.ContainsFunc(base.Steps, func(s scenario.Step) bool { return s.UpgradeController != nil && s.UpgradeController.Image != "" }) {
		return ""
	}
	return packaged.UpgradeTo
}

// leaderFaults kill the leader after each write, and pause it and cut it off just before.
func (v *survey) leaderFaults() (faults, restarts, upgrades []scenario.Step) {
	r := v.replicas()
	if r == nil {
		return nil, nil, nil
	}
	for i, write := range r.Writes {
		faults = append(faults,
			scenario.Step{AfterWrite: i + 1, KillLeader: &scenario.KillLeader{}},
			scenario.Step{PauseController: write.Pause(r.PastLease())},
			scenario.Step{IsolateController: &scenario.Outage{For: r.PastLease(), Before: &write.Call}})
	}
	for _, write := range spread(restartPoints, len(r.Writes)) {
		restarts = append(restarts, scenario.Step{AfterWrite: write, UpgradeController: &scenario.UpgradeController{}})
		if r.UpgradeTo != "" {
			upgrades = append(upgrades, scenario.Step{AfterWrite: write, UpgradeController: &scenario.UpgradeController{Image: r.UpgradeTo}})
		}
	}
	return faults, restarts, upgrades
}

// spread picks evenly spaced numbers from 1 to last, and no more than `most` of them.
func spread(most, last int) (numbers []int) {
	points := min(most, last)
	for i := range points {
		numbers = append(numbers, 1+i*(last-1)/max(points-1, 1))
	}
	return numbers
}

// withReplicaFaults adds faults on the operator's replicas to most generated scenarios, since an operator's own generator
// knows nothing of replicas.
func withReplicaFaults(t *rapid.T, s *scenario.Scenario, packaged *plugin.Packaged) *scenario.Scenario {
	s = s.Clone()
	avoidOperatorPods(s.Steps, packaged)
	if rapid.Bool().Draw(t, "spare") && rapid.Bool().Draw(t, "the replicas") {
		return s
	}
	// There is no fault-free run to learn from, so faults are aimed at the early writes and at the conditions that the
	// scenario's steps wait for.
	targets := draw.Targets{Writes: 40, Span: min(s.RunFor()/4, 10*time.Minute), Replicas: &draw.Replicas{UpgradeTo: upgradeTo(packaged, s)}}
	for i := range s.Steps {
		if when := s.Steps[i].When; when != nil {
			targets.Moments = append(targets.Moments, *when)
		}
	}
	faults := draw.ReplicaFaults(t, targets)
	// A kubelet's back-off can keep a replica down for five minutes.
	s.Steps, s.Duration = slices.Concat(faults, s.Steps), min(s.RunFor()+time.Duration(len(faults))*5*time.Minute, scenario.MaxDuration)
	s.Expect = slices.DeleteFunc(s.Expect, func(e scenario.Expectation) bool { return e.Eventually != nil })
	return s
}

// avoidOperatorPods narrows generated pod faults so that they do not hit the operator's own pods.
func avoidOperatorPods(steps []scenario.Step, packaged *plugin.Packaged) {
	for _, w := range packaged.Parts {
		i := slices.IndexFunc(packaged.Install, func(u *unstructured.Unstructured) bool { return kube.KeyOf(u) == w.Key })
		if i < 0 {
			continue
		}
		own, _, _ := unstructured.NestedStringMap(packaged.Install[i].Object, "spec", "template", "metadata", "labels")
		for j := range steps {
			if f := steps[j].FailPods; f != nil && (f.Namespace == "" || f.Namespace == w.Key.Namespace) && (f.Image == "" || packaged.IsOperators(f.Image)) {
				f.Selector = excluding(f.Selector, own, w.Selector)
			}
		}
	}
}

// excluding narrows a selector so that it misses a workload's pods. It negates only one of the workload's labels, since a
// selector cannot negate a conjunction.
func excluding(selector *metav1.LabelSelector, own labels.Set, workload labels.Selector) *metav1.LabelSelector {
	narrowed := &metav1.LabelSelector{}
	if selector != nil {
		narrowed = selector.DeepCopy()
	}
	requirements, _ := workload.Requirements()
	keys := make([]string, 0, len(requirements))
	for _, r := range requirements {
		if own.Has(r.Key()) {
			keys = append(keys, r.Key())
		}
	}
	if compiled, err := metav1.LabelSelectorAsSelector(narrowed); err != nil || !compiled.Matches(own) || len(keys) == 0 {
		return selector
	}
	// The pods that an operator creates often share its name label, but seldom its component label.
	key := keys[max(slices.IndexFunc(keys, func(key string) bool { return strings.HasSuffix(key, "component") || key == "control-plane" }), 0)]
	narrowed.MatchExpressions = append(narrowed.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{own[key]}})
	return narrowed
}
