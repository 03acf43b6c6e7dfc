package nodestate

import (
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// version is that of every annotation. Fields may be added within it.
const version = 1

// ErrNewer marks state that a later release wrote. Unlike damage, it must not be cleared away:
// the node may be in the middle of a reboot.
var ErrNewer = errors.New("a later release of the operator wrote it")

// decode looks at the version first, since a later one may give a field another type.
func decode[T Work | Record | guarded](text string, into *T) error {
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
	return json.Unmarshal([]byte(text), into)
}

// Newer reports whether a node is held under state that a later release wrote.
func Newer(node *corev1.Node) bool {
	if !Held(node) {
		return false
	}
	_, errWork := ReadWork(node)
	_, errRecord := ReadRecord(node, Holder(node))
	return errors.Is(errWork, ErrNewer) || errors.Is(errRecord, ErrNewer)
}
