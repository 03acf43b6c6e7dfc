package kubelet

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Heartbeats is told when a node's heartbeats start and stop, and how far its clock is ahead. It must not write.
type Heartbeats func(node string, beating bool, skew time.Duration)

// Leases returns Heartbeats that renew each node's Lease on a real API server.
func Leases(env *model.Env) Heartbeats {
	actor, skews := env.As(kube.ActorKubelet), map[string]time.Duration{}
	var queue *model.Queue[string]
	queue = model.NewQueue(actor, func(node string) error {
		queue.After(node, kube.HeartbeatPeriod)
		return renew(actor, node, actor.Now().Add(skews[node]))
	})
	return func(node string, beating bool, skew time.Duration) {
		if skews[node] = skew; beating {
			queue.After(node, 0)
		} else {
			queue.Forget(node)
		}
	}
}

func renew(actor model.Actor, name string, now time.Time) error {
	// A patch needs no read, and so cannot conflict.
	_, err := actor.Send(&kube.Request{
		Verb: kube.Patch, Kind: model.Lease, Namespace: corev1.NamespaceNodeLease, Name: name,
		PatchType: types.MergePatchType, FieldManager: kube.ActorKubelet,
		Patch: fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.UTC().Format(metav1.RFC3339Micro)),
	})
	node := model.Get[*corev1.Node](actor.Env, model.Node, "", name)
	if !apierrors.IsNotFound(err) || node == nil {
		return err
	}
	_, err = actor.Send(&kube.Request{
		Verb: kube.Create, Kind: model.Lease, Namespace: corev1.NamespaceNodeLease, Name: name,
		Object: kube.NodeLease(node, now), FieldManager: kube.ActorKubelet,
	})
	return err
}
