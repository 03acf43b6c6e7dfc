package nodestate

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// guards are the annotations that keep the cluster autoscaler and Karpenter from removing a node.
func guards() []string {
	return []string{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}
}

// guarded is the value of AnnotationGuarded.
type guarded struct {
	Version int `json:"v"`
	// Was holds those of the guards that the node had before, with their values.
	Was map[string]string `json:"was,omitempty"`
}

// Guard returns the annotations to set so that no autoscaler removes a node
// while it is held: a drained node looks unneeded. It is empty if they are set.
func Guard(node *corev1.Node) map[string]*string {
	if _, ok := node.Annotations[AnnotationGuarded]; ok {
		return nil
	}
	edits, before := map[string]*string{}, guarded{Version: version, Was: map[string]string{}}
	for _, key := range guards() {
		if value, ok := node.Annotations[key]; ok {
			before.Was[key] = value
		}
		edits[key] = new("true")
	}
	// A map of strings always encodes.
	data, _ := json.Marshal(before)
	edits[AnnotationGuarded] = new(string(data))
	return edits
}

// Unguard returns the annotations to set, or with a nil value to remove, so as to undo Guard.
// A guard stays if it has been edited since, or if it cannot be told whose it is.
func Unguard(node *corev1.Node) map[string]*string {
	text, ok := node.Annotations[AnnotationGuarded]
	if !ok {
		return nil
	}
	edits := map[string]*string{AnnotationGuarded: nil}
	var before guarded
	if decode(text, &before) != nil {
		return edits
	}
	for _, key := range guards() {
		if node.Annotations[key] != "true" {
			continue
		}
		if edits[key] = nil; before.Was[key] != "" {
			edits[key] = new(before.Was[key])
		}
	}
	return edits
}
