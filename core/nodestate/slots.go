package nodestate

import "strings"

const (
	// SlotsConfigMap names the record of slots, in the operator's namespace.
	SlotsConfigMap = "quorate-slots"
	// AnnotationSlotsVersion on that ConfigMap holds SlotsVersion.
	AnnotationSlotsVersion = "quorate.dev/format"
	// SlotsVersion is the version of its format.
	SlotsVersion = "1"
	// MaxSlots bounds the record, which stays under 400 kB with names of the greatest length.
	MaxSlots = 1000
)

// Slot is a rollout's claim on a node. Its key is the node's UID.
type Slot struct {
	Rollout string
	Node    string
}

// ParseSlot reads a value of the slots ConfigMap, and reports whether it is well formed.
func ParseSlot(value string) (Slot, bool) {
	rollout, node, _ := strings.Cut(value, "/")
	return Slot{Rollout: rollout, Node: node}, rollout != "" && node != ""
}

// String returns the slot as it is stored.
func (s Slot) String() string { return s.Rollout + "/" + s.Node }
