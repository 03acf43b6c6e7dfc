package promise

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

var (
	rolloutKind    = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "NodeRollout"}
	revisionKind   = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "NodeRolloutRevision"}
	quorumKind     = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "Quorum"}
	attachmentKind = schema.GroupKind{Group: storagev1.GroupName, Kind: "VolumeAttachment"}
	claimKind      = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	slotsKey       = kube.Key{Kind: kube.ConfigMapKind, Namespace: v1alpha1.DefaultNamespace, Name: nodestate.SlotsConfigMap}
)

// on is Run.OnChange with the two versions typed. Either may be nil.
func on[T client.Object](run plugin.Run, kind schema.GroupKind, f func(c *kube.Change, before, after T)) {
	run.OnChange(kind, func(c *kube.Change) {
		before, _ := c.Old.(T)
		after, _ := c.New.(T)
		f(c, before, after)
	})
}

func onEffect(run plugin.Run, f func(*kube.Effect)) {
	run.OnEvent(func(event kube.Event) {
		if e, ok := event.(*kube.Effect); ok {
			f(e)
		}
	})
}

func list[T client.Object](world kube.Reader, kind schema.GroupKind, namespace string, selector labels.Selector) []T {
	objects := world.List(kind, namespace, selector)
	typed := make([]T, len(objects))
	for i, obj := range objects {
		typed[i] = obj.(T)
	}
	return typed
}

func labelled(key, value string) labels.Selector {
	return labels.SelectorFromValidatedSet(labels.Set{key: value})
}

func own(c *kube.Change) bool { return c.Actor == kube.ActorController }

func nodeKey(name string) kube.Key    { return kube.Key{Kind: kube.NodeKind, Name: name} }
func rolloutKey(name string) kube.Key { return kube.Key{Kind: rolloutKind, Name: name} }

func getNode(world kube.Reader, name string) *corev1.Node {
	node, _ := world.Get(nodeKey(name)).(*corev1.Node)
	return node
}

func getRollout(world kube.Reader, name string) *v1alpha1.NodeRollout {
	r, _ := world.Get(rolloutKey(name)).(*v1alpha1.NodeRollout)
	return r
}

func getRevision(world kube.Reader, rollout string, n int64) *v1alpha1.NodeRolloutRevision {
	r, _ := world.Get(kube.Key{Kind: revisionKind, Name: v1alpha1.RevisionName(rollout, n)}).(*v1alpha1.NodeRolloutRevision)
	return r
}

func revisionsOf(world kube.Reader, rollout string) []*v1alpha1.NodeRolloutRevision {
	return slices.DeleteFunc(list[*v1alpha1.NodeRolloutRevision](world, revisionKind, "", nil),
		func(r *v1alpha1.NodeRolloutRevision) bool { return r.Spec.Rollout != rollout })
}

func ownPods(world kube.Reader, rollout string) []*corev1.Pod {
	return slices.DeleteFunc(list[*corev1.Pod](world, kube.PodKind, v1alpha1.DefaultNamespace, labelled(v1alpha1.LabelRollout, rollout)),
		func(pod *corev1.Pod) bool { return stageOf(pod) == "" })
}

// stageOf is empty for a pod that is not core's. Labels alone prove nothing, since a
// copy that someone made for debugging has them too: core's names end in -<stage>-<12 hex digits>.
func stageOf(pod *corev1.Pod) string {
	if !looksOwn(pod) {
		return ""
	}
	stage, i := pod.Labels[v1alpha1.LabelStage], len(pod.Name)-13
	if i < 0 || pod.Name[i] != '-' || strings.Trim(pod.Name[i+1:], "0123456789abcdef") != "" || !strings.HasSuffix(pod.Name[:i], stage) {
		return ""
	}
	return stage
}

func looksOwn(pod *corev1.Pod) bool {
	return pod != nil && pod.Namespace == v1alpha1.DefaultNamespace && pod.Labels[v1alpha1.LabelRollout] != "" && pod.Labels[v1alpha1.LabelStage] != ""
}

// job is one rollout's business with one node.
type job struct{ rollout, node string }

func jobOf(pod *corev1.Pod) job { return job{pod.Labels[v1alpha1.LabelRollout], pod.Spec.NodeName} }

func (j job) keys() []kube.Key { return []kube.Key{nodeKey(j.node), rolloutKey(j.rollout)} }

func revisionOf(pod *corev1.Pod) int64 { return number(pod.Labels[v1alpha1.LabelRevision]) }

func number(text string) int64 {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// succeeds reports whether a commit is the success of one of core's pods.
func succeeds(before, after *corev1.Pod) bool {
	return stageOf(after) != "" && after.Status.Phase == corev1.PodSucceeded && (before == nil || !finished(before))
}

// removes reports whether a commit evicts or deletes a pod.
func removes(before, after *corev1.Pod) bool {
	return before != nil && before.DeletionTimestamp == nil && (after == nil || after.DeletionTimestamp != nil)
}

func serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func readinessChanged(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

// exitCode is that of a pod's main container, if it has ended.
func exitCode(pod *corev1.Pod) (code int32, ended bool) {
	for _, c := range pod.Status.ContainerStatuses {
		if end := c.State.Terminated; end != nil {
			return end.ExitCode, true
		}
	}
	return 0, false
}

func ready(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func cordoned(node *corev1.Node) bool { return node != nil && node.Spec.Unschedulable }

func annotation(node *corev1.Node, key string) string {
	if node == nil {
		return ""
	}
	return node.Annotations[key]
}

// holder names the rollout that holds a node, if any.
func holder(node *corev1.Node) string {
	if node == nil {
		return ""
	}
	return node.Labels[nodestate.LabelHeldBy]
}

// workOn is the zero Work for a node that has none that can be read.
func workOn(node *corev1.Node) nodestate.Work {
	if node != nil {
		if work, _ := nodestate.ReadWork(node); work != nil {
			return *work
		}
	}
	return nodestate.Work{}
}

// finishedRevision is the revision of a rollout that a node is labelled as having, or 0.
func finishedRevision(node *corev1.Node, rollout string) int64 {
	if node == nil {
		return 0
	}
	return number(node.Labels[nodestate.LabelRevisionPrefix+rollout])
}
