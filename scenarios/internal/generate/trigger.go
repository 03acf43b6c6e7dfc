package generate

import (
	"fmt"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	rolloutKind  = "NodeRollout"
	revisionKind = "NodeRolloutRevision"
)

// anyTime returns a step that may fire at any point, even before the rollouts exist.
func (b *builder) anyTime(d drawer) scenario.Step {
	switch d.IntN(8) {
	case 0, 1:
		return scenario.Step{At: d.seconds(0, 0, 1, 4)}
	case 2:
		return scenario.Step{AfterWrite: 1 + d.IntN(12*len(b.nodes))}
	case 3:
		return triggeredBy(d, pick.One(d,
			scenario.Check{Kind: "Pod", CEL: `objects.exists(p, has(p.metadata.deletionTimestamp))`},
			scenario.Check{Kind: "Node", CEL: `objects.exists(n, n.spec.?unschedulable.orValue(false))`},
			scenario.Check{Kind: "Node", CEL: `objects.exists(n, n.status.conditions.exists(c, c.type == "Ready" && c.status != "True"))`},
		))
	default:
		return pick.One(d, b.rollouts...).during(d)
	}
}

// during returns a step that fires once the rollout exists, usually at some event of its work.
func (r *rollout) during(d drawer) scenario.Step {
	switch d.IntN(12) {
	case 0, 1, 2:
		return scenario.Step{At: r.at + d.seconds(0, 1, 5, 15, 40, 90, 200, 400)}
	case 3:
		return triggeredBy(d, r.nodeCheck(fmt.Sprintf(`n.metadata.labels[?%q].orValue("") == %q`, nodestate.LabelHeldBy, r.name)))
	case 4, 5:
		return triggeredBy(d, r.podCheck(v1alpha1.PodStageInstall, "Running"))
	case 6:
		return triggeredBy(d, r.podCheck(v1alpha1.PodStageInstall, pick.One(d, "Pending", "Succeeded")))
	case 7:
		return triggeredBy(d, r.podCheck(v1alpha1.PodStageInterrupt, pick.One(d, "Pending", "Running")))
	case 8:
		stage := pick.One(d, nodestate.StageSettling, nodestate.StageDraining, nodestate.StageInterrupting)
		if r.spec.Verify != nil && d.OneIn(2) {
			stage = nodestate.StageVerifying
		} else if r.spec.Soak != nil && d.OneIn(2) {
			stage = nodestate.StageSoaking
		}
		return triggeredBy(d, r.nodeCheck(fmt.Sprintf(`n.metadata.labels[?%q].orValue("") == %q && n.metadata.annotations[%q].contains(%q)`,
			nodestate.LabelHeldBy, r.name, nodestate.AnnotationWork, stage)))
	case 9:
		return triggeredBy(d, r.statusCheck("object.status.updatedNodes > 0"))
	default:
		return triggeredBy(d, r.statusCheck(fmt.Sprintf("object.status.phase == %q", pick.One(d, "Complete", "Complete", "Blocked", "Failed"))))
	}
}

// triggeredBy returns a step that fires when a check first holds, or
// a little later. The races that matter are often milliseconds wide.
func triggeredBy(d drawer, when scenario.Check) scenario.Step {
	return scenario.Step{When: &when, After: d.seconds(0, 0, 0, 0.01, 0.3, 2, 8, 30)}
}

// nodeCheck holds once some node passes the test. It ignores nodes that
// a newer release holds, since the rollout may not exist yet then.
func (*rollout) nodeCheck(test string) scenario.Check {
	later := fmt.Sprintf(`n.metadata.?annotations[?%q].orValue("").startsWith('{"v":99')`, nodestate.AnnotationWork)
	return scenario.Check{Kind: "Node", CEL: "objects.exists(n, " + test + " && !" + later + ")"}
}

func (r *rollout) podCheck(stage, phase string) scenario.Check { return r.podCheckOn("", stage, phase) }

// podCheckOn holds once the rollout has a pod of that stage and phase on a node, or on any node for "".
func (r *rollout) podCheckOn(node, stage, phase string) scenario.Check {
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

func (r *rollout) statusCheck(test string) scenario.Check {
	return scenario.Check{Kind: rolloutKind, Name: r.name, CEL: test}
}

// afterCreation returns a step that fires some time after an object is created.
func afterCreation(d drawer, kind, namespace, name string) scenario.Step {
	return scenario.Step{
		When:  &scenario.Check{Kind: kind, Namespace: namespace, Name: name, CEL: "true"},
		After: d.seconds(0, 1, 5, 15, 40, 90, 300),
	}
}
