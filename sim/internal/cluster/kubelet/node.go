package kubelet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// MakeUnready implements kube.Machines.
func (k *kubelets) MakeUnready(node string) (heal func(), err error) {
	m := k.machines.Get(node)
	if m == nil {
		return nil, fmt.Errorf("making %q unready: there is no such node", node)
	}
	m.networkFaults++
	m.nodes.After(m, m.vary(model.Latency))
	return func() {
		m.networkFaults--
		m.nodes.After(m, m.vary(model.Latency))
		for _, w := range m.workers.Values() {
			w.wake()
		}
	}, nil
}

// notReadyReason is the message with which a running kubelet reports that its node is not ready, or "".
func (m *machine) notReadyReason() string {
	switch {
	case m.shutdown != nil:
		return "node is shutting down"
	case m.networkFaults > 0:
		return "container runtime network not ready: NetworkReady=false"
	}
	return ""
}

func (m *machine) readiness() corev1.ConditionStatus {
	if m.notReadyReason() != "" {
		return corev1.ConditionFalse
	}
	return m.ready
}

// report writes the Node's status, keeping whatever it was created with.
func (m *machine) report() error {
	stored := model.Get[*corev1.Node](m.Env, model.Node, "", m.name)
	if stored == nil || !m.up() {
		return nil
	}
	if !m.unreported && model.NodeStatus(stored, corev1.NodeReady) == m.readiness() {
		return nil
	}
	if labelled := kube.WithUsualLabels(stored); labelled != stored {
		updated, err := m.Update(labelled, "")
		if err != nil {
			return err
		}
		stored = updated.(*corev1.Node)
	}
	node := *stored
	info := &node.Status.NodeInfo
	info.OperatingSystem = cmp.Or(info.OperatingSystem, node.Labels[corev1.LabelOSStable])
	info.Architecture = cmp.Or(info.Architecture, node.Labels[corev1.LabelArchStable])
	m.describe(&node.Status)
	if model.NodeStatus(&node, corev1.NodeReady) != m.readiness() {
		m.setConditions(&node.Status)
	}
	if err := m.UpdateStatus(&node); err != nil {
		return err
	}
	m.unreported = false
	return nil
}

func (m *machine) describe(status *corev1.NodeStatus) {
	info := &status.NodeInfo
	info.BootID = m.bootID
	info.KubeletVersion = cmp.Or(info.KubeletVersion, "v1.34.3")
	if len(status.Capacity) == 0 && len(status.Allocatable) == 0 {
		status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:              *resource.NewQuantity(32, resource.DecimalSI),
			corev1.ResourceMemory:           *resource.NewQuantity(128<<30, resource.BinarySI),
			corev1.ResourceEphemeralStorage: *resource.NewQuantity(1<<40, resource.BinarySI),
			corev1.ResourcePods:             *resource.NewQuantity(110, resource.DecimalSI),
		}
	}
	if len(status.Allocatable) == 0 {
		status.Allocatable = status.Capacity
	}
	if len(status.Addresses) == 0 {
		status.Addresses = []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: m.address}, {Type: corev1.NodeHostName, Address: m.name},
		}
	}
}

func (m *machine) setConditions(status *corev1.NodeStatus) {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: m.readiness(), Reason: "KubeletReady", Message: "kubelet is posting ready status"}
	if ready.Status != corev1.ConditionTrue {
		ready.Reason, ready.Message = "KubeletNotReady", m.notReadyReason()
	}
	now := m.Timestamp()
	status.Conditions = slices.Clone(status.Conditions)
	for _, c := range []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
		ready,
	} {
		c.LastHeartbeatTime, c.LastTransitionTime = now, now
		i := slices.IndexFunc(status.Conditions, func(o corev1.NodeCondition) bool { return o.Type == c.Type })
		if i < 0 {
			status.Conditions = append(status.Conditions, c)
		} else if status.Conditions[i].Status != c.Status {
			status.Conditions[i] = c
		}
	}
}
