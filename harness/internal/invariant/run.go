// Package invariant holds the invariants that apply to any operator, one to a file.
package invariant

import (
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Notice is how long the API must have shown something before a controller is
// expected to have stopped an act that it had already set going.
const Notice = 10 * time.Second

// Run is what a plug-in's invariants get, and a little more.
type Run interface {
	plugin.Run
	Operator() *plugin.Operator
	// Blinded reports whether a fault keeps the controller from running, seeing or writing.
	Blinded() bool
	// Standing names a promise that is judged only while the controller is not
	// Blinded, so that a run which ends blinded for good says so.
	Standing(name string)
	// Began is when the reconcile behind the commit being observed began: the start of what Blames looks at.
	Began() time.Time
	// Foreseeable is Blames for an act that takes effect now, some time after the
	// controller's write: unsafe has held in every true state for Notice or longer.
	Foreseeable(unsafe func(kube.Reader) bool) bool
	// Doubt registers a question for the end of the run. An answer other than "" is why the run has no verdict.
	Doubt(func() string)
	// Note adds a sentence to the result, once.
	Note(string)
	// FailAlways is Fail that counts during the set-up too.
	FailAlways(plugin.Finding)
	// Suspect is Fail that counts only once confirm is called, and then as of now.
	Suspect(plugin.Finding) (confirm func())
	// AtEnd calls f when the run is over, before any Doubt is asked.
	AtEnd(f func())
	// FailAt and RecordLossAt are Fail and RecordLoss for what began at an earlier time.
	FailAt(time.Time, plugin.Finding)
	RecordLossAt(time.Time, plugin.Finding)
	// Drawing reports whether anything reads the lanes that Draw is given.
	Drawing() bool
	// Draw stamps a lane's state and passes it on, if it has changed.
	Draw(Lane)
}

// Lane is the state of one row of a report's timeline, from its time until the
// next Lane of the same Group and Name.
type Lane struct {
	kube.Stamp
	Group, Name, State string
	// Value and Required are a quorum's available members, and how many it needs.
	Value, Required int
	Bad             bool
	// Since is set for a state that began earlier than it could be known.
	Since time.Time
}

// The groups of lanes.
const (
	// GroupQuorum is named "namespace/name". Its states are "whole", "degraded", "at its limit" and "lost".
	GroupQuorum = "quorum"
	// GroupMember is named for its pod. Its state is "available", or why it is not.
	GroupMember = "member"
	// GroupConfig is named for its ConfigMap. Its states are "in sync", "deferred", "differs" and "".
	GroupConfig = "config"
	// GroupStage is named for its node. Its state is the plug-in's word, or "" when idle.
	GroupStage = "stage"
	// GroupClients and GroupLeader are named for a quorum. The first says whether writes are acknowledged, and the second who leads.
	GroupClients = "clients"
	GroupLeader  = "leader"
)

// Invariant is a plugin.Invariant that takes the wider Run.
type Invariant struct {
	Name  string
	Watch func(Run)
}

// Generic lists the invariants that every run of an operator is judged by.
func Generic(op *plugin.Operator) []Invariant {
	clients := &stores{}
	all := []Invariant{
		{"QuorumSafety", func(run Run) { clients.quorums = watchQuorums(run) }},
		{"ConfigConvergence", watchConfigs},
		{"Quiescence", watchQuiet},
		{NoPanic, watchPanics},
		{"BudgetsSurviveReboots", watchBudgets},
		{"HarmStopsEarly", watchHarm},
		{"EvictionsEnd", watchEvictions},
		{"CordonsExplained", watchCordons},
	}
	if op.Packaged != nil {
		all = append(all, Invariant{Permissions, watchPermissions})
	}
	if op.Binaries().HasWorkloads() {
		all = append(all, Invariant{"ClientsServed", clients.watch}, Invariant{"Linearizable", clients.watchOrder}, Invariant{"WritesKept", clients.watchWrites})
	}
	return all
}

// These invariants' names are known elsewhere, since what one run shows of them may be excused.
const (
	DeletionsEnd = "DeletionsEnd"
	ErrorsEnd    = "ErrorsEnd"
)

// Settling lists the invariants that a scenario's sweep.settles adds.
func Settling() []Invariant {
	return []Invariant{
		{DeletionsEnd, watchDeletions},
		{ErrorsEnd, watchErrors},
		{"ReplacementsEnd", watchReplacements},
		{"OwnersLive", watchOwners},
	}
}
