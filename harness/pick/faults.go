package pick

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Faults draws the faults that package draw and core's generator have in common. Each method sets a step's action.
type Faults struct {
	Source
	Nodes   []string
	Budgets []types.NamespacedName
	// Length draws how long a fault lasts, Skew how wrong a clock is, and Kind whose watch breaks.
	Length, Skew func() time.Duration
	Kind         func() string
	// Notices are the choices of how early a reboot is announced, and ExitCodes those of a failing container.
	Notices   []time.Duration
	ExitCodes []int
}

func (f Faults) Reboot(s *scenario.Step) {
	s.RebootNode = &scenario.RebootNode{Node: One(f, f.Nodes...), Announce: One(f, f.Notices...), Down: f.Length()}
}

func (f Faults) Cordon(s *scenario.Step) {
	s.Cordon = &scenario.Cordon{Node: One(f, f.Nodes...), For: f.Length()}
}

func (f Faults) Drain(s *scenario.Step) {
	s.Drain = &scenario.Drain{Node: One(f, f.Nodes...), For: f.Length()}
}

func (f Faults) ClockSkew(s *scenario.Step) {
	s.ClockSkew = &scenario.ClockSkew{Node: One(f, f.Nodes...), For: f.Length()}
	*One(f, &s.ClockSkew.Ahead, &s.ClockSkew.Behind) = f.Skew()
}

func (f Faults) PDBStall(s *scenario.Step) {
	budget := One(f, f.Budgets...)
	s.PDBStall = &scenario.PDBStall{Namespace: budget.Namespace, Name: budget.Name, For: f.Length()}
}

func (f Faults) WatchBreak(s *scenario.Step) {
	s.WatchBreak = &scenario.WatchBreak{Kind: f.Kind(), For: f.Length()}
}

// FailPods completes a fault that already says which pods fail.
func (f Faults) FailPods(s *scenario.Step, pods scenario.FailPods) {
	pods.For, pods.Mode = f.Length(), One(f, kube.FailExit, kube.FailNotReady, kube.FailNeverStart, kube.FailSlowStop)
	if pods.Mode == kube.FailExit {
		pods.ExitCode = One(f, f.ExitCodes...)
	}
	if len(f.Nodes) > 0 && f.OneIn(2) {
		pods.Node = One(f, f.Nodes...)
	}
	s.FailPods = &pods
}
