package variants

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/precondition"
)

// Seen in openshift/library-go 2387.
func noPrecondition(*core.Options) func(*core.Parts) {
	return withPrecondition(nil)
}

// withPrecondition replaces the precondition. It also stops counting out-of-service
// nodes against maxUnavailable, which would hide the mistake.
func withPrecondition(f precondition.Func) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Precondition = f
		ignoresDownNodes(nil)(p)
	}
}

// Seen in opensearch-k8s-operator 1471, and disputed there.
func cachedPrecondition(o *core.Options) func(*core.Parts) {
	return withPrecondition(precondition.Quorum(liveLeases{o.Client, o.APIReader}))
}

// liveLeases reads all else from a cache.
type liveLeases struct {
	client.Reader
	live client.Reader
}

func (r liveLeases) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, ok := obj.(*coordinationv1.Lease); ok {
		return r.live.Get(ctx, key, obj, opts...)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}

func editPreconditionReads(o *core.Options, hide func(client.Object)) func(*core.Parts) {
	return withPrecondition(precondition.Quorum(editingReader{Reader: o.APIReader, get: hide}))
}

// Seen in openshift/cluster-etcd-operator 1663.
func ignoresCordons(o *core.Options) func(*core.Parts) {
	return editPreconditionReads(o, only(func(node *corev1.Node) { node.Spec.Unschedulable = false }))
}

func ignoresRemovalTaints(o *core.Options) func(*core.Parts) {
	return editPreconditionReads(o, only(func(node *corev1.Node) { node.Spec.Taints = nil }))
}

func ignoresHeartbeats(o *core.Options) func(*core.Parts) {
	return editPreconditionReads(o, only(func(lease *coordinationv1.Lease) {
		lease.ManagedFields, lease.Spec.RenewTime = nil, new(metav1.NowMicro())
	}))
}

// The check that let it give an order stands for as long as the order does.
func checksOnlyOnce(*core.Options) func(*core.Parts) {
	ordered := map[string]bool{}
	return func(p *core.Parts) {
		check := p.Precondition
		withPrecondition(func(ctx context.Context, node string) (bool, string, error) {
			if ordered[node] {
				return true, "", nil
			}
			return check(ctx, node)
		})(p)
		editInput(func(o *decision.Observation) { ordered[o.Node.Name] = o.Work.Order != nil && live(o) })(p)
	}
}

// live reports whether the pod of the node's order has yet to finish.
func live(o *decision.Observation) bool {
	return slices.ContainsFunc(o.OwnPods, func(pod *corev1.Pod) bool {
		return pod.Name == o.Work.Order.Pod && (pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning)
	})
}

// It takes a member that reads unready for one that is lost already, and so asks nothing more about its node.
func repairsAllAtOnce(o *core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		check := p.Precondition
		p.Precondition = func(ctx context.Context, node string) (bool, string, error) {
			var quorums v1alpha1.QuorumList
			if err := o.APIReader.List(ctx, &quorums); err != nil {
				return false, "", err
			}
			if slices.ContainsFunc(quorums.Items, func(q v1alpha1.Quorum) bool { return slices.Contains(q.Status.DegradedNodes, node) }) {
				return true, "", nil
			}
			return check(ctx, node)
		}
	}
}

func trustsRestartedServices(*core.Options) func(*core.Parts) {
	return editStep(func(step *decision.Step) {
		if step.Work != nil && !step.Work.ReadinessStaleUntil.IsZero() {
			step.Work.ReadinessStaleUntil, step.Again = time.Time{}, true
		}
	})
}
