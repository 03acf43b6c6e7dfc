// Package generate draws scenarios for fuzzing core. It knows core's API and
// nothing of which controller will run them.
//
// Each scenario first draws which kinds of edit and fault it may use at all. A
// run that may use everything rarely does one thing twice, and its faults get in
// each other's way; a few kinds at a time reach deeper. Every other scenario is
// also built around an incident, and then has fewer faults besides.
package generate

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	maxSteps = 7
	// perNode is about how long a rollout takes over one node.
	perNode = 2 * time.Minute
)

// world is what has been drawn so far, for later draws to aim at.
type world struct {
	scenario.Scenario
	nodes []string
	// static is set when the member nodes run the static pod etcd.
	static, zoned bool
	// bare is set when some pod has no controller.
	bare bool
	// plain is set when little is to happen but an incident.
	plain bool
	// workloads label the pods that are not core's, and budgets name the budgets over them.
	workloads, budgets []named
	// daemons are those of the workloads that are DaemonSets.
	daemons  []named
	rollouts []*rollout
}

type named struct{ namespace, name string }

type rollout struct {
	name string
	at   time.Duration
	spec v1alpha1.NodeRolloutSpec
}

// Scenario draws a cluster, rollouts, and what befalls them. Every fault heals.
func Scenario(t *rapid.T) *scenario.Scenario {
	d, w := dice{t}, &world{}
	w.Metadata.Name = "fuzz"
	w.drawTiming(d)
	var trouble incident
	all := incidents()
	if turn := draw.InTurn(t, 2*len(all)); turn < len(all) {
		trouble = all[turn]
	}
	// Most of what may hold a rollout up would keep it from ever meeting its incident.
	w.plain = trouble.stage != nil && !d.oneIn(4)
	w.drawCluster(d, trouble.needs)
	names := []string{"kernel"}
	for _, name := range []string{"tuning", "driver"} {
		if w.plain || !d.oneIn(4) {
			break
		}
		names = append(names, name)
	}
	for _, name := range names {
		w.drawRollout(d, name)
	}
	most := maxSteps
	if trouble.stage != nil {
		// Most incidents are about an installer.
		w.rollouts[0].spec.Installer.Image = installerImage(names[0], "v1")
		trouble.stage(w, d, w.rollouts[0])
		if most = pick(d, 1, 3); w.plain {
			most = pick(d, 0, 0, 1)
		}
	}
	for _, r := range slices.Backward(w.rollouts) {
		w.Steps = slices.Insert(w.Steps, 0, r.apply())
	}

	var mix []move
	for range pick(d, 1, 2) {
		mix = append(mix, pick(d, w.edits()...))
	}
	for range pick(d, 1, 2, 3) {
		mix = append(mix, pick(d, w.faults()...))
	}
	steps := rapid.Custom(func(t *rapid.T) scenario.Step { return pick(dice{t}, mix...)(dice{t}) })
	w.Steps = slices.Concat(w.Steps, rapid.SliceOfN(steps, 0, most).Draw(t, "steps"))
	if most > 0 && d.oneIn(4) {
		w.Steps = append(w.Steps, w.ambush(d)...)
	}
	if most > 0 && d.oneIn(6) {
		w.Steps = append(w.Steps, slowCache(d))
	}
	// Most runs outlast the usual bound of liveness and one idle requeue, and some the slowest bound.
	w.longer(pick[time.Duration](d, 15, 15, 15, 35)*time.Minute + time.Duration(len(w.nodes)*len(w.rollouts))*perNode)
	return &w.Scenario
}

func (w *world) longer(by time.Duration) { w.Duration += by }

// move draws one step.
type move func(dice) scenario.Step

func (w *world) drawTiming(d dice) {
	if d.oneIn(2) {
		w.Timing = scenario.Timing{
			PodStart: d.seconds(0, 0.2, 8),
			PodRun:   d.seconds(0, 1, 45),
			PodStop:  d.seconds(0, 0.5, 25, 60),
			Reboot:   d.seconds(0, 5, 25, 150),

			ShutdownGracePeriod: d.seconds(0, 0, 0, 30),
		}
	}
}
