package kube

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HeartbeatPeriod is how often a kubelet renews its node's Lease.
const HeartbeatPeriod = 10 * time.Second

// IsNodeLease reports whether a key names the Lease of a node.
func IsNodeLease(key Key) bool {
	return key.Namespace == corev1.NamespaceNodeLease && key.Kind == LeaseKind
}

// NodeLease returns the Lease that a node's kubelet makes.
func NodeLease(node client.Object, renewed time.Time) *coordinationv1.Lease {
	name := node.GetName()
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: corev1.NamespaceNodeLease, Name: name,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: name, UID: node.GetUID()}},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &name, LeaseDurationSeconds: new(int32(4 * HeartbeatPeriod / time.Second)), RenewTime: &metav1.MicroTime{Time: renewed},
		},
	}
}
