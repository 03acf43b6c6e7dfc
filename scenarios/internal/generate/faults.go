package generate

import (
	"time"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// faults lists the faults that make sense in this cluster. A fault that is listed twice is drawn twice as often.
func (b *builder) faults() []stepDrawer {
	all := []stepDrawer{
		b.reboot, b.reboot, b.common(pick.Faults.Cordon, 2), b.failPods, b.lagInformer, b.lagInformer, b.common(pick.Faults.WatchBreak, 1),
		b.crash, b.crash, b.apiError, b.apiError, b.apiDelay, b.badReboot, b.common(pick.Faults.Drain, 2), b.autoscale,
		b.common(pick.Faults.ClockSkew, 2), b.notReady, b.pauseNode,
	}
	if len(b.Cluster.Quorums) > 0 {
		all = append(all, b.lateStatus)
	}
	if len(b.budgets) > 0 {
		all = append(all, b.common(pick.Faults.PDBStall, 2))
	}
	return all
}

func drawFaultLength(d drawer) time.Duration { return d.seconds(5, 20, 60, 150, 420) }

// common draws a fault of package pick, which lasts a multiple of the usual length.
func (b *builder) common(fault func(pick.Faults, *scenario.Step), multiple time.Duration) stepDrawer {
	return func(d drawer) scenario.Step {
		step := b.anyTime(d)
		fault(pick.Faults{
			Source: d.Source, Nodes: b.nodes, Budgets: b.budgets,
			Length:  func() time.Duration { return multiple * drawFaultLength(d) },
			Skew:    func() time.Duration { return d.seconds(30, 5, 600, 7200) },
			Kind:    func() string { return drawKind(d) },
			Notices: []time.Duration{0, 5 * time.Second, 30 * time.Second, 90 * time.Second}, ExitCodes: []int{0, 0, 127, 137},
		}, &step)
		return step
	}
}

func (b *builder) reboot(d drawer) scenario.Step { return b.common(pick.Faults.Reboot, 1)(d) }

func (b *builder) failPods(d drawer) scenario.Step {
	return b.common(func(f pick.Faults, s *scenario.Step) {
		app, selector := b.drawPods(d)
		f.FailPods(s, scenario.FailPods{Namespace: app.namespace, Selector: selector})
	}, 1)(d)
}

func (b *builder) notReady(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.NotReady = &scenario.NotReady{Node: pick.One(d, b.nodes...), For: drawFaultLength(d)}
	return step
}

func (b *builder) pauseNode(d drawer) scenario.Step {
	step, node := b.anyTime(d), pick.One(d, b.nodes...)
	// A controller in this process cannot be paused.
	if node == b.Cluster.ControllerOn {
		return b.notReady(d)
	}
	step.PauseNode = &scenario.PauseNode{Node: node, For: drawFaultLength(d)}
	return step
}

func (b *builder) badReboot(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.BadReboot = new(pick.One(d,
		scenario.BadReboot{Mode: scenario.RebootSlow, Delay: drawFaultLength(d)},
		scenario.BadReboot{Mode: scenario.RebootLate, Delay: d.seconds(5, 20, 90)},
		scenario.BadReboot{Mode: scenario.RebootIgnored},
		scenario.BadReboot{Mode: scenario.RebootNeverReturns},
		scenario.BadReboot{Mode: scenario.RebootDiesLater, Delay: drawFaultLength(d)},
	))
	step.BadReboot.Node, step.BadReboot.For = pick.One(d, "", pick.One(d, b.nodes...)), d.seconds(150, 420, 700)
	return step
}

func drawAutoscaler(d drawer) scenario.AutoscalerKind { return pick.One(d, "", scenario.Karpenter) }

func (b *builder) autoscale(d drawer) scenario.Step {
	step := b.anyTime(d)
	a := pick.One(d,
		scenario.Autoscaler{Node: pick.One(d, b.nodes...)},
		scenario.Autoscaler{CordonedFor: d.seconds(5, 30)},
		scenario.Autoscaler{NotReadyFor: d.seconds(10, 120)},
	)
	a.Like, a.Notice, a.ReplaceAfter, a.For = drawAutoscaler(d), d.seconds(0, 2, 90), d.seconds(30, 0, 120), d.seconds(150, 420)
	step.Autoscaler = &a
	return step
}

func (b *builder) lateStatus(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.FailPods = b.lateMembers(d, pick.One(d, "", pick.One(d, b.nodes...)), 2*drawFaultLength(d))
	return step
}

// lateMembers delays the status of members. The delay plus the slowest pod stop stays
// within the three minutes for which core distrusts a restarted member's readiness.
func (b *builder) lateMembers(d drawer, node string, length time.Duration) *scenario.FailPods {
	late := b.unreadyMembers(node, length)
	late.Mode, late.Delay = kube.FailLateStatus, d.seconds(20, 5, 45, 90)
	return late
}

func drawKind(d drawer) string {
	return pick.One(d, "", "", "Pod", "Pod", "Node", "Node", "ConfigMap", rolloutKind, revisionKind)
}

func (b *builder) lagInformer(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.InformerLag = &scenario.InformerLag{Kind: drawKind(d), Delay: d.seconds(1, 5, 20, 70), For: drawFaultLength(d)}
	return step
}

func (b *builder) crash(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.CrashController = &scenario.CrashController{
		AfterWrites: pick.One(d, 0, 0, 1, 2, 3), Down: d.seconds(0, 0.5, 25, 100), StaleBy: d.seconds(0, 0, 0, 10, 120),
	}
	return step
}

// drawCalls picks some of the calls that core makes.
func drawCalls(d drawer) *scenario.APIFault {
	return new(pick.One(d,
		scenario.APIFault{},
		scenario.APIFault{Verb: pick.One(d, kube.Patch, kube.Create, kube.Get, kube.List, kube.Delete, kube.Update)},
		scenario.APIFault{Kind: pick.One(d, "Pod", "Node", revisionKind)},
		scenario.APIFault{Kind: "ConfigMap"},
		scenario.APIFault{Verb: kube.Create, Kind: "Pod"},
		scenario.APIFault{Subresource: pick.One(d, "eviction", "status")},
	))
}

func (b *builder) apiError(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.APIFault = drawCalls(d)
	step.APIFault.Error = pick.One(d,
		scenario.ServerError, scenario.ServerError, scenario.LostReply, scenario.LostReply, scenario.Conflict, scenario.TooManyRequests, scenario.Forbidden)
	step.APIFault.Count, step.APIFault.For = pick.One(d, 0, 0, 1, 3), drawFaultLength(d)
	return step
}

func (b *builder) apiDelay(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.APIFault = drawCalls(d)
	step.APIFault.Delay, step.APIFault.For = d.seconds(0.5, 4, 12, 25), drawFaultLength(d)
	return step
}

// changeWhileWatchesFail changes the cluster just after the controller's watches have broken or
// begun to lag. Two faults that are drawn separately seldom land within seconds of each other.
func (b *builder) changeWhileWatchesFail(d drawer) []scenario.Step {
	watchFault := b.anyTime(d)
	kind := pick.One(d, "", "Node", "Pod")
	if d.OneIn(2) {
		watchFault.WatchBreak = &scenario.WatchBreak{Kind: kind, For: d.seconds(60, 150)}
	} else {
		watchFault.InformerLag = &scenario.InformerLag{Kind: kind, Delay: d.seconds(20, 70), For: d.seconds(60, 150)}
	}
	change := pick.One(d, b.reboot, b.reboot, b.reboot, b.failPods, b.deletePods, b.editNode)(d)
	change.At, change.When, change.AfterWrite = watchFault.At, watchFault.When, watchFault.AfterWrite
	if change.After = watchFault.After; watchFault.Timed() {
		change.At += d.seconds(0, 1)
	} else {
		change.After += d.seconds(0, 1)
	}
	return []scenario.Step{watchFault, change}
}

// slowCache makes informers lag throughout the work on the first nodes, as in an overloaded cluster.
func slowCache(d drawer) scenario.Step {
	return scenario.Step{InformerLag: &scenario.InformerLag{
		Kind: pick.One(d, "", "Pod", "Pod", "Node"), Delay: d.seconds(3, 25, 50), For: 5 * time.Minute,
	}}
}
