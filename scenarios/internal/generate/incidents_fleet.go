package generate

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// configEdits edits one key after another, each once the last has reached some nodes or all.
func (w *world) configEdits(d dice, r *rollout) {
	keys, start := configKeys(), d.below(3)
	r.spec.Config = map[string]string{keys[0]: "1", keys[1]: "1", keys[2]: "1"}
	if !d.oneIn(3) {
		r.spec.Interrupt, r.spec.ConfigInterrupts = nil, nil
	}
	for i := range pick(d, 2, 3) {
		spec := fields{"config": fields{keys[(start+i)%len(keys)]: fmt.Sprint(i + 2)}}
		if d.below(3) < i+1 {
			spec["configInterrupts"] = w.drawConfigInterrupt(d)
		}
		reached := pick(d, `phase == "Complete"`, `phase == "Complete"`, `phase == "Complete"`, "updatedNodes > 0")
		step := aimed(d, r.status(fmt.Sprintf("object.status.revision == %d && object.status.%s", i+1, reached)))
		step.Patch = &scenario.Patch{Kind: rolloutKind, Name: r.name, Merge: fields{"spec": spec}}
		w.then(step)
	}
}

// nodesOut starts the rollout with nodes that are down, or that someone else has cordoned.
func (w *world) nodesOut(d dice, r *rollout) {
	r.at = d.seconds(60, 1)
	if d.oneIn(2) {
		r.spec.MaxUnavailable = drawBudget(d)
	}
	for range pick(d, 1, 1, 2) {
		node, length := pick(d, w.nodes...), d.seconds(240, 420)
		w.then(pick(d,
			scenario.Step{RebootNode: &scenario.RebootNode{Node: node, Down: length}},
			scenario.Step{Cordon: &scenario.Cordon{Node: node, For: length}},
			scenario.Step{Drain: &scenario.Drain{Node: node, For: length}},
		))
	}
}

// badKernel kills each node that reboots, and may have an autoscaler hide the dead.
func (w *world) badKernel(d dice, r *rollout) {
	r.reboots()
	const length = 12 * time.Minute
	w.then(scenario.Step{BadReboot: pick(d,
		&scenario.BadReboot{Mode: scenario.RebootNeverReturns, For: length},
		&scenario.BadReboot{Mode: scenario.RebootDiesLater, Delay: d.seconds(60, 20, 100, 240), For: length},
	)})
	if !d.oneIn(4) {
		w.then(scenario.Step{Autoscaler: &scenario.Autoscaler{
			NotReadyFor: d.seconds(60, 20, 240), Like: drawAutoscaler(d), ReplaceAfter: d.seconds(30, 0, 120), For: length,
		}})
	}
	w.longer(length / 2)
}

// brokenDaemonSet has the change break a node's network plug-in, while the node stays Ready.
func (w *world) brokenDaemonSet(d dice, r *rollout) {
	r.spec.Interrupt = w.drawInterrupt(d)
	app := named{metav1.NamespaceSystem, "cni"}
	w.addWorkload("DaemonSet", app, 0, plainPod(app.name))
	w.then(scenario.Step{When: new(r.podOn(w.first(), v1alpha1.PodStageInterrupt, "Running")), FailPods: &scenario.FailPods{
		Namespace: app.namespace, Selector: matching("app", app.name), Node: w.first(),
		Mode: pick(d, kube.FailNotReady, kube.FailExit), For: d.seconds(600, 200),
	}})
	w.longer(5 * time.Minute)
}

// skipIfNeverRuns keeps the probe from giving an answer of its own.
func (w *world) skipIfNeverRuns(d dice, r *rollout) {
	r.reboots()
	r.at = max(r.at, time.Second)
	r.spec.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage}}
	fault := &scenario.FailPods{Image: skipIfImage, Mode: kube.FailNeverStart, For: d.seconds(800, 800, 800, 200)}
	if d.oneIn(2) {
		fault.Mode, fault.ExitCode = kube.FailExit, pick(d, 127, 126, 137, 127, 126, 137, 125)
	}
	w.then(scenario.Step{FailPods: fault})
	w.longer(fault.For / 2)
}

// deadUnderInstaller edits the config while an installer that has mounted it is on a dead node.
func (w *world) deadUnderInstaller(d dice, r *rollout) {
	key, installing := drawKey(d), r.podOn(w.first(), v1alpha1.PodStageInstall, "Running")
	r.spec.Config, r.spec.MaxUnavailable = map[string]string{key: "1"}, drawBudget(d)
	down := d.seconds(420, 150, 900)
	w.then(scenario.Step{When: &installing, RebootNode: &scenario.RebootNode{Node: w.first(), Down: down}})
	w.then(scenario.Step{When: &installing, After: d.seconds(5, 60, 120), Patch: &scenario.Patch{
		Kind: rolloutKind, Name: r.name, Merge: fields{"spec": fields{"config": fields{key: "2"}}},
	}})
	w.longer(down / 2)
}

// laterVersion leaves on a node what a later release would, as after a downgrade.
func (w *world) laterVersion(d dice, r *rollout) {
	r.at = max(r.at, time.Second)
	node, annotations := pick(d, w.nodes...), fields{nodestate.AnnotationRecordPrefix + r.name: `{"v":99,"unfinished":true}`}
	merge := fields{"metadata": fields{"annotations": annotations}}
	midway := !d.oneIn(6)
	if midway {
		annotations[nodestate.AnnotationCordonedBy] = r.name
		annotations[nodestate.AnnotationWork] = fmt.Sprintf(`{"v":99,"rollout":%q,"revision":1,"stage":"Interrupting","announced":true}`, r.name)
		merge = fields{
			"metadata": fields{"annotations": annotations, "labels": fields{nodestate.LabelHeldBy: r.name}},
			"spec":     fields{"unschedulable": true},
		}
	}
	w.then(scenario.Step{Patch: &scenario.Patch{Kind: "Node", Name: node, Merge: merge}})
	if midway && d.oneIn(2) {
		w.then(scenario.Step{At: d.seconds(1, 15), RebootNode: &scenario.RebootNode{Node: node, Down: lasting(d)}})
	}
}
