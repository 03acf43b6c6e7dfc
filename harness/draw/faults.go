package draw

import (
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// faultTypes lists the types of fault that have something to act on.
func (d drawer) faultTypes() []func(*scenario.Step) {
	faultTypes := []func(*scenario.Step){d.crash, d.staleRestart, d.lag, d.watchBreak, d.apiFault, d.lostReply}
	if len(d.Nodes) > 0 {
		faultTypes = append(faultTypes, d.reboot, d.cordon, d.clockSkew)
	}
	if len(d.Nodes) > 0 && d.Drains {
		faultTypes = append(faultTypes, d.drain)
	}
	if len(d.Nodes) > 0 && d.Reboots {
		faultTypes = append(faultTypes, d.badReboot)
	}
	if len(d.Nodes) > 1 && d.Network {
		faultTypes = append(faultTypes, d.partition, d.partition, d.networkDelay, d.pauseNode)
	}
	if len(d.Pods) > 0 {
		faultTypes = append(faultTypes, d.failPods)
	}
	if len(d.Budgets) > 0 {
		faultTypes = append(faultTypes, d.stall)
	}
	if d.Replicas != nil {
		faultTypes = append(faultTypes, d.replicaFaultTypes()...)
	}
	return faultTypes
}

// length stays below the five minutes after which a silent node's pods are evicted.
func (d drawer) length() time.Duration {
	return pick[time.Duration](d.t, 1, 5, 15, 30, 60, 120, 200) * time.Second
}

// kind is sometimes empty, which means every kind.
func (d drawer) kind() string {
	if len(d.Kinds) == 0 || below(d.t, 4) == 0 {
		return ""
	}
	return pick(d.t, d.Kinds...)
}

func (d drawer) crash(s *scenario.Step) {
	s.CrashController = &scenario.CrashController{Down: d.length()}
}

func (d drawer) staleRestart(s *scenario.Step) {
	// A cache from about the time of an earlier step is the most misleading.
	back := pick(d.t, d.length(), time.Duration(below(d.t, int(max(d.Span, 0)/time.Second)+1))*time.Second)
	s.CrashController = &scenario.CrashController{Down: time.Second, StaleBy: time.Second + back}
}

func (d drawer) lag(s *scenario.Step) {
	delay := pick(d.t, 100*time.Millisecond, time.Second, 5*time.Second, 20*time.Second, time.Minute)
	s.InformerLag = &scenario.InformerLag{Kind: d.kind(), Delay: delay, For: d.length()}
}

func (d drawer) watchBreak(s *scenario.Step) {
	s.WatchBreak = &scenario.WatchBreak{Kind: d.kind(), For: d.length()}
}

func (d drawer) apiFault(s *scenario.Step) {
	f := &scenario.APIFault{Kind: d.kind(), Count: pick(d.t, 0, 1, 1, 3), For: d.length()}
	switch f.Error = pick(d.t, scenario.ServerError, scenario.ServerError, scenario.TooManyRequests, scenario.Conflict, ""); f.Error {
	case "":
		f.Delay = pick(d.t, 100*time.Millisecond, 2*time.Second, 10*time.Second)
	case scenario.Conflict:
		// A real server never answers a read with a conflict.
		f.Verb = pick(d.t, kube.Update, kube.Patch)
	default:
	}
	s.APIFault = f
}

func (d drawer) lostReply(s *scenario.Step) {
	s.APIFault = &scenario.APIFault{Kind: d.kind(), Error: scenario.LostReply, Count: pick(d.t, 1, 1, 2, 5), For: time.Minute}
}

func (d drawer) reboot(s *scenario.Step) {
	s.RebootNode = &scenario.RebootNode{Node: pick(d.t, d.Nodes...), Announce: pick(d.t, 0, 10*time.Second), Down: d.length()}
}

func (d drawer) cordon(s *scenario.Step) {
	s.Cordon = &scenario.Cordon{Node: pick(d.t, d.Nodes...), For: d.length()}
}

func (d drawer) drain(s *scenario.Step) {
	s.Drain = &scenario.Drain{Node: pick(d.t, d.Nodes...), For: d.length()}
}

func (d drawer) failPods(s *scenario.Step) {
	pods := pick(d.t, d.Pods...)
	s.FailPods = &scenario.FailPods{
		Namespace: pods.Namespace, Selector: pods.Selector, Image: pods.Image, For: d.length(),
		Mode: pick(d.t, kube.FailExit, kube.FailNotReady, kube.FailNeverStart, kube.FailSlowStop),
	}
	if s.FailPods.Mode == kube.FailExit {
		s.FailPods.ExitCode = pick(d.t, 0, 0, 2, 127, 137)
	}
	if len(d.Nodes) > 0 && below(d.t, 2) == 0 {
		s.FailPods.Node = pick(d.t, d.Nodes...)
	}
}

func (d drawer) stall(s *scenario.Step) {
	budget := pick(d.t, d.Budgets...)
	s.PDBStall = &scenario.PDBStall{Namespace: budget.Namespace, Name: budget.Name, For: d.length()}
}

func (d drawer) badReboot(s *scenario.Step) {
	b := &scenario.BadReboot{Node: pick(d.t, "", pick(d.t, d.Nodes...)), For: d.length()}
	b.Mode = pick(d.t, scenario.RebootSlow, scenario.RebootDiesLater, scenario.RebootNeverReturns, scenario.RebootIgnored)
	if b.Mode == scenario.RebootSlow || b.Mode == scenario.RebootDiesLater {
		b.Delay = d.length()
	}
	s.BadReboot = b
}

func (d drawer) clockSkew(s *scenario.Step) {
	s.ClockSkew = &scenario.ClockSkew{Node: pick(d.t, d.Nodes...), For: d.length()}
	*pick(d.t, &s.ClockSkew.Ahead, &s.ClockSkew.Behind) = d.length()
}
