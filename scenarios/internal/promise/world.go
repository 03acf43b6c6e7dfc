package promise

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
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

func list[T client.Object](world kube.Reader, kind schema.GroupKind, namespace string, selector labels.Selector) []T {
	objects := world.List(kind, namespace, selector)
	typed := make([]T, len(objects))
	for i, obj := range objects {
		typed[i] = obj.(T)
	}
	return typed
}

func hasLabel(key, value string) labels.Selector {
	return labels.SelectorFromValidatedSet(labels.Set{key: value})
}

func byController(c *kube.Change) bool { return c.Actor == kube.ActorController }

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
	return slices.DeleteFunc(list[*corev1.Pod](world, kube.PodKind, v1alpha1.DefaultNamespace, hasLabel(v1alpha1.LabelRollout, rollout)),
		func(pod *corev1.Pod) bool { return stageOf(pod) == "" })
}

// stageOf returns the stage of one of core's pods, or "" for any other pod. A copy that someone made for
// debugging has the same labels, so the name is checked too: core's names end in -<stage>-<12 hex digits>.
func stageOf(pod *corev1.Pod) string {
	if !hasOwnLabels(pod) {
		return ""
	}
	stage, i := pod.Labels[v1alpha1.LabelStage], len(pod.Name)-13
	if i < 0 || pod.Name[i] != '-' || strings.Trim(pod.Name[i+1:], "0123456789abcdef") != "" || !strings.HasSuffix(pod.Name[:i], stage) {
		return ""
	}
	return stage
}

func hasOwnLabels(pod *corev1.Pod) bool {
	return pod != nil && pod.Namespace == v1alpha1.DefaultNamespace && pod.Labels[v1alpha1.LabelRollout] != "" && pod.Labels[v1alpha1.LabelStage] != ""
}

// rolloutNode names a rollout and one of its nodes.
type rolloutNode struct{ rollout, node string }

func rolloutNodeOf(pod *corev1.Pod) rolloutNode {
	return rolloutNode{pod.Labels[v1alpha1.LabelRollout], pod.Spec.NodeName}
}

func (rn rolloutNode) keys() []kube.Key { return []kube.Key{nodeKey(rn.node), rolloutKey(rn.rollout)} }

func revisionOf(pod *corev1.Pod) int64 { return parseNumber(pod.Labels[v1alpha1.LabelRevision]) }

func parseNumber(text string) int64 {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// succeeds reports whether a commit is the success of one of core's pods.
func succeeds(before, after *corev1.Pod) bool {
	return stageOf(after) != "" && after.Status.Phase == corev1.PodSucceeded && (before == nil || !kube.HasEnded(before))
}

// removes reports whether a commit evicts or deletes a pod.
func removes(before, after *corev1.Pod) bool {
	return before != nil && before.DeletionTimestamp == nil && (after == nil || after.DeletionTimestamp != nil)
}

func readinessChanged(pod *corev1.Pod) time.Time {
	if c := kube.PodCondition(pod, corev1.PodReady); c != nil {
		return c.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

// exitCode returns the exit code of a pod's main container, if that container has ended.
func exitCode(pod *corev1.Pod) (code int32, ended bool) {
	for _, c := range pod.Status.ContainerStatuses {
		if end := c.State.Terminated; end != nil {
			return end.ExitCode, true
		}
	}
	return 0, false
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

// finishedRevision is the revision of a rollout that a node is labelled as having, or 0.
func finishedRevision(node *corev1.Node, rollout string) int64 {
	if node == nil {
		return 0
	}
	return parseNumber(node.Labels[nodestate.LabelRevisionPrefix+rollout])
}

func allRollouts(world kube.Reader) []*v1alpha1.NodeRollout {
	return list[*v1alpha1.NodeRollout](world, rolloutKind, "", nil)
}

func allNodes(world kube.Reader) []*corev1.Node {
	return list[*corev1.Node](world, kube.NodeKind, "", nil)
}

func podsIn(world kube.Reader, namespace string) []*corev1.Pod {
	return list[*corev1.Pod](world, kube.PodKind, namespace, nil)
}

func getPod(world kube.Reader, namespace, name string) *corev1.Pod {
	pod, _ := world.Get(kube.Key{Kind: kube.PodKind, Namespace: namespace, Name: name}).(*corev1.Pod)
	return pod
}

func countFunc[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// ownerOf returns the reference to a pod's controller, which is zero if the pod has none.
func ownerOf(pod *corev1.Pod) (owner metav1.OwnerReference) {
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		return *ref
	}
	return owner
}

// mirrorName is the name of the mirror pod of a static pod on a node.
func mirrorName(staticPod, node string) string { return staticPod + "-" + node }
