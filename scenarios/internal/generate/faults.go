package generate

import (
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// faults lists the faults that make sense in this cluster. A fault that is listed twice is drawn twice as often.
func (b *builder) faults() []stepDrawer {
	all := []stepDrawer{
		b.reboot, b.reboot, b.cordon, b.failPods, b.lagInformer, b.lagInformer, b.breakWatch, b.crash, b.crash, b.apiError, b.apiError, b.apiDelay,
		b.badReboot, b.drain, b.autoscale, b.skewClock, b.notReady, b.pauseNode,
	}
	if len(b.Cluster.Quorums) > 0 {
		all = append(all, b.lateStatus)
	}
	if len(b.budgets) > 0 {
		all = append(all, b.stallBudget)
	}
	return all
}

func drawFaultLength(d drawer) time.Duration { return d.seconds(5, 20, 60, 150, 420) }

func (b *builder) reboot(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.RebootNode = &scenario.RebootNode{Node: pick(d, b.nodes...), Announce: d.seconds(0, 5, 30, 90), Down: drawFaultLength(d)}
	return step
}

func (b *builder) notReady(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.NotReady = &scenario.NotReady{Node: pick(d, b.nodes...), For: drawFaultLength(d)}
	return step
}

func (b *builder) pauseNode(d drawer) scenario.Step {
	step, node := b.anyTime(d), pick(d, b.nodes...)
	// A controller in this process cannot be paused.
	if node == b.Cluster.ControllerOn {
		return b.notReady(d)
	}
	step.PauseNode = &scenario.PauseNode{Node: node, For: drawFaultLength(d)}
	return step
}

func (b *builder) cordon(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.Cordon = &scenario.Cordon{Node: pick(d, b.nodes...), For: 2 * drawFaultLength(d)}
	return step
}

func (b *builder) drain(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.Drain = &scenario.Drain{Node: pick(d, b.nodes...), For: 2 * drawFaultLength(d)}
	return step
}

func (b *builder) badReboot(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.BadReboot = new(pick(d,
		scenario.BadReboot{Mode: scenario.RebootSlow, Delay: drawFaultLength(d)},
		scenario.BadReboot{Mode: scenario.RebootLate, Delay: d.seconds(5, 20, 90)},
		scenario.BadReboot{Mode: scenario.RebootIgnored},
		scenario.BadReboot{Mode: scenario.RebootNeverReturns},
		scenario.BadReboot{Mode: scenario.RebootDiesLater, Delay: drawFaultLength(d)},
	))
	step.BadReboot.Node, step.BadReboot.For = pick(d, "", pick(d, b.nodes...)), d.seconds(150, 420, 700)
	return step
}

func drawAutoscaler(d drawer) scenario.AutoscalerKind { return pick(d, "", scenario.Karpenter) }

func (b *builder) autoscale(d drawer) scenario.Step {
	step := b.anyTime(d)
	a := pick(d,
		scenario.Autoscaler{Node: pick(d, b.nodes...)},
		scenario.Autoscaler{CordonedFor: d.seconds(5, 30)},
		scenario.Autoscaler{NotReadyFor: d.seconds(10, 120)},
	)
	a.Like, a.Notice, a.ReplaceAfter, a.For = drawAutoscaler(d), d.seconds(0, 2, 90), d.seconds(30, 0, 120), d.seconds(150, 420)
	step.Autoscaler = &a
	return step
}

func (b *builder) skewClock(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.ClockSkew = &scenario.ClockSkew{Node: pick(d, b.nodes...), For: 2 * drawFaultLength(d)}
	*pick(d, &step.ClockSkew.Ahead, &step.ClockSkew.Behind) = d.seconds(30, 5, 600, 7200)
	return step
}

func (b *builder) stallBudget(d drawer) scenario.Step {
	step, budget := b.anyTime(d), pick(d, b.budgets...)
	step.PDBStall = &scenario.PDBStall{Namespace: budget.namespace, Name: budget.name, For: 2 * drawFaultLength(d)}
	return step
}

func (b *builder) failPods(d drawer) scenario.Step {
	step := b.anyTime(d)
	app, selector := b.drawPods(d)
	step.FailPods = &scenario.FailPods{
		Namespace: app.namespace, Selector: selector, For: drawFaultLength(d),
		Mode: pick(d, kube.FailExit, kube.FailNotReady, kube.FailNeverStart, kube.FailSlowStop),
	}
	if step.FailPods.Mode == kube.FailExit {
		step.FailPods.ExitCode = pick(d, 0, 0, 127, 137)
	}
	if d.oneIn(2) {
		step.FailPods.Node = pick(d, b.nodes...)
	}
	return step
}

func (b *builder) lateStatus(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.FailPods = b.lateMembers(d, pick(d, "", pick(d, b.nodes...)), 2*drawFaultLength(d))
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
	return pick(d, "", "", "Pod", "Pod", "Node", "Node", "ConfigMap", rolloutKind, revisionKind)
}

func (b *builder) lagInformer(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.InformerLag = &scenario.InformerLag{Kind: drawKind(d), Delay: d.seconds(1, 5, 20, 70), For: drawFaultLength(d)}
	return step
}

func (b *builder) breakWatch(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.WatchBreak = &scenario.WatchBreak{Kind: drawKind(d), For: drawFaultLength(d)}
	return step
}

func (b *builder) crash(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.CrashController = &scenario.CrashController{
		AfterWrites: pick(d, 0, 0, 1, 2, 3), Down: d.seconds(0, 0.5, 25, 100), StaleBy: d.seconds(0, 0, 0, 10, 120),
	}
	return step
}

// drawCalls picks some of the calls that core makes.
func drawCalls(d drawer) *scenario.APIFault {
	return new(pick(d,
		scenario.APIFault{},
		scenario.APIFault{Verb: pick(d, kube.Patch, kube.Create, kube.Get, kube.List, kube.Delete, kube.Update)},
		scenario.APIFault{Kind: pick(d, "Pod", "Node", revisionKind)},
		scenario.APIFault{Kind: "ConfigMap"},
		scenario.APIFault{Verb: kube.Create, Kind: "Pod"},
		scenario.APIFault{Subresource: pick(d, "eviction", "status")},
	))
}

func (b *builder) apiError(d drawer) scenario.Step {
	step := b.anyTime(d)
	step.APIFault = drawCalls(d)
	step.APIFault.Error = pick(d,
		scenario.ServerError, scenario.ServerError, scenario.LostReply, scenario.LostReply, scenario.Conflict, scenario.TooManyRequests, scenario.Forbidden)
	step.APIFault.Count, step.APIFault.For = pick(d, 0, 0, 1, 3), drawFaultLength(d)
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
	kind := pick(d, "", "Node", "Pod")
	if d.oneIn(2) {
		watchFault.WatchBreak = &scenario.WatchBreak{Kind: kind, For: d.seconds(60, 150)}
	} else {
		watchFault.InformerLag = &scenario.InformerLag{Kind: kind, Delay: d.seconds(20, 70), For: d.seconds(60, 150)}
	}
	change := pick(d, b.reboot, b.reboot, b.reboot, b.failPods, b.deletePods, b.editNode)(d)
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
		Kind: pick(d, "", "Pod", "Pod", "Node"), Delay: d.seconds(3, 25, 50), For: 5 * time.Minute,
	}}
}
