package scenario

import "time"

// Step is one trigger and one action. The trigger is When or AfterWrite if
// either is set, and otherwise At.
type Step struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`

	// At fires the step this long after time zero.
	At time.Duration `yaml:"at"`
	// When fires the step the first time that a check holds.
	When *Check `yaml:"when"`
	// AfterWrite fires the step just after the controller's Nth write since time zero, before the controller gets the
	// answer. Writes to Events and Leases do not count.
	AfterWrite int `yaml:"afterWrite" scenario:"positive"`
	// After delays the action by this long from the trigger.
	After time.Duration `yaml:"after"`
	// Optional lets the run continue if the cluster refuses an apply, patch or delete. The fuzzer sets it on the edits
	// that it generates.
	Optional bool `yaml:"optional"`

	// Apply creates an object, or replaces what the last apply set.
	Apply *Manifest `yaml:"apply"`
	// Patch applies a JSON merge patch.
	Patch *Patch `yaml:"patch"`
	// Delete deletes objects. Deleting a Node also removes its machine.
	Delete *Delete `yaml:"delete"`
	// RebootNode is a reboot of a node that the controller did not order.
	RebootNode *RebootNode `yaml:"rebootNode"`
	// Cordon is an administrator's cordon.
	Cordon *Cordon `yaml:"cordon"`
	// PDBStall makes a PodDisruptionBudget allow no disruption.
	PDBStall *PDBStall `yaml:"pdbStall"`
	// FailPods makes matching pods fail, present and future.
	FailPods *FailPods `yaml:"failPods"`
	// InformerLag makes the controller see changes late, in order.
	InformerLag *InformerLag `yaml:"informerLag"`
	// WatchBreak withholds watch events and then makes the controller list again, so that it never sees the states in between.
	WatchBreak *WatchBreak `yaml:"watchBreak"`
	// CrashController kills the controller and starts it again.
	CrashController *CrashController `yaml:"crashController"`
	// APIFault fails or delays the controller's calls.
	APIFault *APIFault `yaml:"apiFault"`
	// Custom is a fault that the operator's plug-in defines.
	Custom *Custom `yaml:"custom"`
	// BadReboot makes the reboots that pods order go wrong.
	BadReboot *BadReboot `yaml:"badReboot"`
	// Drain is an administrator's drain.
	Drain *Drain `yaml:"drain"`
	// Autoscaler taints, drains, removes and replaces nodes.
	Autoscaler *Autoscaler `yaml:"autoscaler"`
	// ClockSkew makes a node's clock wrong.
	ClockSkew *ClockSkew `yaml:"clockSkew"`
	// NotReady makes a running kubelet report Ready=False.
	NotReady *NotReady `yaml:"notReady"`
	// PauseNode freezes a machine, and later resumes it.
	PauseNode *PauseNode `yaml:"pauseNode"`
	// Partition blocks the network traffic between programs on two sets of nodes.
	Partition *Partition `yaml:"partition"`
	// NetworkDelay slows the network traffic between programs on one node and programs on all other nodes.
	NetworkDelay *NetworkDelay `yaml:"networkDelay"`
	// RestoreVolumes replaces a pod's data with an older copy.
	RestoreVolumes *RestoreVolumes `yaml:"restoreVolumes"`
	// KillLeader kills the leading replica of an operator that runs from binaries.
	KillLeader *KillLeader `yaml:"killLeader"`
	// PauseController freezes one of the operator's replicas, and later resumes it.
	PauseController *Outage `yaml:"pauseController"`
	// IsolateController cuts one of the operator's replicas off from the API server.
	IsolateController *Outage `yaml:"isolateController"`
	// UpgradeController rolls the operator's pods to another image, or restarts them.
	UpgradeController *UpgradeController `yaml:"upgradeController"`
}

// The names that the actions have in files.
const (
	ActionApply           = "apply"
	ActionPatch           = "patch"
	ActionDelete          = "delete"
	ActionRebootNode      = "rebootNode"
	ActionCordon          = "cordon"
	ActionPDBStall        = "pdbStall"
	ActionFailPods        = "failPods"
	ActionInformerLag     = "informerLag"
	ActionWatchBreak      = "watchBreak"
	ActionCrashController = "crashController"
	ActionAPIFault        = "apiFault"
	ActionCustom          = "custom"
	ActionBadReboot       = "badReboot"
	ActionDrain           = "drain"
	ActionAutoscaler      = "autoscaler"
	ActionClockSkew       = "clockSkew"
	ActionNotReady        = "notReady"
	ActionPauseNode       = "pauseNode"

	ActionPartition      = "partition"
	ActionNetworkDelay   = "networkDelay"
	ActionRestoreVolumes = "restoreVolumes"

	ActionKillLeader        = "killLeader"
	ActionPauseController   = "pauseController"
	ActionIsolateController = "isolateController"
	ActionUpgradeController = "upgradeController"
)

// choice is one of several fields, of which exactly one must be set.
type choice struct {
	name string
	set  bool
}

func chosen(choices []choice) []string {
	var names []string
	for _, c := range choices {
		if c.set {
			names = append(names, c.name)
		}
	}
	return names
}

// Edits reports whether the step is an apply, a patch or a delete.
func (s *Step) Edits() bool { return s.Apply != nil || s.Patch != nil || s.Delete != nil }

// Timed reports whether the trigger is At.
func (s *Step) Timed() bool { return s.When == nil && s.AfterWrite == 0 }

// Check is a CEL expression over the objects of one kind, as the API server holds them.
type Check struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Kind may be qualified, as in Deployment.apps.
	Kind string `yaml:"kind" scenario:"required"`
	// Namespace limits the check to one namespace.
	Namespace string `yaml:"namespace"`
	// Name picks one object, which the expression sees as `object`. Without a name, the expression sees the list `objects`.
	Name string `yaml:"name"`
	// CEL is the expression. It is false if it reads a field that is missing.
	CEL string `yaml:"cel" scenario:"required"`
}

// Expectation holds exactly one check.
type Expectation struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Always must hold from time zero to the end.
	Always *Check `yaml:"always"`
	// Never must not hold at any time from time zero.
	Never *Check `yaml:"never"`
	// Eventually must hold at some time.
	Eventually *Check `yaml:"eventually"`
	// AtEnd must hold when the run ends.
	AtEnd *Check `yaml:"atEnd"`
	// Within is the deadline of eventually, from time zero.
	Within time.Duration `yaml:"within" scenario:"instant"`
}

// Check returns the expectation's check, or nil if it has none.
func (e *Expectation) Check() *Check {
	for _, c := range []*Check{e.Always, e.Never, e.Eventually, e.AtEnd} {
		if c != nil {
			return c
		}
	}
	return nil
}
