package invariant

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// calmTime is how long after the last fault a reconcile may still fail. It is twice a
	// kubelet's longest backoff, so that workloads have recovered too.
	calmTime = 10 * time.Minute
	// controller-runtime's backoff doubles from the first of these to the second.
	firstBackoff, longestBackoff = 5 * time.Millisecond, 1000 * time.Second
)

// watchErrors is ErrorsEnd: once all has healed, the reconciles of an object stop failing.
func watchErrors(run Run) {
	w := &failures{run: run, streaks: map[target]*streak{}}
	running := map[int64]target{}
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			if !e.Inferred {
				running[e.ID] = target{e.Controller, e.Request}
			}
		case *kube.ReconcileEnd:
			t, reported := running[e.ID]
			if delete(running, e.ID); reported && e.Err != nil && !errors.Is(e.Err, reconcile.TerminalError(nil)) {
				w.failed(t, e.Err.Error())
			} else if reported {
				w.end(t)
			}
		case *kube.LoggedFailure:
			w.failed(target{e.Controller, e.Request}, e.Error)
		case *kube.Step:
			w.steps++
		}
	})
}

type failures struct {
	run     Run
	streaks map[target]*streak
	steps   int
}

// streak is the failures of one request with no success between them.
type streak struct {
	count int
	// steps is how many steps had fired when the streak's deadline was last set.
	steps       int
	overdue     bool
	met, expire func()
}

func (w *failures) failed(t target, text string) {
	s := w.streaks[t]
	if s == nil {
		s = &streak{steps: -1, met: func() {}, expire: func() {}}
		w.streaks[t] = s
	}
	name := strings.TrimPrefix(t.request.String(), "/")
	w.run.Tested()
	switch s.count++; {
	case s.steps != w.steps:
		s.met()
		s.steps, s.overdue = w.steps, false
		s.met = w.run.Await(plugin.Goal{Name: "the reconciles of " + name + " stop failing", Within: calmTime, Overdue: func() { s.overdue = true }})
	case s.overdue && !w.run.ControllerHindered():
		s.overdue = false
		// An operator with a logger of its own may not name the controller.
		who := strings.TrimSpace("controller " + t.controller)
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The %s still fails to reconcile %s, %s after all has healed: %s", who, name, calmTime, text),
			Cause:   who + " fails for ever",
			Subject: name,
		})
	}
	// A binary does not log a success. If no failure is logged by the time that a retry is due, the retry has succeeded.
	s.expire()
	s.expire = w.run.After(30*time.Second+min(firstBackoff<<min(s.count, 20), longestBackoff), func() { w.end(t) })
}

func (w *failures) end(t target) {
	if s := w.streaks[t]; s != nil {
		s.met()
		s.expire()
		delete(w.streaks, t)
	}
}
