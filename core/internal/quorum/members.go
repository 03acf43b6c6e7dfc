package quorum

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// hostPrefix begins the name of a member that runs outside any pod. No pod's name has a colon.
const hostPrefix = "node:"

// OnHost reports whether a member runs outside any pod.
func OnHost(m nodestate.Member) bool { return strings.HasPrefix(m.Pod, hostPrefix) }

// readGroup lists the members of a Quorum. If the Quorum names a StatefulSet, the result
// has that StatefulSet's selector and scale, read through live.
func readGroup(ctx context.Context, reader, live client.Reader, q *v1alpha1.Quorum) (Group, error) {
	if name := q.Spec.StatefulSetName; name != "" {
		set, err := kube.Get[appsv1.StatefulSet](ctx, live, "StatefulSet", client.ObjectKey{Namespace: q.Namespace, Name: name})
		if set == nil {
			return Group{Quorum: q, Invalid: fmt.Errorf("follows StatefulSet %s, which does not exist", name)}, err
		}
		q = q.DeepCopy()
		q.Spec.Selector, q.Spec.Members = ptr.Deref(set.Spec.Selector, metav1.LabelSelector{}), ptr.Deref(set.Spec.Replicas, 1)
	}
	g := Group{Quorum: q}
	selector, invalid := spec.Selector(cmp.Or(q.Spec.NodeSelector, &q.Spec.Selector))
	if invalid != nil {
		g.Invalid = fmt.Errorf("has an invalid selector: %w", invalid)
		return g, nil
	}
	var pods corev1.PodList
	var err error
	if matching := (client.MatchingLabelsSelector{Selector: selector}); q.Spec.NodeSelector == nil {
		err = reader.List(ctx, &pods, client.InNamespace(q.Namespace), matching)
	} else {
		var nodes corev1.NodeList
		err = reader.List(ctx, &nodes, matching)
		for i := range nodes.Items {
			pods.Items = append(pods.Items, nodeAsPod(q.Namespace, &nodes.Items[i]))
		}
	}
	if err != nil {
		return g, fmt.Errorf("listing the members of quorum %s/%s: %w", q.Namespace, q.Name, err)
	}
	g.Pods = slices.DeleteFunc(kube.SortedPods(&pods), func(pod *corev1.Pod) bool {
		// A StatefulSet's selector may also match its proxies or its jobs.
		return kube.Finished(pod) || (q.Spec.StatefulSetName != "" && !inSet(pod.Name, q.Spec.StatefulSetName))
	})
	return g, nil
}

func inSet(pod, set string) bool {
	ordinal, ok := strings.CutPrefix(pod, set+"-")
	return ok && strings.Trim(ordinal, "0123456789") == ""
}

// nodeAsPod shows a node as a pod that is ready when the node is, and restarts with each boot, so that one set of rules judges both.
func nodeAsPod(namespace string, node *corev1.Node) corev1.Pod {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(kube.DownSince(node))}
	if kube.NodeReady(node) {
		ready.Status, ready.LastTransitionTime = corev1.ConditionTrue, metav1.NewTime(kube.UpSince(node))
	}
	boot := int32(crc32.ChecksumIEEE([]byte(node.Status.NodeInfo.BootID)) >> 1) //nolint:gosec // 31 bits fit.
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: hostPrefix + node.Name, UID: node.UID, CreationTimestamp: node.CreationTimestamp},
		Spec:       corev1.PodSpec{NodeName: node.Name},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{ready}, ContainerStatuses: []corev1.ContainerStatus{{RestartCount: boot}}},
	}
}
