package nodestate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
)

// Holder names the rollout that holds a node, from whichever of its marks can be read.
func Holder(node *corev1.Node) string {
	if work, err := ReadWork(node); err == nil && work != nil {
		return work.Rollout
	}
	if name := node.Labels[LabelHeldBy]; name != "" {
		return name
	}
	return node.Annotations[AnnotationCordonedBy]
}

// Held reports whether a node has any mark of a hold, readable or not.
func Held(node *corev1.Node) bool {
	_, work := node.Annotations[AnnotationWork]
	_, cordon := node.Annotations[AnnotationCordonedBy]
	_, reset := node.Annotations[AnnotationReset]
	_, label := node.Labels[LabelHeldBy]
	_, guard := node.Annotations[AnnotationGuarded]
	_, unbalanced := node.Annotations[AnnotationUnbalanced]
	return work || cordon || reset || label || guard || unbalanced || Tainted(node, v1alpha1.TaintDraining)
}

// TakenByOthers says how someone other than the operator has taken a node out of service, or is empty
// if nobody has. The text continues a sentence that begins with the node.
func TakenByOthers(node *corev1.Node) string {
	if _, ours := node.Annotations[AnnotationCordonedBy]; node.Spec.Unschedulable && !ours {
		return "is cordoned by someone else"
	}
	return kube.TakedownNotice(node)
}

// Rollouts lists, in order, every rollout that has left a label, an annotation or a taint on a node.
func Rollouts(node *corev1.Node) []string {
	names := map[string]bool{Holder(node): true}
	for key := range node.Annotations {
		if name, ok := strings.CutPrefix(key, AnnotationRecordPrefix); ok {
			names[name] = true
		}
	}
	for key := range node.Labels {
		if name, ok := strings.CutPrefix(key, LabelRevisionPrefix); ok {
			names[name] = true
		}
	}
	for _, taint := range node.Spec.Taints {
		if name, ok := strings.CutPrefix(taint.Key, TaintPendingPrefix); ok {
			names[name] = true
		}
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// Release edits a node so that no rollout holds it, and lifts the cordon if it
// is the operator's own. Write the result under a resourceVersion precondition.
// The operator then frees the slot, and starts the node afresh if it is due.
//
// A node whose pod may still act, or whose members were just restarted, cannot
// be let go from outside. Release then only sets AnnotationReset, which has the
// operator give the node back as soon as that is safe, and returns false.
// hasPods says whether the operator has pods on the node, which decides the
// matter when the work cannot be read.
func Release(node *corev1.Node, hasPods bool) (released bool) {
	work, _ := ReadWork(node)
	busy := hasPods && Held(node)
	if work != nil {
		busy = work.Order != nil || !work.ReadinessStaleUntil.IsZero() || slices.ContainsFunc(work.Members, func(m Member) bool { return m.Restarted })
	}
	if !busy {
		ForceRelease(node)
		return true
	}
	if node.Annotations == nil {
		node.Annotations = map[string]string{}
	}
	node.Annotations[AnnotationReset] = "true"
	return false
}

// ForceRelease is Release with no regard for an ordered interrupt, for when no operator runs.
func ForceRelease(node *corev1.Node) {
	if _, ours := node.Annotations[AnnotationCordonedBy]; ours {
		node.Spec.Unschedulable = false
	}
	for key, value := range RestoreScaleDown(node) {
		if delete(node.Annotations, key); value != nil {
			node.Annotations[key] = *value
		}
	}
	if InLoadBalancers(node) {
		delete(node.Labels, corev1.LabelNodeExcludeBalancers)
	}
	node.Spec.Taints = TaintsWithout(node, v1alpha1.TaintDraining)
	delete(node.Annotations, AnnotationUnbalanced)
	delete(node.Annotations, AnnotationCordonedBy)
	delete(node.Annotations, AnnotationWork)
	delete(node.Annotations, AnnotationReset)
	delete(node.Labels, LabelHeldBy)
}

// Forget edits a node so that it has no record of a rollout. If the rollout
// still selects it, it is installed and interrupted as if for the first time.
func Forget(node *corev1.Node, rollout string) {
	delete(node.Annotations, AnnotationRecordPrefix+rollout)
	delete(node.Labels, LabelRevisionPrefix+rollout)
	node.Spec.Taints = TaintsWithout(node, PendingTaint(rollout).Key)
}

// WithoutPostponement returns the annotation of a rollout's record with its postponement removed. It returns false if there is none.
func WithoutPostponement(node *corev1.Node, rollout string) (text string, ok bool) {
	record, err := ReadRecord(node, rollout)
	if err != nil || record.Postponed == nil {
		return "", false
	}
	record.Postponed = nil
	text, err = record.Encode()
	return text, err == nil
}
