package rollout

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// timedOut lists, by name, the nodes whose last drain under the present spec timed out.
func (p *pass) timedOut() (nodes []v1alpha1.WaitingNode) {
	for _, name := range sorted(p.state.view.Postponed) {
		if s := p.state.view.DrainTimeout(name, p.rollout.Generation); s != nil {
			nodes = append(nodes, waitingNode(name, s.Cause))
		}
	}
	return nodes
}

// lastGateRefusal returns the gate's latest refusal under the present spec, and the node that it refused.
func (p *pass) lastGateRefusal() (last *nodestate.Postponement, node string) {
	for name, s := range p.state.view.Postponed {
		if s.Reason == v1alpha1.ReasonGateClosed && s.Generation == p.rollout.Generation && (last == nil || s.At.After(last.At) || (s.At.Equal(last.At) && name < node)) {
			last, node = s, name
		}
	}
	return last, node
}

// stillClosed returns the gate's last refusal while a held node is retrying the
// gate. That keeps the phase from flapping between attempts.
func (p *pass) stillClosed(work *nodestate.Work) nodestate.Cause {
	if work == nil || (work.Stage != nodestate.StageGating && work.Stage != nodestate.StageProbing) {
		return nodestate.Cause{}
	}
	if last, _ := p.lastGateRefusal(); last != nil && work.Started.Sub(last.At) < 2*time.Minute {
		return last.Cause
	}
	return nodestate.Cause{}
}

// readDrainRetries returns how much longer each node whose drain timed out must wait. The
// wait ends early once the pod that was in the way has gone.
func (a *admission) readDrainRetries(ctx context.Context) (map[string]time.Duration, error) {
	rests := map[string]time.Duration{}
	for _, timedOut := range a.timedOut() {
		s := a.state.view.Postponed[timedOut.Node]
		rest := decision.RetryIn(s, a.rollout.Generation, now())
		if rest > 0 && s.Pod != nil {
			a.wakeIn(requeue.ConfigRetry)
			gone, err := hasGone(ctx, a.Client, s.Pod)
			if gone {
				gone, err = hasGone(ctx, a.Live, s.Pod)
			}
			if err != nil {
				return nil, err
			} else if gone {
				continue
			}
		}
		rests[timedOut.Node] = rest
	}
	return rests, nil
}

func hasGone(ctx context.Context, reader client.Reader, ref *nodestate.PodRef) (bool, error) {
	pod, err := kube.Get[corev1.Pod](ctx, reader, "pod", client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
	return err == nil && (pod == nil || pod.UID != ref.UID || kube.Finished(pod)), err
}
