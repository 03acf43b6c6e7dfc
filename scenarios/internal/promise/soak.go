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

// watchSoaks is the half of VerifiedAndSoaked that holds across edits: a pause or an invalid spec skips no
// verify, a reboot starts a soak again, and by default just the first nodes soak.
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
		// A spare tries a change only for other spares.
		spare bool
	}
	// tried holds the changes that some node has finished, and forged the rollouts whose records others have edited.
	tried, forged := map[change]bool{}, map[string]bool{}
	onForget(run, func(j job, byOthers bool) { forged[j.rollout] = forged[j.rollout] || byOthers })
	seen, edits := run.sight(), trackMeddling(run)
	onRewrite(run, func(e *rewrite) {
		first := !tried[change{e.rollout, e.was.Revision, e.was.Spare}] && !forged[e.rollout]
		switch {
		case e.released() && e.had.Unfinished && !e.has.Unfinished && !e.has.Skipped:
			e.blame("finished", "soak cut short", func(world view, r *v1alpha1.NodeRollout) string {
				soak := length(r.Spec.Soak)
				if r.Spec.Soak == nil && first && slices.ContainsFunc(e.was.Members, nodestate.Member.BelongsToNode) && e.wanted(world, r) == e.was.Revision {
					soak = firstSoak
				}
				soaked := min(run.Now().Sub(booted[e.node]), run.Now().Sub(e.was.Interrupted))
				// The API server tells the time only to the second.
				return when(soak > 0 && (soaked < soak-time.Second || e.was.Stage != nodestate.StageSoaking), fmt.Sprintf("it had not been up for the %s of its soak", soak))
			})
		case e.is.Stage == nodestate.StageSoaking && e.was.Stage != nodestate.StageSoaking && !forged[e.rollout] && seen.knew(e.reconcile, edits.anywhere):
			e.blame("began a soak of", "needless soak", func(world view, r *v1alpha1.NodeRollout) string { return needlessSoak(e, world, r) })
		}
		if e.uncordons() && !slices.Contains([]nodestate.Stage{nodestate.StageVerifying, nodestate.StageSettling, nodestate.StageSoaking}, e.was.Stage) {
			e.blame("uncordoned", "uncordoned before verify", func(world view, r *v1alpha1.NodeRollout) string {
				return when(r.Spec.Verify != nil && e.kept(world, r) && e.has.Revision == e.was.Revision && !e.has.Skipped, "verify had not run since its interrupt")
			})
		}
	})
	onFinish(run, func(j job, n int64, node *corev1.Node) {
		if record := recordOn(run, node, j.rollout); !record.Skipped {
			tried[change{j.rollout, n, true}], tried[change{j.rollout, n, record.Spare}] = true, true
		}
	})
}

func needlessSoak(e *rewrite, world view, r *v1alpha1.NodeRollout) string {
	if r.Spec.Soak != nil || e.wanted(world, r) != e.is.Revision {
		return ""
	}
	if !slices.ContainsFunc(e.is.Members, nodestate.Member.BelongsToNode) {
		return "the spec asks for none, and the node has no DaemonSet or static pod to watch"
	}
	return when(slices.ContainsFunc(having(world, latest(world, r)), func(node *corev1.Node) bool {
		record := recordOn(world, node, r.Name)
		return !record.Finished.IsZero() && vouches(world, r, node, e.began.Add(shortRest)) && selects(selectorOf(world, &r.Spec.NodeSelector), node) && !nodestate.Held(node)
	}), "the spec asks for none, and another node had finished the revision")
}
