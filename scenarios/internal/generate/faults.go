package generate

import (
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// faults lists those that this cluster can suffer. One that is listed twice is drawn twice as often.
func (w *world) faults() []move {
	all := []move{
		w.reboot, w.reboot, w.cordon, w.failPods, w.lag, w.lag, w.breakWatch, w.crash, w.crash, w.apiError, w.apiError, w.apiDelay,
		w.badReboot, w.drain, w.autoscale, w.skewClock, w.notReady, w.pauseNode,
	}
	if len(w.Cluster.Quorums) > 0 {
		all = append(all, w.lateStatus)
	}
	if len(w.budgets) > 0 {
		all = append(all, w.stall)
	}
	return all
}

func lasting(d dice) time.Duration { return d.seconds(5, 20, 60, 150, 420) }

func (w *world) reboot(d dice) scenario.Step {
	step := w.anyTime(d)
	step.RebootNode = &scenario.RebootNode{Node: pick(d, w.nodes...), Announce: d.seconds(0, 5, 30, 90), Down: lasting(d)}
	return step
}

func (w *world) notReady(d dice) scenario.Step {
	step := w.anyTime(d)
	step.NotReady = &scenario.NotReady{Node: pick(d, w.nodes...), For: lasting(d)}
	return step
}

func (w *world) pauseNode(d dice) scenario.Step {
	step, node := w.anyTime(d), pick(d, w.nodes...)
	// A controller in this process cannot be paused.
	if node == w.Cluster.ControllerOn {
		return w.notReady(d)
	}
	step.PauseNode = &scenario.PauseNode{Node: node, For: lasting(d)}
	return step
}

func (w *world) cordon(d dice) scenario.Step {
	step := w.anyTime(d)
	step.Cordon = &scenario.Cordon{Node: pick(d, w.nodes...), For: 2 * lasting(d)}
	return step
}

func (w *world) drain(d dice) scenario.Step {
	step := w.anyTime(d)
	step.Drain = &scenario.Drain{Node: pick(d, w.nodes...), For: 2 * lasting(d)}
	return step
}

func (w *world) badReboot(d dice) scenario.Step {
	step := w.anyTime(d)
	step.BadReboot = new(pick(d,
		scenario.BadReboot{Mode: scenario.RebootSlow, Delay: lasting(d)},
		scenario.BadReboot{Mode: scenario.RebootLate, Delay: d.seconds(5, 20, 90)},
		scenario.BadReboot{Mode: scenario.RebootIgnored},
		scenario.BadReboot{Mode: scenario.RebootNeverReturns},
		scenario.BadReboot{Mode: scenario.RebootDiesLater, Delay: lasting(d)},
	))
	step.BadReboot.Node, step.BadReboot.For = pick(d, "", pick(d, w.nodes...)), d.seconds(150, 420, 700)
	return step
}

func drawAutoscaler(d dice) scenario.AutoscalerKind { return pick(d, "", scenario.Karpenter) }

func (w *world) autoscale(d dice) scenario.Step {
	step := w.anyTime(d)
	a := pick(d,
		scenario.Autoscaler{Node: pick(d, w.nodes...)},
		scenario.Autoscaler{CordonedFor: d.seconds(5, 30)},
		scenario.Autoscaler{NotReadyFor: d.seconds(10, 120)},
	)
	a.Like, a.Notice, a.ReplaceAfter, a.For = drawAutoscaler(d), d.seconds(0, 2, 90), d.seconds(30, 0, 120), d.seconds(150, 420)
	step.Autoscaler = &a
	return step
}

func (w *world) skewClock(d dice) scenario.Step {
	step := w.anyTime(d)
	step.ClockSkew = &scenario.ClockSkew{Node: pick(d, w.nodes...), For: 2 * lasting(d)}
	*pick(d, &step.ClockSkew.Ahead, &step.ClockSkew.Behind) = d.seconds(30, 5, 600, 7200)
	return step
}

func (w *world) stall(d dice) scenario.Step {
	step, budget := w.anyTime(d), pick(d, w.budgets...)
	step.PDBStall = &scenario.PDBStall{Namespace: budget.namespace, Name: budget.name, For: 2 * lasting(d)}
	return step
}

func (w *world) failPods(d dice) scenario.Step {
	step := w.anyTime(d)
	app, selector := w.drawPods(d)
	step.FailPods = &scenario.FailPods{
		Namespace: app.namespace, Selector: selector, For: lasting(d),
		Mode: pick(d, kube.FailExit, kube.FailNotReady, kube.FailNeverStart, kube.FailSlowStop),
	}
	if step.FailPods.Mode == kube.FailExit {
		step.FailPods.ExitCode = pick(d, 0, 0, 127, 137)
	}
	if d.oneIn(2) {
		step.FailPods.Node = pick(d, w.nodes...)
	}
	return step
}

func (w *world) lateStatus(d dice) scenario.Step {
	step := w.anyTime(d)
	step.FailPods = w.lateMembers(d, pick(d, "", pick(d, w.nodes...)), 2*lasting(d))
	return step
}

// lateMembers keeps the delay and the slowest stop together within the three minutes for which core doubts a member.
func (w *world) lateMembers(d dice, node string, length time.Duration) *scenario.FailPods {
	late := w.unreadyMembers(node, length)
	late.Mode, late.Delay = kube.FailLateStatus, d.seconds(20, 5, 45, 90)
	return late
}

func drawKind(d dice) string {
	return pick(d, "", "", "Pod", "Pod", "Node", "Node", "ConfigMap", rolloutKind, revisionKind)
}

func (w *world) lag(d dice) scenario.Step {
	step := w.anyTime(d)
	step.InformerLag = &scenario.InformerLag{Kind: drawKind(d), Delay: d.seconds(1, 5, 20, 70), For: lasting(d)}
	return step
}

func (w *world) breakWatch(d dice) scenario.Step {
	step := w.anyTime(d)
	step.WatchBreak = &scenario.WatchBreak{Kind: drawKind(d), For: lasting(d)}
	return step
}

func (w *world) crash(d dice) scenario.Step {
	step := w.anyTime(d)
	step.CrashController = &scenario.CrashController{
		AfterWrites: pick(d, 0, 0, 1, 2, 3), Down: d.seconds(0, 0.5, 25, 100), StaleBy: d.seconds(0, 0, 0, 10, 120),
	}
	return step
}

// drawCalls picks some of the calls that core makes.
func drawCalls(d dice) *scenario.APIFault {
	return new(pick(d,
		scenario.APIFault{},
		scenario.APIFault{Verb: pick(d, kube.Patch, kube.Create, kube.Get, kube.List, kube.Delete, kube.Update)},
		scenario.APIFault{Kind: pick(d, "Pod", "Node", revisionKind)},
		scenario.APIFault{Kind: "ConfigMap"},
		scenario.APIFault{Verb: kube.Create, Kind: "Pod"},
		scenario.APIFault{Subresource: pick(d, "eviction", "status")},
	))
}

func (w *world) apiError(d dice) scenario.Step {
	step := w.anyTime(d)
	step.APIFault = drawCalls(d)
	step.APIFault.Error = pick(d,
		scenario.ServerError, scenario.ServerError, scenario.LostReply, scenario.LostReply, scenario.Conflict, scenario.TooManyRequests, scenario.Forbidden)
	step.APIFault.Count, step.APIFault.For = pick(d, 0, 0, 1, 3), lasting(d)
	return step
}

func (w *world) apiDelay(d dice) scenario.Step {
	step := w.anyTime(d)
	step.APIFault = drawCalls(d)
	step.APIFault.Delay, step.APIFault.For = d.seconds(0.5, 4, 12, 25), lasting(d)
	return step
}

// ambush changes the cluster just after the controller has stopped seeing it.
// Drawn apart, two faults seldom land in the same few seconds.
func (w *world) ambush(d dice) []scenario.Step {
	blind := w.anyTime(d)
	kind := pick(d, "", "Node", "Pod")
	if d.oneIn(2) {
		blind.WatchBreak = &scenario.WatchBreak{Kind: kind, For: d.seconds(60, 150)}
	} else {
		blind.InformerLag = &scenario.InformerLag{Kind: kind, Delay: d.seconds(20, 70), For: d.seconds(60, 150)}
	}
	change := pick(d, w.reboot, w.reboot, w.reboot, w.failPods, w.deletePods, w.editNode)(d)
	change.At, change.When, change.AfterWrite = blind.At, blind.When, blind.AfterWrite
	if change.After = blind.After; blind.Timed() {
		change.At += d.seconds(0, 1)
	} else {
		change.After += d.seconds(0, 1)
	}
	return []scenario.Step{blind, change}
}

// slowCache lags throughout the first nodes' work, as an overloaded cluster's caches do.
func slowCache(d dice) scenario.Step {
	return scenario.Step{InformerLag: &scenario.InformerLag{
		Kind: pick(d, "", "Pod", "Pod", "Node"), Delay: d.seconds(3, 25, 50), For: 5 * time.Minute,
	}}
}
