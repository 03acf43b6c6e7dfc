package kubelet

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// machine is the computer behind a Node.
type machine struct {
	*kubelets
	name, address, bootID string
	// id distinguishes the machine from an earlier one of the same name.
	id      uint32
	rand    *rand.Rand
	disk    map[string][]byte
	workers model.Set[model.Name, *worker]
	// ready is what the kubelet reports when no fault or shutdown applies. Unknown means that the
	// machine had stopped reporting before the run began, and only a reboot brings it back.
	ready corev1.ConditionStatus
	// outages counts the calls to PowerOff that no PowerOn has matched yet.
	outages int
	// networkFaults counts the calls to MakeUnready that are not healed.
	networkFaults int
	// shutdown is nil unless a graceful shutdown is in progress.
	shutdown *shutdown
	// paused is nil unless the machine is frozen.
	paused *pause
	// mounted holds the pods that were removed while the machine was down, and whose volumes it has not released.
	mounted []*worker
	// unreported is set until the Node shows this boot.
	unreported, removed bool
	bootedAt            time.Time
	skewChanges         []skewChange
}

func (k *kubelets) addMachine(node *corev1.Node) *machine {
	k.nodeAddresses++
	m := &machine{
		kubelets: k, id: k.nodeAddresses, name: node.Name, bootedAt: k.Now(), rand: k.Rand("kubelet/" + node.Name),
		address: address(172, 16<<16+k.nodeAddresses), bootID: node.Status.NodeInfo.BootID,
		ready: model.NodeStatus(node, corev1.NodeReady),
	}
	for _, a := range node.Status.Addresses {
		if a.Type == corev1.NodeInternalIP {
			m.address = a.Address
			break
		}
	}
	if m.ready == "" {
		m.ready, m.unreported = corev1.ConditionTrue, true
	}
	if m.bootID == "" {
		m.bootID, m.unreported = m.newID(), true
	}
	k.machines.Put(m.name, m)
	if m.up() {
		m.setHeartbeat(true)
	}
	for _, pod := range k.PodsOn(m.name) {
		m.podSeen(pod)
	}
	return m
}

func (m *machine) up() bool {
	return m.outages == 0 && m.paused == nil && !m.removed && m.ready != corev1.ConditionUnknown
}

func (m *machine) vary(d time.Duration) time.Duration { return kube.Vary(m.rand, d) }

func (m *machine) newID() string {
	a, b := m.rand.Uint64(), m.rand.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

func address(network byte, host uint32) string {
	return netip.AddrFrom4([4]byte{network, byte(host >> 16), byte(host >> 8), byte(host)}).String()
}

func (m *machine) emit(effect *kube.Effect) {
	effect.At, effect.Node = m.Now(), m.name
	if m.Emit != nil {
		m.Emit(effect)
	}
}

// powerOff writes nothing: the API server goes on showing what it was last told.
func (m *machine) powerOff() {
	if m.outages++; m.outages > 1 || m.removed {
		return
	}
	m.paused = nil
	m.abandonShutdown()
	for _, w := range m.workers.Values() {
		w.killAll("its machine went down")
	}
	m.setHeartbeat(false)
	m.emit(&kube.Effect{Type: kube.EffectPowerOff})
}

func (m *machine) powerOn() {
	if m.outages--; m.outages > 0 || m.removed {
		return
	}
	m.bootID, m.bootedAt, m.ready, m.unreported = m.newID(), m.Now(), corev1.ConditionTrue, true
	m.setHeartbeat(true)
	// A kubelet reports its node before its pods, which for a moment still look ready.
	m.nodes.After(m, m.vary(model.Latency/2))
	for _, w := range m.workers.Values() {
		w.rebooted()
	}
	for _, w := range m.mounted {
		w.dropClaims()
	}
	m.mounted = nil
	m.emit(&kube.Effect{Type: kube.EffectPowerOn})
}

func (m *machine) reboot() {
	for _, drops := range m.rebootFilters {
		if (*drops)(m.name) {
			return
		}
	}
	m.shutDown(func() {
		m.powerOff()
		m.After(m.vary(m.Timing.Reboot), m.powerOn)
	})
}

func (m *machine) remove() {
	m.removed = true
	m.abandonShutdown()
	for _, w := range m.workers.Values() {
		w.killAll("its machine was removed")
		w.detach()
	}
	m.setHeartbeat(false)
	m.machines.Remove(m.name)
}

func (m *machine) podSeen(pod *corev1.Pod) {
	w := m.workers.Get(model.NameOf(pod))
	switch {
	case w == nil || w.pod.UID != pod.UID && !w.static:
		w = &worker{machine: m, pod: pod}
		_, w.static = pod.Annotations[corev1.MirrorPodAnnotationKey]
		m.workers.Put(model.NameOf(pod), w)
	case kube.RevisionOf(pod) > kube.RevisionOf(w.pod): // A real server's watches trail its answers.
		w.pod = pod
	default:
		return
	}
	if !w.writing {
		w.wake()
	}
}

func (m *machine) podRemoved(pod *corev1.Pod) {
	switch w := m.workers.Get(model.NameOf(pod)); {
	case w == nil || w.pod.UID != pod.UID:
	case w.static:
		w.unmirrored = true
		w.wake()
	default:
		w.gone = true
		w.killAll("its pod was removed")
		w.releaseResources()
		m.pods.Forget(w)
		m.workers.Remove(model.NameOf(pod))
	}
}
