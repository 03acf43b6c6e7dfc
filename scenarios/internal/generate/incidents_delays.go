package generate

import (
	"fmt"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// longErrors fails some API calls for so long that the backoff
// grows to minutes, and the progress deadline passes meanwhile.
func (b *builder) longErrors(d drawer, r *rollout) {
	r.at, r.spec.ProgressDeadline = max(r.at, time.Second), d.duration(100, 120, 200)
	b.addStep(scenario.Step{APIFault: &scenario.APIFault{
		Kind: pick.One(d, "ConfigMap", "ConfigMap", "ConfigMap", "Pod"), Error: pick.One(d, scenario.ServerError, scenario.Forbidden), For: d.seconds(300, 420),
	}})
}

// archivedWhenStuck archives a revision that has missed its progress deadline.
func (b *builder) archivedWhenStuck(d drawer, r *rollout) {
	r.useReboot()
	r.spec.ProgressDeadline = d.duration(20, 45)
	b.addStep(archiveWhen(r, 1, pastDeadline(d, v1alpha1.RevisionName(r.name, 1))))
}

func pastDeadline(d drawer, revision string) scenario.Step {
	return triggeredBy(d, scenario.Check{Kind: revisionKind, Name: revision,
		CEL: fmt.Sprintf("object.status.conditions.exists(c, c.reason == %q)", v1alpha1.ReasonDeadlineExceeded)})
}

func archiveWhen(r *rollout, revision int64, step scenario.Step) scenario.Step {
	step.Patch = &scenario.Patch{
		Kind: revisionKind, Name: v1alpha1.RevisionName(r.name, revision), Merge: fields{"spec": fields{"lifecycleState": string(v1alpha1.LifecycleArchived)}},
	}
	return step
}

// drainOnStaleCache has evicted pods come back under their names while the cache still shows the old ones.
func (b *builder) drainOnStaleCache(d drawer, r *rollout) {
	r.useReboot()
	app := namespacedName{appsNamespace, "store"}
	b.addWorkload("StatefulSet", app, int32(min(len(b.nodes), 3)), plainPod(app.name))
	b.addStep(scenario.Step{InformerLag: &scenario.InformerLag{Kind: "Pod", Delay: d.seconds(60, 40), For: 5 * time.Minute}})
}
