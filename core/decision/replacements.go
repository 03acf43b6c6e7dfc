package decision

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// cacheDelay lets the operator's cache catch up with an uncordon, so that replacements need not be listed from the API server.
const cacheDelay = time.Second

// replacementTimeout is how long replacements are waited for. The default is that of a Deployment's own progress deadline.
func replacementTimeout(spec *v1alpha1.NodeRolloutSpec) time.Duration {
	if d := spec.Drain.ReplacementTimeout; d != nil {
		return d.Duration
	}
	return 10 * time.Minute
}

func (t *transition) awaitReplacement(pod *corev1.Pod) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Job" || replacementTimeout(t.Spec) == 0 {
		return
	}
	w := nodestate.Workload{Namespace: pod.Namespace, Owner: owner.UID}
	switch hash, hashed := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; {
	case hashed:
		// Its other labels may have been added since it was made.
		w.Selector = labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}.String()
	case owner.Kind == "ReplicaSet" || owner.Kind == "ReplicationController":
		w.Selector = labels.Set(pod.Labels).String()
	default:
		w.Pod = pod.Name
	}
	if !slices.Contains(t.Work.Evicted, w) {
		t.Work.Evicted = append(slices.Clip(t.Work.Evicted), w)
	}
}

// IsUnreadyReplacement reports whether a pod of an evicted workload shows that a replacement is not ready yet.
func IsUnreadyReplacement(pod *corev1.Pod, w nodestate.Workload, work *nodestate.Work) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil || owner.UID != w.Owner || kube.Finished(pod) || kube.Serving(pod):
		return false
	case pod.DeletionTimestamp != nil:
		// A replacement of the same name comes only once this one has gone.
		return w.Pod != ""
	}
	return !pod.CreationTimestamp.Time.Before(work.Started.Truncate(time.Second))
}

// replacementsReady reports whether the replacements of evicted pods are ready, or the wait
// for them has timed out. If not, it returns the step that waits.
func (t *transition) replacementsReady(retry time.Duration) (Step, bool) {
	left := t.Work.UncordonedAt.Add(replacementTimeout(t.Spec)).Sub(t.Now)
	if len(t.Work.Evicted) == 0 || left <= 0 {
		t.Work.Evicted = nil
		return Step{}, true
	}
	if since := t.Now.Sub(t.Work.UncordonedAt); since >= 0 && since < cacheDelay {
		return t.wait(cacheDelay - since), false
	}
	starting := read(t, t.UnreadyReplacements, NeedUnreadyReplacements)
	t.Work.Evicted = slices.DeleteFunc(slices.Clone(t.Work.Evicted), func(w nodestate.Workload) bool { return starting[w] == nil })
	switch retry = requeue.Sooner(retry, left); {
	case len(t.Work.Evicted) == 0:
		return Step{}, true
	case t.Now.Sub(t.Work.UncordonedAt) < blockedAfter:
		return t.wait(requeue.Sooner(retry, t.Work.UncordonedAt.Add(blockedAfter).Sub(t.Now))), false
	}
	return t.blocked(v1alpha1.ReasonReplacementsNotReady, "pod "+kube.PodName(starting[t.Work.Evicted[0]])+", which replaces one that was evicted, is not ready", retry), false
}
