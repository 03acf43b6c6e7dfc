package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	shortestInterval = 10 * time.Minute
	century          = 100 * 365 * 24 * time.Hour
)

// withhold removes private values, and limits a repeating rollout to exactly one round. Otherwise it might
// never finish or, if the dump was taken between rounds, pass with no node rehearsed.
func withhold(objects []*unstructured.Unstructured) {
	admin.Withhold(objects)
	for _, obj := range objects {
		text, _, _ := unstructured.NestedString(obj.Object, "spec", "repeatInterval")
		// An invalid interval is left as it is, so that the plan reports it.
		if interval, err := time.ParseDuration(text); err != nil || interval < shortestInterval || obj.GetKind() != "NodeRollout" {
			continue
		}
		// The field was just read, so it can be set.
		_ = unstructured.SetNestedField(obj.Object, century.String(), "spec", "repeatInterval")
		unstructured.RemoveNestedField(obj.Object, "status", "observedGeneration")
		for _, node := range objects {
			if node.GetKind() == "Node" {
				makeDue(node, obj.GetName())
			}
		}
	}
}

// makeDue marks a node that has finished a rollout as needing it again.
func makeDue(node *unstructured.Unstructured, rollout string) {
	labels, annotations := node.GetLabels(), node.GetAnnotations()
	meta := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations}}
	record, err := nodestate.ReadRecord(meta, rollout)
	if err != nil || record.Revision == 0 || record.Unfinished || nodestate.Holder(meta) == rollout {
		return
	}
	if text, err := record.DueAgain().Encode(); err == nil {
		annotations[nodestate.AnnotationRecordPrefix+rollout] = text
		delete(labels, nodestate.LabelRevisionPrefix+rollout)
		node.SetLabels(labels)
		node.SetAnnotations(annotations)
	}
}
