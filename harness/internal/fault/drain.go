package fault

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// evictEvery is how often kubectl repeats an eviction that was refused.
const evictEvery = 5 * time.Second

func (a *action) drain(d *scenario.Drain) error {
	f := a.begin(kube.Fault{Node: d.Node, Kind: kube.NodeKind}, "an administrator drains %s, and keeps it cordoned %s", d.Node, lasting(d.For))
	node := a.node(d.Node)
	if node == nil {
		return a.abandon(f)
	}
	f.takeEffect()
	f.undoAfter(d.For, func() { a.check(a.releaseCordon(d.Node)) })
	if err := a.takeCordon(d.Node); err != nil {
		return err
	}
	a.evict(a.movablePods(d.Node), func() bool { return f.healed }, func() {})
	return nil
}

// movablePods lists the pods that a drain would evict from a node.
func (s *Executor) movablePods(node string) []*corev1.Pod {
	return slices.DeleteFunc(s.cluster.PodsOn(node), func(pod *corev1.Pod) bool {
		return kubeobj.IsTiedToNode(pod) || kube.HasEnded(pod)
	})
}

// evict evicts pods until they are all gone or it is told to give up, and then calls done.
func (a *action) evict(pods []*corev1.Pod, giveUp func() bool, done func()) {
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		now := a.cluster.Get(kube.KeyOf(pod))
		return now == nil || now.GetUID() != pod.UID
	})
	if len(pods) == 0 || giveUp() {
		done()
		return
	}
	for _, pod := range pods {
		if now := a.cluster.Get(kube.KeyOf(pod)); now != nil && now.GetDeletionTimestamp() == nil {
			a.check(a.evictPod(pod))
		}
	}
	a.cluster.After(evictEvery, func() { a.evict(pods, giveUp, done) })
}

func (s *Executor) evictPod(pod *corev1.Pod) error {
	req, err := s.request(kube.Create, kube.PodKind.WithVersion("v1"), pod.Namespace, pod.Name)
	if err != nil {
		return err
	}
	req.Subresource, req.Object = "eviction", &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	}
	_, err = s.cluster.Do(req)
	if IsTransient(err) || apierrors.IsTooManyRequests(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
