package plugin

import "github.com/quorate-dev/quorate/sim/kube"

// Reboots says what the operator's user allows when the operator reboots a node. Each function is called at the moment of
// the reboot, and each may be nil.
type Reboots struct {
	// Change names what the node is rebooted for. HarmStopsEarly counts the nodes
	// that each change has broken. Nil means that all reboots are one change.
	Change func(world kube.Reader, node string) string
	// StopsAt is the number of broken nodes at which that change must stop rebooting nodes. Nil, or zero, means half of the
	// cluster's nodes, and at least three.
	StopsAt func(world kube.Reader, node string) int
	// WaivesBudgets reports whether the user has told the operator to disregard
	// disruption budgets on the node. Nil means never.
	WaivesBudgets func(world kube.Reader, node string) bool
}
