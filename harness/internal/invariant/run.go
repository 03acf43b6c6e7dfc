// Package invariant holds the invariants that apply to any operator, one to a file.
package invariant

import (
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Notice is how long the API must have shown a problem before the controller is
// expected to have stopped an action that it had already started.
const Notice = 10 * time.Second

// Run is what a plug-in's invariants get, with the additions that the generic invariants need.
type Run interface {
	plugin.Run
	Operator() *plugin.Operator
	// ControllerHindered reports whether a fault keeps the controller from running, seeing changes or writing.
	ControllerHindered() bool
	// NoteIfHindered names a promise that is judged only while the controller is not hindered. If a fault still
	// hinders it at the end of the run, the result says that the promise was not judged.
	NoteIfHindered(name string)
	// Began is when the reconcile that made the current commit began. Blames looks at the states since then.
	Began() time.Time
	// Foreseeable is like Blames, for an action that takes effect some time after the controller's write. It
	// reports whether unsafe has held in every state of the cluster for at least the time Notice.
	Foreseeable(unsafe func(kube.Reader) bool) bool
	// InconclusiveIf registers a function to call at the end of the run. If it returns a reason, the run has no verdict.
	InconclusiveIf(func() string)
	// Note adds a sentence to the result, once.
	Note(string)
	// FailAlways is like Fail, but also counts during the set-up.
	FailAlways(plugin.Finding)
	// Suspect is like Fail, but the violation counts only if confirm is called later. It keeps the present time.
	Suspect(plugin.Finding) (confirm func())
	// AtEnd calls f when the run is over, before the functions given to InconclusiveIf.
	AtEnd(f func())
	// FailAt and RecordLossAt report something that began at an earlier time. A loss is harm that was not the controller's doing.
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
	// Since is when the state began, if that was before it could be recognised.
	Since time.Time
}

// The groups of lanes.
const (
	// groupQuorum is named "namespace/name". Its states are "whole", "degraded", "at its limit" and "lost".
	groupQuorum = "quorum"
	// groupMember is named for its pod. Its state is "available", or why it is not.
	groupMember = "member"
	// groupConfig is named for its ConfigMap. Its states are "in sync", "deferred", "differs" and "".
	groupConfig = "config"
	// GroupStage is named for its node. Its state is the plug-in's word, or "" when idle.
	GroupStage = "stage"
	// groupClients and groupLeader are named for a quorum. The first says whether writes are acknowledged, and the second who leads.
	groupClients = "clients"
	groupLeader  = "leader"
)

// Invariant is a plugin.Invariant that takes the wider Run.
type Invariant struct {
	Name  string
	Watch func(Run)
}

// For lists the generic invariants for an operator. Settles adds those that a scenario's sweep.settles asks for.
func For(op *plugin.Operator, settles bool) []Invariant {
	t := &trackers{}
	all := []Invariant{
		{QuorumSafety, t.watchQuorums},
		{"ConfigConvergence", watchConfigs},
		{"Quiescence", watchQuiet},
		{NoPanic, watchPanics},
		{"BudgetsSurviveReboots", t.watchBudgets},
		{"HarmStopsEarly", t.watchHarm},
		{"EvictionsEnd", t.watchEvictions},
		{"CordonsExplained", t.watchCordons},
	}
	if op.Packaged != nil {
		all = append(all, Invariant{Permissions, watchPermissions})
	}
	if op.Binaries().HasWorkloads() {
		clients := &stores{shared: t}
		all = append(all, Invariant{"ClientsServed", clients.watch}, Invariant{"Linearizable", clients.watchOrder}, Invariant{"WritesKept", clients.watchWrites})
	}
	if settles {
		all = append(all, Invariant{DeletionsEnd, t.watchDeletions}, Invariant{ErrorsEnd, watchErrors},
			Invariant{"ReplacementsEnd", t.watchReplacements}, Invariant{"OwnersLive", t.watchOwners})
	}
	return all
}

// Other packages look for violations of these invariants.
const (
	QuorumSafety = "QuorumSafety"
	DeletionsEnd = "DeletionsEnd"
	ErrorsEnd    = "ErrorsEnd"
)
