// Package fault carries out a scenario's actions on any backend, with one file for each
// action. It reports when a fault begins, takes effect and heals.
package fault

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/internal/definition"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Executor carries out the steps of one run, and holds the state that they share.
type Executor struct {
	cluster backend.Cluster
	// kinds includes the kinds of CRDs that later steps apply, since a fault may name such a kind before it exists.
	kinds  kube.Catalog
	custom map[string]plugin.Fault
	// packaged is nil for an operator that runs in this process.
	packaged *plugin.Packaged
	timing   scenario.Timing
	// fail is told of a step that could not be carried out.
	fail func(*scenario.Step, error)

	listeners []*listener
	faults    []*injected
	// busy counts the faults and retries that will still do something by themselves.
	busy int

	applied map[kube.Key]client.Object
	// taken counts each step's successful writes. LastOptional is the highest index of an optional step that has had one.
	taken        map[int]int
	lastOptional int
	// dropped holds the steps whose edit the server refused, and without which the run went on.
	dropped map[int]bool
	// existed records whether each object that a step names has ever existed.
	existed map[kube.Key]bool
	// waiting holds, for each object, the steps that wait for its deletion to finish or for an earlier edit of it to succeed.
	waiting map[kube.Key][]*action
	// repeating holds a step once for each of its edits that is being retried.
	repeating []*action
	// joined holds every node that the cluster has had, as it was when it was created.
	joined  map[string]*corev1.Node
	cordons map[string]int
	stalls  map[kube.Key]*stall
	// stops counts the faults that currently keep the controller stopped.
	stops int
	// callDelay is the most that faults may have added to a call that is under way.
	callDelay time.Duration
}

// NewExecutor prepares to carry out a scenario's steps on a cluster.
func NewExecutor(c backend.Cluster, s *scenario.Scenario, op *plugin.Operator, fail func(*scenario.Step, error)) *Executor {
	executor := &Executor{
		cluster: c, kinds: definition.Foresee(c, s), custom: op.Faults, packaged: op.Packaged, fail: fail, timing: s.Timing.WithDefaults(),
		waiting: map[kube.Key][]*action{}, joined: map[string]*corev1.Node{}, taken: map[int]int{}, dropped: map[int]bool{},
		applied: map[kube.Key]client.Object{}, existed: map[kube.Key]bool{}, cordons: map[string]int{}, stalls: map[kube.Key]*stall{},
	}
	for _, node := range c.List(kube.NodeKind, "", nil) {
		executor.joined[node.GetName()], _ = node.(*corev1.Node)
	}
	for i := range s.Steps {
		if key, ok := executor.target(&s.Steps[i]); ok {
			executor.existed[key] = c.Get(key) != nil
		}
	}
	if node := s.Cluster.ControllerOn; node != "" {
		executor.runControllerOn(node, executor.timing.PodStart)
	}
	return executor
}

// Fire carries out the step with that index.
func (s *Executor) Fire(id int, step *scenario.Step) {
	a := &action{Executor: s, id: id, step: step}
	if !a.postpone() {
		a.check(a.carryOut())
	}
}

func (a *action) carryOut() error {
	switch spec := a.step.ActionSpec().(type) {
	case *scenario.Patch:
		return a.patch(spec)
	case *scenario.Delete:
		return a.delete(spec)
	case *scenario.RebootNode:
		return a.rebootNode(spec)
	case *scenario.BadReboot:
		return a.badReboot(spec)
	case *scenario.Cordon:
		return a.cordon(spec)
	case *scenario.Drain:
		return a.drain(spec)
	case *scenario.Autoscaler:
		return a.autoscaler(spec)
	case *scenario.ClockSkew:
		return a.clockSkew(spec)
	case *scenario.NotReady:
		return a.notReady(spec)
	case *scenario.PauseNode:
		return a.pauseNode(spec)
	case *scenario.RestoreVolumes:
		return a.restoreVolumes(spec)
	case *scenario.PDBStall:
		return a.pdbStall(spec)
	case *scenario.FailPods:
		return a.failPods(spec)
	case *scenario.InformerLag:
		return a.informerLag(spec)
	case *scenario.WatchBreak:
		return a.watchBreak(spec)
	case *scenario.APIFault:
		return a.apiFault(spec)
	case *scenario.Custom:
		return a.customFault(spec)
	case *scenario.Outage:
		if a.step.PauseController != nil {
			return a.pauseController(spec)
		}
		return a.isolateController(spec)
	case *scenario.Partition:
		a.partition(spec)
	case *scenario.NetworkDelay:
		a.networkDelay(spec)
	case *scenario.KillLeader:
		a.killLeader()
	case *scenario.UpgradeController:
		a.upgradeController(spec)
	case *scenario.Manifest:
		a.apply(spec)
	case *scenario.CrashController:
		a.crashController(spec)
	default:
		return fmt.Errorf("nothing carries out a %T", spec)
	}
	return nil
}

