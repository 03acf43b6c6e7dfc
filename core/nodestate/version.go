package nodestate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// version is the format version of every annotation. Adding a field does not change it.
const version = 1

// ErrNewer marks state that a later release wrote. Unlike damage, it must not be cleared away:
// the node may be in the middle of a reboot.
var ErrNewer = errors.New("a later release of the operator wrote it")

// hasCurrentVersion reports whether a text begins as this release writes it, which saves parsing it twice.
func hasCurrentVersion(text string) bool { return strings.HasPrefix(text, `{"v":1,`) }

func checkVersion(text string) error {
	if hasCurrentVersion(text) {
		return nil
	}
	var head struct {
		Version int `json:"v"`
	}
	switch err := json.Unmarshal([]byte(text), &head); {
	case err != nil:
		return err
	case head.Version > version:
		return fmt.Errorf("it has version %d: %w", head.Version, ErrNewer)
	case head.Version != version:
		return errors.New("it has no version")
	}
	return nil
}

// decode looks at the version first, since a later one may give a field another type.
func decode[T Work | Record | scaleDownBackup](text string, into *T) error {
	if err := checkVersion(text); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), into)
}

// HeldByNewerRelease reports whether a node is held under state that a later release wrote.
func HeldByNewerRelease(node *corev1.Node) bool {
	holder, labelled := node.Labels[LabelHeldBy]
	return hasNewerVersion(node, AnnotationWork) || (labelled && RecordByNewerRelease(node, holder))
}

// RecordByNewerRelease reports whether a later release wrote a node's record of a rollout.
func RecordByNewerRelease(node *corev1.Node, rollout string) bool {
	return hasNewerVersion(node, AnnotationRecordPrefix+rollout)
}

func hasNewerVersion(node *corev1.Node, key string) bool {
	text, ok := node.Annotations[key]
	return ok && errors.Is(checkVersion(text), ErrNewer)
}
