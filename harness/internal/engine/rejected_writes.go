package engine

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/kube"
)

// minRejections is how often a write must be rejected before the result gets a note about it.
const minRejections = 3

// rejectedWrites holds the writes that the server rejected as malformed, and that have not succeeded since. In a
// scenario without expectations, an operator that gets nothing done would otherwise look like one that works.
type rejectedWrites map[string]rejection

type rejection struct {
	tries int
	err   error
}

func (f rejectedWrites) observe(call *kube.Call) {
	malformed := apierrors.IsInvalid(call.Err) || apierrors.IsBadRequest(call.Err)
	if call.Injected || !malformed && (!call.Committed || len(f) == 0) {
		return
	}
	if what := fmt.Sprint(call.Request.Verb, " ", call.Request.Key()); malformed {
		f[what] = rejection{f[what].tries + 1, call.Err}
	} else {
		delete(f, what)
	}
}

// idleNotes returns a note if a packaged operator got nothing done. Its reconciles' errors are not visible, so nothing
// else would show this.
func (r *run) idleNotes() []string {
	if r.Subject.Plugin.Packaged == nil {
		return nil
	}
	if r.counters.down && !r.executor.Faulty() {
		return []string{"The operator was down when the run ended, although every fault had healed."}
	}
	for _, what := range slices.Sorted(maps.Keys(r.counters.rejectedWrites)) {
		if refused := r.counters.rejectedWrites[what]; refused.tries >= minRejections {
			return []string{fmt.Sprintf("The operator tried %d times to %s, and never succeeded: %.400v", refused.tries, what, refused.err)}
		}
	}
	if r.counters.writes == 0 && len(r.steps.fired) > 0 {
		return []string{"The operator changed nothing after time zero, so this run tested little of it."}
	}
	return nil
}
