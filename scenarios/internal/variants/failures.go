package variants

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func forgetsDeletedFailures(o *core.Options) func(*core.Parts) {
	editReads(o, only(func(r *v1alpha1.NodeRolloutRevision) { r.Status.FailedNodes = nil }))
	return nil
}

// Once a node has been given back, its death is of no concern.
func trustsFinishedNodes(o *core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		ignoresDownNodes(o)(p)
		editStep(func(step *decision.Step) { step.Record.Finished = time.Time{} })(p)
	}
}

func ignoresDaemonSets(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) {
		o.Work.Members = slices.DeleteFunc(slices.Clone(o.Work.Members), func(m nodestate.Member) bool { return m.DaemonSet != "" })
	})
}

func probeErrorMeansDue(*core.Options) func(*core.Parts) {
	return editStep(func(step *decision.Step) {
		if w := step.Work; w != nil && w.Failure.Reason == v1alpha1.ReasonSkipIfFailed {
			w.Failure, step.Record.NeededRevision = nodestate.Cause{}, w.Revision
		}
	})
}
