package invariant

import (
	"fmt"
	"strings"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// NoPanic is the name of the invariant that the controller does not panic.
const NoPanic = "NoPanic"

// watchPanics is NoPanic: no reconcile panics, and nothing else in the
// controller does. It counts during the set-up too.
func watchPanics(run Run) {
	running := map[int64]*kube.ReconcileStart{}
	fail := func(who, value, stack string) {
		run.FailAlways(plugin.Finding{
			Message: fmt.Sprintf("%s panicked: %s", who, value),
			Cause:   strings.TrimSpace("panic " + panicSite(stack)),
			Details: strings.Split(strings.TrimSpace(stack), "\n"),
		})
	}
	var binaryRan bool
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.TimeZero:
			if binaryRan {
				run.Tested()
			}
		case *kube.ProcessState:
			// The pod's name is left out, or one panic would become a new finding at each restart.
			if binaryRan = true; e.Phase == kube.ProcessPanicked {
				fail("The controller", e.Detail, e.Stack)
			}
		case *kube.ReconcileStart:
			run.Tested()
			running[e.ID] = e
		case *kube.ReconcileEnd:
			if e.Panic != "" {
				fail("The reconcile"+describeReconcile(running[e.ID]), e.Panic, e.Stack)
			}
			delete(running, e.ID)
		case *kube.ControllerState:
			if e.Panic != "" {
				fail("The controller's process", e.Panic, e.Stack)
			}
		}
	})
}

func describeReconcile(start *kube.ReconcileStart) string {
	if start == nil {
		return ""
	}
	return fmt.Sprintf(" of %s by controller %s", strings.TrimPrefix(start.Request.String(), "/"), start.Controller)
}

// panicSite names the function that first panicked, in a stack as runtime/debug prints it.
func panicSite(stack string) string {
	at := strings.LastIndex(stack, "\npanic(")
	if at < 0 {
		return ""
	}
	for line := range strings.Lines(stack[at+1:]) {
		args := strings.LastIndex(line, "(")
		if args > 0 && line[0] != '\t' && !strings.HasPrefix(line, "panic(") && !strings.HasPrefix(line, "runtime.") {
			return "in " + line[strings.LastIndex(line[:args], "/")+1:args]
		}
	}
	return ""
}
