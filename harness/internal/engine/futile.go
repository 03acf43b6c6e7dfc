package engine

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/kube"
)

// futileTries is how often a write must be refused to be worth a word.
const futileTries = 3

// futile holds the writes that the server finds malformed, and that have not succeeded since.
// With no expectation, an operator that gets nothing done would otherwise read like one that works.
type futile map[string]refusal

type refusal struct {
	tries int
	err   error
}

func (f futile) observe(call *kube.Call) {
	malformed := apierrors.IsInvalid(call.Err) || apierrors.IsBadRequest(call.Err)
	if call.Injected || !malformed && (!call.Committed || len(f) == 0) {
		return
	}
	if what := fmt.Sprint(call.Request.Verb, " ", call.Request.Key()); malformed {
		f[what] = refusal{f[what].tries + 1, call.Err}
	} else {
		delete(f, what)
	}
}

// idleNotes says of a binary, which reports no reconcile's error, that it got nothing done.
func (r *run) idleNotes() []string {
	if r.Subject.Plugin.Packaged == nil {
		return nil
	}
	if r.tally.down && !r.stage.Faulty() {
		return []string{"The operator was down when the run ended, although every fault had healed."}
	}
	for _, what := range slices.Sorted(maps.Keys(r.tally.futile)) {
		if refused := r.tally.futile[what]; refused.tries >= futileTries {
			return []string{fmt.Sprintf("The operator tried %d times to %s, and never succeeded: %.400v", refused.tries, what, refused.err)}
		}
	}
	if r.tally.writes == 0 && len(r.steps.fired) > 0 {
		return []string{"The operator changed nothing after time zero, so this run shows little of it."}
	}
	return nil
}
