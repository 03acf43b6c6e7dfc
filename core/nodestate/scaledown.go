package nodestate

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// scaleDownKeys are the annotations that keep the cluster autoscaler and Karpenter from removing a node.
func scaleDownKeys() []string {
	return []string{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}
}

// scaleDownBackup is the value of AnnotationGuarded.
type scaleDownBackup struct {
	Version int `json:"v"`
	// Was holds the values that the node had for scaleDownKeys before.
	Was map[string]string `json:"was,omitempty"`
}

// BlockScaleDown returns the annotations to set so that no autoscaler removes a node
// while it is held: a drained node looks unneeded. It is empty if they are set.
func BlockScaleDown(node *corev1.Node) map[string]*string {
	if _, ok := node.Annotations[AnnotationGuarded]; ok {
		return nil
	}
	edits, before := map[string]*string{}, scaleDownBackup{Version: version, Was: map[string]string{}}
	for _, key := range scaleDownKeys() {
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

// RestoreScaleDown returns the annotations to set, or with a nil value to remove, to undo BlockScaleDown. An
// annotation stays if someone has edited it since, or if the backup cannot be read.
func RestoreScaleDown(node *corev1.Node) map[string]*string {
	text, ok := node.Annotations[AnnotationGuarded]
	if !ok {
		return nil
	}
	edits := map[string]*string{AnnotationGuarded: nil}
	var before scaleDownBackup
	if decode(text, &before) != nil {
		return edits
	}
	for _, key := range scaleDownKeys() {
		if node.Annotations[key] != "true" {
			continue
		}
		if edits[key] = nil; before.Was[key] != "" {
			edits[key] = new(before.Was[key])
		}
	}
	return edits
}
