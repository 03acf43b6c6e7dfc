package kube

import (
	"bytes"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool {
	c := nodeCondition(node)
	return c != nil && c.Status == corev1.ConditionTrue
}

// UpSince is when a node became Ready, by its own clock. It is zero if the node is not Ready.
func UpSince(node *corev1.Node) time.Time {
	if !NodeReady(node) {
		return time.Time{}
	}
	return nodeCondition(node).LastTransitionTime.UTC()
}

// DownSince is when a node stopped being Ready, by the control plane's clock. It is zero if the node is Ready, or that is not known yet.
func DownSince(node *corev1.Node) time.Time {
	c := nodeCondition(node)
	if c == nil || c.Status == corev1.ConditionTrue {
		return time.Time{}
	}
	if c.Status == corev1.ConditionUnknown {
		return c.LastTransitionTime.UTC()
	}
	// A kubelet dates its own report, and its clock may be wrong. The node controller dates the taint that follows.
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule {
			return ptr.Deref(taint.TimeAdded, c.LastTransitionTime).UTC()
		}
	}
	return time.Time{}
}

func nodeCondition(node *corev1.Node) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady {
			return c
		}
	}
	return nil
}

// IsRemovalTaint reports whether a taint is one that the cluster autoscaler or Karpenter sets just before it removes a node.
func IsRemovalTaint(t corev1.Taint) bool {
	return t.Key == "ToBeDeletedByClusterAutoscaler" || t.Key == "karpenter.sh/disrupted" || t.Key == "karpenter.sh/disruption"
}

// TakedownNotice says how someone else has announced that they will take a node down, other than by a cordon.
// It is empty if nobody has. The text continues a sentence that begins with the node.
func TakedownNotice(node *corev1.Node) string {
	switch i := slices.IndexFunc(node.Spec.Taints, IsRemovalTaint); {
	case node.DeletionTimestamp != nil:
		return "is being deleted"
	case i >= 0:
		return "is tainted for removal (" + node.Spec.Taints[i].Key + ")"
	case machineConfigBusy(node):
		return "is being updated by the machine-config operator"
	}
	return ""
}

func machineConfigBusy(node *corev1.Node) bool {
	const prefix = "machineconfiguration.openshift.io/"
	a := node.Annotations
	pending := func(desired, current string) bool {
		return a[prefix+desired] != "" && a[prefix+desired] != a[prefix+current]
	}
	state := a[prefix+"state"]
	return state == "Working" || state == "Rebooting" ||
		pending("desiredConfig", "currentConfig") || pending("desiredDrain", "lastAppliedDrain")
}

// Heartbeat is when a node's Lease was last renewed. The API server stamps the
// managed fields with its own clock, so a node whose clock is wrong is judged rightly.
func Heartbeat(lease *coordinationv1.Lease) time.Time {
	var last time.Time
	for _, entry := range lease.ManagedFields {
		renews := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`))
		if renews && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	if last.IsZero() && lease.Spec.RenewTime != nil {
		return lease.Spec.RenewTime.Time
	}
	return last
}

// RelevantTaints returns a node's taints, without the node.kubernetes.io/ ones that
// only restate its conditions. Those with NoExecute are kept.
func RelevantTaints(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectNoExecute && strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
}
