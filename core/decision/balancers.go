package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// cloudDelay is the default for a cloud's load balancers. Those inside the cluster, such as MetalLB, act at once.
const cloudDelay = 30 * time.Second

// balancerDelay is how long load balancers get to notice that a node has left or rejoined them.
func balancerDelay(spec *v1alpha1.NodeRolloutSpec, node *corev1.Node) time.Duration {
	switch {
	case spec.Drain.LoadBalancerDelay != nil:
		return spec.Drain.LoadBalancerDelay.Duration
	case node.Spec.ProviderID != "":
		return cloudDelay
	}
	return 0
}

// leaveBalancers excludes the node from load balancers. It comes after the drain, since a pod
// that cannot be evicted may be reachable only through this node.
func (t *transition) leaveBalancers() {
	declined := t.Spec.Drain.LoadBalancerDelay != nil && t.Spec.Drain.LoadBalancerDelay.Duration == 0
	// The label must not take the node out of its own rollout.
	selects := slices.ContainsFunc(t.Spec.NodeSelector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key == corev1.LabelNodeExcludeBalancers
	})
	if t.Work.LeftBalancers.IsZero() && nodestate.InLoadBalancers(t.Node) && !declined && !selects {
		t.Work.LeftBalancers = t.Now
	}
}

func (t *transition) rejoinBalancers() {
	if !t.storedWork.LeftBalancers.IsZero() {
		t.Work.RejoinedBalancers = t.Now
	}
	t.Work.LeftBalancers = time.Time{}
}

// balancersCaughtUp reports whether load balancers have had time to notice a change
// made at since. If not, it returns the step that waits.
func (t *transition) balancersCaughtUp(since time.Time) (Step, bool) {
	switch due := since.Add(balancerDelay(t.Spec, t.Node)); {
	case since.IsZero() || !t.Now.Before(due):
		return Step{}, true
	case t.Now.Sub(since) >= blockedAfter:
		t.Work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonLoadBalancers, Message: "waiting for drain.loadBalancerDelay to pass"}
		fallthrough
	default:
		return t.waitUntil(due), false
	}
}
