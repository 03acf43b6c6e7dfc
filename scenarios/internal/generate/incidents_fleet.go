package generate

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// configEdits edits one config key after another. Each edit
// waits until the previous one has reached some or all nodes.
func (b *builder) configEdits(d drawer, r *rollout) {
	keys, start := configKeys(), d.IntN(3)
	r.spec.Config = map[string]string{keys[0]: "1", keys[1]: "1", keys[2]: "1"}
	if !d.OneIn(3) {
		r.spec.Interrupt, r.spec.ConfigInterrupts = nil, nil
	}
	for i := range pick.One(d, 2, 3) {
		spec := fields{"config": fields{keys[(start+i)%len(keys)]: fmt.Sprint(i + 2)}}
		if d.IntN(3) < i+1 {
			spec["configInterrupts"] = b.drawConfigInterrupt(d)
		}
		reached := pick.One(d, `phase == "Complete"`, `phase == "Complete"`, `phase == "Complete"`, "updatedNodes > 0")
		step := triggeredBy(d, r.statusCheck(fmt.Sprintf("object.status.revision == %d && object.status.%s", i+1, reached)))
		step.Patch = &scenario.Patch{Kind: rolloutKind, Name: r.name, Merge: fields{"spec": spec}}
		b.addStep(step)
	}
}

// nodesOut starts the rollout with nodes that are down, or that someone else has cordoned.
func (b *builder) nodesOut(d drawer, r *rollout) {
	r.at = d.seconds(60, 1)
	if d.OneIn(2) {
		r.spec.MaxUnavailable = drawMaxUnavailable(d)
	}
	for range pick.One(d, 1, 1, 2) {
		node, length := pick.One(d, b.nodes...), d.seconds(240, 420)
		b.addStep(pick.One(d,
			scenario.Step{RebootNode: &scenario.RebootNode{Node: node, Down: length}},
			scenario.Step{Cordon: &scenario.Cordon{Node: node, For: length}},
			scenario.Step{Drain: &scenario.Drain{Node: node, For: length}},
		))
	}
}

// badKernel makes each node die at or after its reboot. An
// autoscaler usually replaces the dead nodes, which hides them.
func (b *builder) badKernel(d drawer, r *rollout) {
	r.useReboot()
	const length = 12 * time.Minute
	b.addStep(scenario.Step{BadReboot: pick.One(d,
		&scenario.BadReboot{Mode: scenario.RebootNeverReturns, For: length},
		&scenario.BadReboot{Mode: scenario.RebootDiesLater, Delay: d.seconds(60, 20, 100, 240), For: length},
	)})
	if !d.OneIn(4) {
		b.addStep(scenario.Step{Autoscaler: &scenario.Autoscaler{
			NotReadyFor: d.seconds(60, 20, 240), Like: drawAutoscaler(d), ReplaceAfter: d.seconds(30, 0, 120), For: length,
		}})
	}
	b.extendBy(length / 2)
}

// brokenDaemonSet has the change break a node's network plug-in, while the node stays Ready.
func (b *builder) brokenDaemonSet(d drawer, r *rollout) {
	r.spec.Interrupt = b.drawInterrupt(d)
	app := namespacedName{metav1.NamespaceSystem, "cni"}
	b.addWorkload("DaemonSet", app, 0, plainPod(app.name))
	b.addStep(scenario.Step{When: new(r.podCheckOn(b.firstNode(), v1alpha1.PodStageInterrupt, "Running")), FailPods: &scenario.FailPods{
		Namespace: app.namespace, Selector: matching("app", app.name), Node: b.firstNode(),
		Mode: pick.One(d, kube.FailNotReady, kube.FailExit), For: d.seconds(600, 200),
	}})
	b.extendBy(5 * time.Minute)
}

// skipIfNeverRuns makes skipIf's pod fail to start, or exit
// with a code that mostly means that its command did not run.
func (b *builder) skipIfNeverRuns(d drawer, r *rollout) {
	r.useReboot()
	r.at = max(r.at, time.Second)
	r.spec.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage}}
	fault := &scenario.FailPods{Image: skipIfImage, Mode: kube.FailNeverStart, For: d.seconds(800, 800, 800, 200)}
	if d.OneIn(2) {
		fault.Mode, fault.ExitCode = kube.FailExit, pick.One(d, 127, 126, 137, 127, 126, 137, 125)
	}
	b.addStep(scenario.Step{FailPods: fault})
	b.extendBy(fault.For / 2)
}

// nodeDiesDuringInstall edits the config while an installer that has mounted it is on a dead node.
func (b *builder) nodeDiesDuringInstall(d drawer, r *rollout) {
	key, installing := drawKey(d), r.podCheckOn(b.firstNode(), v1alpha1.PodStageInstall, "Running")
	r.spec.Config, r.spec.MaxUnavailable = map[string]string{key: "1"}, drawMaxUnavailable(d)
	down := d.seconds(420, 150, 900)
	b.addStep(scenario.Step{When: &installing, RebootNode: &scenario.RebootNode{Node: b.firstNode(), Down: down}})
	b.addStep(scenario.Step{When: &installing, After: d.seconds(5, 60, 120), Patch: &scenario.Patch{
		Kind: rolloutKind, Name: r.name, Merge: fields{"spec": fields{"config": fields{key: "2"}}},
	}})
	b.extendBy(down / 2)
}

// newerReleaseState writes a newer release's state on a node, as after a downgrade.
func (b *builder) newerReleaseState(d drawer, r *rollout) {
	r.at = max(r.at, time.Second)
	node, annotations := pick.One(d, b.nodes...), fields{nodestate.AnnotationRecordPrefix + r.name: `{"v":99,"unfinished":true}`}
	merge := fields{"metadata": fields{"annotations": annotations}}
	midway := !d.OneIn(6)
	if midway {
		annotations[nodestate.AnnotationCordonedBy] = r.name
		annotations[nodestate.AnnotationWork] = fmt.Sprintf(`{"v":99,"rollout":%q,"revision":1,"stage":"Interrupting","announced":true}`, r.name)
		merge = fields{
			"metadata": fields{"annotations": annotations, "labels": fields{nodestate.LabelHeldBy: r.name}},
			"spec":     fields{"unschedulable": true},
		}
	}
	b.addStep(scenario.Step{Patch: &scenario.Patch{Kind: "Node", Name: node, Merge: merge}})
	if midway && d.OneIn(2) {
		b.addStep(scenario.Step{At: d.seconds(1, 15), RebootNode: &scenario.RebootNode{Node: node, Down: drawFaultLength(d)}})
	}
}
