package generate

import (
	"fmt"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	rolloutKind  = "NodeRollout"
	revisionKind = "NodeRolloutRevision"
)

// anyTime triggers a step at any point, before the rollouts too.
func (w *world) anyTime(d dice) scenario.Step {
	switch d.below(8) {
	case 0, 1:
		return scenario.Step{At: d.seconds(0, 0, 1, 4)}
	case 2:
		return scenario.Step{AfterWrite: 1 + d.below(12*len(w.nodes))}
	case 3:
		return aimed(d, pick(d,
			scenario.Check{Kind: "Pod", CEL: `objects.exists(p, has(p.metadata.deletionTimestamp))`},
			scenario.Check{Kind: "Node", CEL: `objects.exists(n, n.spec.?unschedulable.orValue(false))`},
			scenario.Check{Kind: "Node", CEL: `objects.exists(n, n.status.conditions.exists(c, c.type == "Ready" && c.status != "True"))`},
		))
	default:
		return pick(d, w.rollouts...).during(d)
	}
}

// during triggers a step once the rollout exists, mostly at some event of its work.
func (r *rollout) during(d dice) scenario.Step {
	switch d.below(12) {
	case 0, 1, 2:
		return scenario.Step{At: r.at + d.seconds(0, 1, 5, 15, 40, 90, 200, 400)}
	case 3:
		return aimed(d, r.node(fmt.Sprintf(`n.metadata.labels[?%q].orValue("") == %q`, nodestate.LabelHeldBy, r.name)))
	case 4, 5:
		return aimed(d, r.pod(v1alpha1.PodStageInstall, "Running"))
	case 6:
		return aimed(d, r.pod(v1alpha1.PodStageInstall, pick(d, "Pending", "Succeeded")))
	case 7:
		return aimed(d, r.pod(v1alpha1.PodStageInterrupt, pick(d, "Pending", "Running")))
	case 8:
		stage := pick(d, nodestate.StageSettling, nodestate.StageDraining, nodestate.StageInterrupting)
		if r.spec.Verify != nil && d.oneIn(2) {
			stage = nodestate.StageVerifying
		} else if r.spec.Soak != nil && d.oneIn(2) {
			stage = nodestate.StageSoaking
		}
		return aimed(d, r.node(fmt.Sprintf(`n.metadata.labels[?%q].orValue("") == %q && n.metadata.annotations[%q].contains(%q)`,
			nodestate.LabelHeldBy, r.name, nodestate.AnnotationWork, stage)))
	case 9:
		return aimed(d, r.status("object.status.updatedNodes > 0"))
	default:
		return aimed(d, r.status(fmt.Sprintf("object.status.phase == %q", pick(d, "Complete", "Complete", "Blocked", "Failed"))))
	}
}

// aimed fires just after an event, or a little later. The windows that matter are often milliseconds wide.
func aimed(d dice, when scenario.Check) scenario.Step {
	return scenario.Step{When: &when, After: d.seconds(0, 0, 0, 0.01, 0.3, 2, 8, 30)}
}

// node passes over one that a later release holds, since the rollout need not exist yet.
func (*rollout) node(test string) scenario.Check {
	later := fmt.Sprintf(`n.metadata.?annotations[?%q].orValue("").startsWith('{"v":99')`, nodestate.AnnotationWork)
	return scenario.Check{Kind: "Node", CEL: "objects.exists(n, " + test + " && !" + later + ")"}
}

func (r *rollout) pod(stage, phase string) scenario.Check { return r.podOn("", stage, phase) }

// podOn takes "" for any node.
func (r *rollout) podOn(node, stage, phase string) scenario.Check {
	test := fmt.Sprintf(`p.metadata.labels[%q] == %q && p.metadata.labels[%q] == %q && p.status.phase == %q`,
		v1alpha1.LabelRollout, r.name, v1alpha1.LabelStage, stage, phase)
	if node != "" {
		test += fmt.Sprintf(" && p.spec.nodeName == %q", node)
	}
	return scenario.Check{Kind: "Pod", Namespace: v1alpha1.DefaultNamespace, CEL: "objects.exists(p, " + test + ")"}
}

func noPodOn(node string) string {
	return fmt.Sprintf(`!objects.exists(p, p.spec.?nodeName.orValue("") == %q)`, node)
}

func (r *rollout) status(test string) scenario.Check {
	return scenario.Check{Kind: rolloutKind, Name: r.name, CEL: test}
}

// once fires some time after an object has come to exist.
func once(d dice, kind, namespace, name string) scenario.Step {
	return scenario.Step{
		When:  &scenario.Check{Kind: kind, Namespace: namespace, Name: name, CEL: "true"},
		After: d.seconds(0, 1, 5, 15, 40, 90, 300),
	}
}
