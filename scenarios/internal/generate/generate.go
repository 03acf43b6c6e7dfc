// Package generate draws scenarios for fuzzing core. It knows core's API, but not which controller will run them.
//
// Each scenario first draws the few kinds of edit and fault that it may use. A run that may
// use every kind rarely does the same thing twice, and its faults hide each other's effects.
// Every second scenario is also built around an incident, and then has fewer other faults.
package generate

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	maxSteps = 7
	// perNode is about how long a rollout takes for each node.
	perNode = 2 * time.Minute
)

// builder holds the scenario so far, so that later draws can refer to its nodes, workloads and rollouts.
type builder struct {
	scenario.Scenario
	nodes []string
	// staticEtcd is true if the member nodes run etcd as a static pod.
	staticEtcd, zoned bool
	// hasBarePod is set when some pod has no controller.
	hasBarePod bool
	// incidentOnly is true if the scenario should have little in it besides its incident.
	incidentOnly bool
	// workloads holds the namespace and app label of each workload. budgets names their PodDisruptionBudgets.
	workloads []namespacedName
	budgets   []types.NamespacedName
	// daemons are those of the workloads that are DaemonSets.
	daemons  []namespacedName
	rollouts []*rollout
}

type namespacedName struct{ namespace, name string }

type rollout struct {
	name string
	at   time.Duration
	spec v1alpha1.NodeRolloutSpec
}

// Scenario draws a cluster, rollouts, edits and faults. Every fault heals.
func Scenario(t *rapid.T) *scenario.Scenario {
	d, b := newDrawer(t), &builder{}
	b.Metadata.Name = "fuzz"
	b.drawTiming(d)
	var chosen incident
	all := incidents()
	if turn := draw.InTurn(t, 2*len(all)); turn < len(all) {
		chosen = all[turn]
	}
	// Most other obstacles would stop the rollout before it reaches the incident.
	b.incidentOnly = chosen.setUp != nil && !d.OneIn(4)
	b.drawCluster(d, chosen.needs)
	names := []string{"kernel"}
	for _, name := range []string{"tuning", "driver"} {
		if b.incidentOnly || !d.OneIn(4) {
			break
		}
		names = append(names, name)
	}
	for _, name := range names {
		b.drawRollout(d, name)
	}
	most := maxSteps
	if chosen.setUp != nil {
		// Most incidents are about an installer.
		b.rollouts[0].spec.Installer.Image = installerImage(names[0], "v1")
		chosen.setUp(b, d, b.rollouts[0])
		if most = pick.One(d, 1, 3); b.incidentOnly {
			most = pick.One(d, 0, 0, 1)
		}
	}
	for _, r := range slices.Backward(b.rollouts) {
		b.Steps = slices.Insert(b.Steps, 0, r.apply())
	}

	var mix []stepDrawer
	for range pick.One(d, 1, 2) {
		mix = append(mix, pick.One(d, b.edits()...))
	}
	for range pick.One(d, 1, 2, 3) {
		mix = append(mix, pick.One(d, b.faults()...))
	}
	steps := rapid.Custom(func(t *rapid.T) scenario.Step { return pick.One(newDrawer(t), mix...)(newDrawer(t)) })
	b.Steps = slices.Concat(b.Steps, rapid.SliceOfN(steps, 0, most).Draw(t, "steps"))
	if most > 0 && d.OneIn(4) {
		b.Steps = append(b.Steps, b.changeWhileWatchesFail(d)...)
	}
	if most > 0 && d.OneIn(6) {
		b.Steps = append(b.Steps, slowCache(d))
	}
	// Most runs outlast the usual time limit for progress plus one idle requeue. Some outlast the longest limit.
	b.extendBy(pick.One[time.Duration](d, 15, 15, 15, 35)*time.Minute + time.Duration(len(b.nodes)*len(b.rollouts))*perNode)
	return &b.Scenario
}

func (b *builder) extendBy(by time.Duration) { b.Duration += by }

// stepDrawer draws one step.
type stepDrawer func(drawer) scenario.Step

func (b *builder) drawTiming(d drawer) {
	if d.OneIn(2) {
		b.Timing = scenario.Timing{
			PodStart: d.seconds(0, 0.2, 8),
			PodRun:   d.seconds(0, 1, 45),
			PodStop:  d.seconds(0, 0.5, 25, 60),
			Reboot:   d.seconds(0, 5, 25, 150),

			ShutdownGracePeriod: d.seconds(0, 0, 0, 30),
		}
	}
}
