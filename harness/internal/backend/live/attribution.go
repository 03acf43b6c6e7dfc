package live

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// caused reports whether the call made a change. Kubernetes' controllers may write within the same
// few milliseconds, so the change must also be of the sort that the call makes.
func (o *outcome) caused(c *kube.Change) bool {
	req := o.request
	switch {
	case c.Revision <= o.before || c.Revision > o.after:
		return false
	case o.exact:
		return c.Revision == o.after && c.Key.Kind == req.Kind.GroupKind()
	case isEviction(req) && c.Key.Kind == kube.BudgetKind:
		return c.Key.Namespace == req.Namespace && spendsBudget(c, req.Name)
	case req.Verb == kube.DeleteCollection:
		return deletes(c) && slices.ContainsFunc(o.response.Items, func(obj client.Object) bool { return kube.KeyOf(obj) == c.Key })
	case c.Key != req.Key():
		return false
	case isEviction(req):
		// The pod is marked first, so the deletion may still fail.
		return marksDisrupted(c) || o.err == nil && deletes(c)
	case req.Verb == kube.Delete:
		return deletes(c)
	case req.Subresource == "binding":
		return nodeOf(c.Old) == "" && nodeOf(c.New) != ""
	}
	return o.response.Object != nil && (c.New == nil || c.Revision == kube.RevisionOf(o.response.Object))
}

// deletes reports whether a DELETE could have made the change: it begins or
// hastens a deletion, or removes an object that has no finalizer.
func deletes(c *kube.Change) bool {
	switch {
	case c.Old == nil:
		return false
	case c.New == nil:
		return len(c.Old.GetFinalizers()) == 0
	}
	return !c.Old.GetDeletionTimestamp().Equal(c.New.GetDeletionTimestamp()) ||
		!ptr.Equal(c.Old.GetDeletionGracePeriodSeconds(), c.New.GetDeletionGracePeriodSeconds()) ||
		c.New.GetDeletionTimestamp() != nil && len(c.New.GetFinalizers()) > len(c.Old.GetFinalizers())
}

func spendsBudget(c *kube.Change, pod string) bool {
	was, wasBudget := c.Old.(*policyv1.PodDisruptionBudget)
	is, isBudget := c.New.(*policyv1.PodDisruptionBudget)
	if !wasBudget || !isBudget {
		return false
	}
	_, named := is.Status.DisruptedPods[pod]
	return named && is.Status.DisruptionsAllowed < was.Status.DisruptionsAllowed && is.Status.CurrentHealthy == was.Status.CurrentHealthy
}

func marksDisrupted(c *kube.Change) bool { return !isEvicted(c.Old) && isEvicted(c.New) }

func isEvicted(obj client.Object) bool {
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return false
	}
	c := kube.PodCondition(pod, corev1.DisruptionTarget)
	return c != nil && c.Status == corev1.ConditionTrue && c.Reason == "EvictionByEvictionAPI"
}

func nodeOf(obj client.Object) string {
	if pod, ok := obj.(*corev1.Pod); ok {
		return pod.Spec.NodeName
	}
	return ""
}
