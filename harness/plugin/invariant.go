package plugin

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Invariant is something that must hold in every run.
//
//	plugin.Invariant{Name: "OneLeader", Watch: func(run plugin.Run) {
//		run.OnChange(kube.PodKind, func(*kube.Change) {
//			run.Tested()
//			if n := len(run.List(kube.PodKind, "db", leaders)); n > 1 {
//				run.Failf("%d pods are labelled as the leader.", n)
//			}
//		})
//	}}
type Invariant struct {
	// Name is what results and `catches` call it.
	Name string
	// Watch is called once for each run, before the first event, to register callbacks. Keep the callbacks' state in local
	// variables of Watch, since runs share the Invariant.
	Watch func(Run)
}

// Run is one run, as one invariant sees it. Callbacks see the set-up too, but nothing is judged until time zero. Callbacks
// are called one at a time, possibly long after the event, so they must take the time from Now. Only the harness implements
// Run.
type Run interface {
	// Reader is the API server's true state, with the current event applied.
	kube.Reader
	Scenario() *scenario.Scenario
	Now() time.Time

	// OnChange calls f after each commit to an object of a kind, or of any for the zero kind.
	OnChange(kind schema.GroupKind, f func(*kube.Change))
	// OnEvent calls f for each event that is not a commit.
	OnEvent(f func(kube.Event))
	// After calls f once d has passed, unless it is cancelled or the run ends first.
	After(d time.Duration, f func()) (cancel func())
	// Await starts the timer of a goal. Call met when the goal is reached or no longer applies. If the run ends first, its
	// result says that it was too short to judge the goal.
	Await(Goal) (met func())

	// Blames reports whether the current commit is a write by the controller that the controller could have known to be
	// unsafe. That is so if unsafe holds just before the write, and also held in every true state since the reconcile began.
	// The controller's own later writes are applied to each of those states first.
	Blames(unsafe func(kube.Reader) bool) bool

	// Fail records a violation, and Failf one that needs no more than a sentence.
	Fail(Finding)
	Failf(format string, args ...any)
	// RecordLoss records a loss: harm that was not the controller's doing. A loss does not fail the run.
	RecordLoss(Finding)
	// Tested records that the invariant had a chance to be violated.
	Tested()
}

// Goal is something that must happen within a time limit. Its timer stops while the controller is down or a fault blocks the
// goal, and restarts from zero when the last such fault heals.
type Goal struct {
	// Name completes "too short to judge whether": "rollout kernel completes".
	Name   string
	Within time.Duration
	// Needs is what the goal depends on. If it is nil, every fault blocks the goal.
	Needs *Needs
	// Despite selects faults that never count as blocking the goal, whatever Needs says. Nil selects none.
	Despite func(*kube.Fault) bool
	// Overdue is called when the time is up.
	Overdue func()
}

// Needs says which faults can block a goal. The zero value needs only a controller that can read and write.
//
// Its functions are called when the goal is set, when a fault begins, takes effect or heals, and when the time is up. Once a
// fault has blocked the goal, it does so until it heals.
type Needs struct {
	// Kinds are the kinds that the controller reads or writes to reach the goal. A fault on its calls or watches counts only
	// if it may affect one of them. Nil means every kind.
	Kinds []schema.GroupKind
	// Node picks the nodes whose machines, cordons and pods matter. Unless it is
	// nil, a fault that may strike any node counts too.
	Node func(name string) bool
	// Object picks other objects that matter, such as disruption budgets. For a
	// fault on pods, the key has no name, and no namespace unless the fault has one.
	Object func(kube.Key) bool
}

// Finding is what an invariant found.
type Finding struct {
	// Message is a plain sentence that names the objects. It opens the report.
	Message string
	// Cause is a short phrase free of names and times, by which failures are grouped.
	Cause   string
	Objects []kube.Key
	// Subject optionally names the one thing that the finding is about, such as a quorum, so that tools need not parse Message.
	Subject string
	// Details are further lines.
	Details []string
	// Mismatches pair the values that were found with the values that were wanted.
	Mismatches []trace.Mismatch
}
