package generate

import (
	"fmt"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// longErrors fails some calls for long enough that a backoff grows to minutes, and the deadline passes meanwhile.
func (w *world) longErrors(d dice, r *rollout) {
	r.at, r.spec.ProgressDeadline = max(r.at, time.Second), d.span(100, 120, 200)
	w.then(scenario.Step{APIFault: &scenario.APIFault{
		Kind: pick(d, "ConfigMap", "ConfigMap", "ConfigMap", "Pod"), Error: pick(d, scenario.ServerError, scenario.Forbidden), For: d.seconds(300, 420),
	}})
}

// archivedWhenStuck gives up on a revision that has missed its deadline.
func (w *world) archivedWhenStuck(d dice, r *rollout) {
	r.reboots()
	r.spec.ProgressDeadline = d.span(20, 45)
	w.then(archiveWhen(r, 1, pastDeadline(d, v1alpha1.RevisionName(r.name, 1))))
}

func pastDeadline(d dice, revision string) scenario.Step {
	return aimed(d, scenario.Check{Kind: revisionKind, Name: revision,
		CEL: fmt.Sprintf("object.status.conditions.exists(c, c.reason == %q)", v1alpha1.ReasonDeadlineExceeded)})
}

func archiveWhen(r *rollout, revision int64, step scenario.Step) scenario.Step {
	step.Patch = &scenario.Patch{
		Kind: revisionKind, Name: v1alpha1.RevisionName(r.name, revision), Merge: fields{"spec": fields{"lifecycleState": string(v1alpha1.LifecycleArchived)}},
	}
	return step
}

// drainOnOldView has evicted pods come back under their names while the cache still shows the old ones.
func (w *world) drainOnOldView(d dice, r *rollout) {
	r.reboots()
	app := named{appsSpace, "store"}
	w.addWorkload("StatefulSet", app, int32(min(len(w.nodes), 3)), plainPod(app.name))
	w.then(scenario.Step{InformerLag: &scenario.InformerLag{Kind: "Pod", Delay: d.seconds(60, 40), For: 5 * time.Minute}})
}