// Observe takes the run's live events.
func (s *Executor) Observe(e kube.Event) {
	if c, ok := e.(*kube.Change); ok {
		if _, wanted := s.existed[c.Key]; wanted {
			s.existed[c.Key] = true
		}
		if node, ok := c.New.(*corev1.Node); ok && c.Old == nil {
			s.joined[node.Name] = node
		}
	}
	for _, l := range s.listeners {
		if l.handle != nil {
			l.handle(e)
		}
	}
}

// Busy reports whether some fault has yet to heal by itself.
func (s *Executor) Busy() bool { return s.busy > 0 }

// Faulty reports whether some fault has not healed.
func (s *Executor) Faulty() bool {
	return slices.ContainsFunc(s.faults, func(f *injected) bool { return !f.healed })
}

// Unproven says why an operator's latest version has not come up, unless a fault could be the reason.
func (s *Executor) Unproven() error {
	replicas := s.cluster.Replicas()
	if replicas == nil || slices.ContainsFunc(s.faults, func(f *injected) bool { return !f.healed && f.event.Action != scenario.ActionUpgradeController }) {
		return nil
	}
	return replicas.Unproven()
}

// Records lists the faults so far, and whether each took effect.
func (s *Executor) Records() []trace.FaultRecord {
	var records []trace.FaultRecord
	for _, f := range s.faults {
		records = append(records, trace.FaultRecord{Action: f.event.Action, Detail: f.event.Detail, TookEffect: f.tookEffect})
	}
	return records
}

type listener struct{ handle func(kube.Event) }

// listen calls handle with each event until it is stopped. Handle must not call the API.
func (s *Executor) listen(handle func(kube.Event)) (stop func()) {
	l := &listener{handle}
	s.listeners = append(s.listeners, l)
	return func() {
		l.handle = nil
		s.listeners = slices.DeleteFunc(slices.Clone(s.listeners), func(o *listener) bool { return o == l })
	}
}

// later calls f after d, and keeps the run from ending before that.
func (s *Executor) later(d time.Duration, f func()) { s.laterUnlessCancelled(d, f) }

// laterUnlessCancelled is like later. Cancel may be called once, and only before f has run.
func (s *Executor) laterUnlessCancelled(d time.Duration, f func()) (cancel func()) {
	s.busy++
	stop := s.cluster.After(d, func() {
		s.busy--
		f()
	})
	return func() {
		s.busy--
		stop()
	}
}

// kind resolves a kind that may be left out, which gives the zero kind.
func (s *Executor) kind(name string) (schema.GroupKind, error) {
	if name == "" {
		return schema.GroupKind{}, nil
	}
	gvk, err := check.ResolveKind(s.kinds, name)
	return gvk.GroupKind(), err
}

// IsWrite reports whether a call counts as one of the controller's writes.
func IsWrite(call *kube.Call) bool {
	return call.Committed && !kube.IsEventOrLease(call.Request.Kind.GroupKind())
}

// action is one step being carried out.
type action struct {
	*Executor
	id   int
	step *scenario.Step
	// refusal is the last error of a write that is being retried.
	refusal error
}

func (a *action) check(err error) {
	if err != nil {
		a.fail(a.step, err)
	}
}

func (a *action) announce(format string, args ...any) string {
	detail := fmt.Sprintf(format, args...)
	a.cluster.Emit(&kube.Step{ID: a.id, Action: a.step.Action(), Detail: detail})
	return detail
}
