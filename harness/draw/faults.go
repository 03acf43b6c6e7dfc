package draw

import (
	"time"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// faultTypes lists the types of fault that have something to act on.
func (d drawer) faultTypes() []func(*scenario.Step) {
	common := d.common()
	faultTypes := []func(*scenario.Step){d.crash, d.staleRestart, d.lag, common.WatchBreak, d.apiFault, d.lostReply}
	if len(d.Nodes) > 0 {
		faultTypes = append(faultTypes, common.Reboot, common.Cordon, common.ClockSkew)
	}
	if len(d.Nodes) > 0 && d.Drains {
		faultTypes = append(faultTypes, common.Drain)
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
		faultTypes = append(faultTypes, common.PDBStall)
	}
	if d.Replicas != nil {
		faultTypes = append(faultTypes, d.replicaFaultTypes()...)
	}
	return faultTypes
}

func (d drawer) common() pick.Faults {
	return pick.Faults{
		Source: d.Source, Nodes: d.Nodes, Budgets: d.Budgets, Length: d.length, Skew: d.length, Kind: d.kind,
		Notices: []time.Duration{0, 10 * time.Second}, ExitCodes: []int{0, 0, 2, 127, 137},
	}
}

// length stays below the five minutes after which a silent node's pods are evicted.
func (d drawer) length() time.Duration {
	return pick.One[time.Duration](d, 1, 5, 15, 30, 60, 120, 200) * time.Second
}

// kind is sometimes empty, which means every kind.
func (d drawer) kind() string {
	if len(d.Kinds) == 0 || d.OneIn(4) {
		return ""
	}
	return pick.One(d, d.Kinds...)
}

func (d drawer) crash(s *scenario.Step) {
	s.CrashController = &scenario.CrashController{Down: d.length()}
}

func (d drawer) staleRestart(s *scenario.Step) {
	// A cache from about the time of an earlier step is the most misleading.
	back := pick.One(d, d.length(), time.Duration(d.IntN(int(max(d.Span, 0)/time.Second)+1))*time.Second)
	s.CrashController = &scenario.CrashController{Down: time.Second, StaleBy: time.Second + back}
}

func (d drawer) lag(s *scenario.Step) {
	delay := pick.One(d, 100*time.Millisecond, time.Second, 5*time.Second, 20*time.Second, time.Minute)
	s.InformerLag = &scenario.InformerLag{Kind: d.kind(), Delay: delay, For: d.length()}
}

func (d drawer) apiFault(s *scenario.Step) {
	f := &scenario.APIFault{Kind: d.kind(), Count: pick.One(d, 0, 1, 1, 3), For: d.length()}
	switch f.Error = pick.One(d, scenario.ServerError, scenario.ServerError, scenario.TooManyRequests, scenario.Conflict, ""); f.Error {
	case "":
		f.Delay = pick.One(d, 100*time.Millisecond, 2*time.Second, 10*time.Second)
	case scenario.Conflict:
		// A real server never answers a read with a conflict.
		f.Verb = pick.One(d, kube.Update, kube.Patch)
	default:
	}
	s.APIFault = f
}

func (d drawer) lostReply(s *scenario.Step) {
	s.APIFault = &scenario.APIFault{Kind: d.kind(), Error: scenario.LostReply, Count: pick.One(d, 1, 1, 2, 5), For: time.Minute}
}

func (d drawer) failPods(s *scenario.Step) {
	pods := pick.One(d, d.Pods...)
	d.common().FailPods(s, scenario.FailPods{Namespace: pods.Namespace, Selector: pods.Selector, Image: pods.Image})
}

func (d drawer) badReboot(s *scenario.Step) {
	b := &scenario.BadReboot{Node: pick.One(d, "", pick.One(d, d.Nodes...)), For: d.length()}
	b.Mode = pick.One(d, scenario.RebootSlow, scenario.RebootDiesLater, scenario.RebootNeverReturns, scenario.RebootIgnored)
	if b.Mode == scenario.RebootSlow || b.Mode == scenario.RebootDiesLater {
		b.Delay = d.length()
	}
	s.BadReboot = b
}
