package plugin

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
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
	// Watch is called once for each run, before its first event, to register
	// callbacks. What they remember belongs in its local variables.
	Watch func(Run)
}

// Run is one run, as one invariant sees it. Callbacks see the set-up too, but
// nothing is judged until time zero. They are called one at a time, perhaps long
// after the fact, so they take the time from Now. The harness alone implements Run.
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
	// Await starts a goal's clock. Call met when the goal is reached, or is no
	// longer owed. A run that ends first says that it was too short to judge it.
	Await(Goal) (met func())

	// Blames reports whether the commit being observed is a write of the
	// controller's that it could have known to be unsafe: unsafe holds just before
	// the write, and held in every true state since its reconcile began, each
	// taken with the controller's own later writes.
	Blames(unsafe func(kube.Reader) bool) bool

	// Fail records a violation, and Failf one that needs no more than a sentence.
	Fail(Finding)
	Failf(format string, args ...any)
	// RecordLoss records harm that was not the controller's doing. It fails nothing.
	RecordLoss(Finding)
	// Tested records that the invariant had a chance to be violated.
	Tested()
}

// Goal is a promise of liveness. Its clock stands still while the controller is
// down or a fault stands in its way, and starts afresh when the last one heals.
type Goal struct {
	// Name completes "too short to judge whether": "rollout kernel completes".
	Name   string
	Within time.Duration
	// Needs is what the goal depends on. If it is nil, every fault stands in the goal's way.
	Needs *Needs
	// Despite picks faults that are no excuse, whatever Needs says. Nil picks none.
	Despite func(*kube.Fault) bool
	// Overdue is called when the time is up.
	Overdue func()
}

// Needs says which faults can stand in a goal's way. The zero value needs a
// controller that can see and write, and nothing else.
//
// Its functions are asked when the goal is set, when a fault begins, bites or
// heals, and when the time is up. A fault that has once stood in the way does so
// until it heals.
type Needs struct {
	// Kinds are all that the controller reads or writes on the way. Faults on its
	// calls and watches count only if they may touch one. Nil means every kind.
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
	// Details are further lines.
	Details []string
	// Mismatches set the values that were found beside those that were wanted.
	Mismatches []trace.Mismatch
}
