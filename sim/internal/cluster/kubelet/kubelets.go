// Package kubelet models machines and the kubelets on them.
package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Config describes all machines of a cluster.
type Config struct {
	Timing   kube.Timing
	Programs kube.Programs
	// Runtime may be nil.
	Runtime    kube.Runtime
	Emit       func(kube.Event)
	Heartbeats Heartbeats
}

type kubelets struct {
	model.Actor
	Config
	machines      model.Set[string, *machine]
	nodes         *model.Queue[*machine]
	shutdowns     *model.Queue[*machine]
	pods          *model.Queue[*worker]
	faults        kube.PodFaults
	binaries      model.Set[*binary, *binary]
	rebootFilters []*func(node string) bool
	// waiting holds the pods that cannot start without a ConfigMap, a Secret or a claim.
	waiting map[kube.Key]*model.Set[*worker, *worker]
	// users holds the pods that have each claim mounted.
	users map[kube.Key]*model.Set[*worker, *worker]
	// shared holds the claims that were in use on several nodes from the start, which proves that they can be shared.
	shared map[kube.Key]bool
	// Addresses and container IDs are handed out in order, and never again.
	nodeAddresses, podAddresses uint32
	containerIDs                int64
}

// Start gives a machine to each Node that is made from now on.
func Start(env *model.Env, cfg Config) kube.Machines {
	cfg.Timing = kube.Timing{
		PodStart: cmp.Or(cfg.Timing.PodStart, 2*time.Second),
		PodRun:   cmp.Or(cfg.Timing.PodRun, 10*time.Second),
		PodStop:  cmp.Or(cfg.Timing.PodStop, 5*time.Second),
		Reboot:   cmp.Or(cfg.Timing.Reboot, time.Minute),

		ShutdownGracePeriod: cfg.Timing.ShutdownGracePeriod,
	}
	k := &kubelets{Actor: env.As(kube.ActorKubelet), Config: cfg, waiting: map[kube.Key]*model.Set[*worker, *worker]{}}
	k.users, k.shared = map[kube.Key]*model.Set[*worker, *worker]{}, map[kube.Key]bool{}
	k.shutdowns = model.NewQueue(k.Actor, (*machine).continueShutdown)
	k.nodes = model.NewQueue(k.Actor, (*machine).report)
	k.pods = model.NewQueue(k.Actor, (*worker).sync)
	model.Watch(env, model.Node, k.nodeChanged)
	model.Watch(env, model.Pod, k.podChanged)
	env.WatchAll(k.sourceChanged)
	return k
}

func (k *kubelets) nodeChanged(before, node *corev1.Node) {
	if before != nil && (node == nil || node.UID != before.UID) {
		if m := k.machines.Get(before.Name); m != nil {
			m.remove()
		}
	}
	if node == nil {
		return
	}
	m := k.machines.Get(node.Name)
	if m == nil {
		m = k.addMachine(node)
	}
	if m.up() && (m.unreported || model.NodeStatus(node, corev1.NodeReady) != m.readiness()) {
		k.nodes.After(m, m.vary(model.Latency))
	}
	for _, pressure := range [...]corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		if model.NodeStatus(node, pressure) == corev1.ConditionTrue {
			k.Unmodelled(node, "a kubelet under pressure neither evicts pods nor refuses them")
		}
	}
}

func (k *kubelets) podChanged(before, pod *corev1.Pod) {
	if before != nil && (pod == nil || pod.UID != before.UID) {
		if m := k.machines.Get(before.Spec.NodeName); m != nil {
			m.podRemoved(before)
		}
	}
	if pod != nil {
		if m := k.machines.Get(pod.Spec.NodeName); m != nil {
			m.podSeen(pod)
		}
	}
}

func (k *kubelets) sourceChanged(c *kube.Change) {
	if len(k.waiting) > 0 && c.New != nil {
		k.wakeWaiting(c.Key)
	}
	k.remountAfter(c)
}

func (k *kubelets) wakeWaiting(key kube.Key) {
	for _, w := range k.waiting[key].Values() {
		w.wake()
	}
	delete(k.waiting, key)
}

// PowerOff implements kube.Machines.
func (k *kubelets) PowerOff(node string) error {
	m := k.machines.Get(node)
	if m == nil {
		return fmt.Errorf("powering off %q: there is no such node", node)
	}
	m.powerOff()
	return nil
}

// PowerOn implements kube.Machines.
func (k *kubelets) PowerOn(node string) error {
	m := k.machines.Get(node)
	if m == nil {
		return fmt.Errorf("powering on %q: there is no such node", node)
	}
	if m.outages == 0 {
		return fmt.Errorf("powering on %q: it was not powered off", node)
	}
	m.powerOn()
	return nil
}

// FailPods implements kube.Machines.
func (k *kubelets) FailPods(fault kube.PodFault) (heal func()) {
	wake := func() {
		for _, m := range k.machines.Values() {
			for _, w := range m.workers.Values() {
				if fault.Matches(w.pod) {
					w.wake()
				}
			}
		}
	}
	remove := k.faults.Add(&fault)
	wake()
	return func() {
		remove()
		wake()
	}
}

// DropReboots implements kube.Machines.
func (k *kubelets) DropReboots(drops func(node string) bool) (heal func()) {
	k.rebootFilters = append(k.rebootFilters, &drops)
	return func() {
		k.rebootFilters = slices.DeleteFunc(k.rebootFilters, func(f *func(string) bool) bool { return f == &drops })
	}
}
