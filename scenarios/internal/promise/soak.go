package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchSoaks checks the part of VerifiedAndSoaked that holds even if the spec is edited. A pause or an
// invalid spec does not skip verify. A reboot starts the soak again. By default only the first nodes soak.
func watchSoaks(run *observer) {
	booted := map[string]time.Time{}
	on(run, kube.NodeKind, func(_ *kube.Change, before, after *corev1.Node) {
		if before != nil && after != nil && before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID {
			booted[after.Name] = run.Now()
		}
	})
	type change struct {
		rollout  string
		revision int64
		// A spare that has finished saves only other spares from the default soak.
		spare bool
	}
	// tried holds the changes that some node has finished. editedByOthers
	// holds the rollouts whose records someone else has edited.
	tried, editedByOthers := map[change]bool{}, map[string]bool{}
	onStateLost(run, func(rn rolloutNode, byOthers bool) {
		editedByOthers[rn.rollout] = editedByOthers[rn.rollout] || byOthers
	})
	seen, edits := run.visibility(), trackOutsideEdits(run)
	onStateWrite(run, func(e *stateWrite) {
		first := !tried[change{e.rollout, e.oldWork.Revision, e.oldWork.Spare}] && !editedByOthers[e.rollout]
		switch {
		case e.released() && e.oldRecord.Unfinished && !e.newRecord.Unfinished && !e.newRecord.Skipped:
			e.blame("finished", "soak cut short", func(world view, r *v1alpha1.NodeRollout) string {
				soak := durationOf(r.Spec.Soak)
				if r.Spec.Soak == nil && first && slices.ContainsFunc(e.oldWork.Members, nodestate.Member.BelongsToNode) && e.unhinderedRevision(world, r) == e.oldWork.Revision {
					soak = firstSoak
				}
				soaked := min(run.Now().Sub(booted[e.node]), run.Now().Sub(e.oldWork.Interrupted))
				// The API server tells the time only to the second.
				return objectIf(soak > 0 && (soaked < soak-time.Second || e.oldWork.Stage != nodestate.StageSoaking), fmt.Sprintf("it had not been up for the %s of its soak", soak))
			})
		case e.newWork.Stage == nodestate.StageSoaking && e.oldWork.Stage != nodestate.StageSoaking && !editedByOthers[e.rollout] && seen.mustHaveSeen(e.reconcile, edits.anyNode):
			e.blame("began a soak of", "needless soak", func(world view, r *v1alpha1.NodeRollout) string { return needlessSoak(e, world, r) })
		}
		if e.uncordons() && !slices.Contains([]nodestate.Stage{nodestate.StageVerifying, nodestate.StageSettling, nodestate.StageSoaking}, e.oldWork.Stage) {
			e.blame("uncordoned", "uncordoned before verify", func(world view, r *v1alpha1.NodeRollout) string {
				return objectIf(r.Spec.Verify != nil && e.stillWanted(world, r) && e.newRecord.Revision == e.oldWork.Revision && !e.newRecord.Skipped, "verify had not run since its interrupt")
			})
		}
	})
	onFinish(run, func(rn rolloutNode, n int64, node *corev1.Node) {
		if record := recordOn(run, node, rn.rollout); !record.Skipped {
			tried[change{rn.rollout, n, true}], tried[change{rn.rollout, n, record.Spare}] = true, true
		}
	})
}

func needlessSoak(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	if r.Spec.Soak != nil || e.unhinderedRevision(world, r) != e.newWork.Revision {
		return ""
	}
	if !slices.ContainsFunc(e.newWork.Members, nodestate.Member.BelongsToNode) {
		return "the spec asks for none, and the node has no DaemonSet or static pod to watch"
	}
	return objectIf(slices.ContainsFunc(nodesAtRevision(world, latestRevision(world, r)), func(node *corev1.Node) bool {
		record := recordOn(world, node, r.Name)
		return !record.Finished.IsZero() && countsAsCanary(world, r, node, e.began.Add(shortQuiet)) && selects(selectorOf(world, &r.Spec.NodeSelector), node) && !nodestate.Held(node)
	}), "the spec asks for none, and another node had finished the revision")
}
