package variants

import (
	"context"
	"maps"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// Seen in NVIDIA/nodewright 245 and 266. It trusts its watches, so it has no
// short retries, and while a write is deferred the installer's events are lost.
func forgetsDeferredConfig(*core.Options) func(*core.Parts) {
	var deferred atomic.Bool
	return func(p *core.Parts) {
		p.Predicates.Pod = predicate.And(p.Predicates.Pod, predicate.NewPredicateFuncs(func(pod client.Object) bool {
			return !deferred.Load() || pod.GetLabels()[v1alpha1.LabelStage] != v1alpha1.PodStageInstall
		}))
		p.Requeue = func(o requeue.Outcome) (reconcile.Result, error) {
			if o.Node == "" {
				deferred.Store(o.ConfigDeferred)
			} else if o.After == requeue.ConfigRetry {
				o.After = requeue.Idle
			}
			o.ConfigDeferred = false
			return requeue.Default(o)
		}
	}
}

// Seen in NVIDIA/nodewright 245. The list of keys that have changed is never emptied.
func staleChangedKeys(*core.Options) func(*core.Parts) {
	remembered := map[string]map[string]string{}
	return func(p *core.Parts) {
		p.Decide = func(o decision.Observation) decision.Step {
			if o.Intent != decision.Active || o.Record.Revision == 0 || o.Record.Revision == o.Target.Revision {
				return decision.Decide(o)
			}
			if remembered[o.Work.Rollout] == nil {
				remembered[o.Work.Rollout] = map[string]string{}
			}
			changed := remembered[o.Work.Rollout]
			for _, key := range o.Record.Content.ChangedKeys(o.Target.Content) {
				changed[key] = nodestate.Unknown
			}
			has := map[string]string{}
			maps.Copy(has, o.Record.Content.Config)
			maps.Copy(has, changed)
			o.Record.Content.Config = has
			return decision.Decide(o)
		}
	}
}

// Seen in NVIDIA/nodewright 266. The ConfigMap's write waits until the node's step has
// deleted the installer, and that step is skipped while the write waits.
func earlyReturnOnDeferred(o *core.Options) func(*core.Parts) {
	o.APIReader = editingReader{Reader: o.APIReader, list: func(_ context.Context, list client.ObjectList, opts *client.ListOptions) error {
		pods, ok := list.(*corev1.PodList)
		if !ok || opts.LabelSelector == nil {
			return nil
		}
		if stage, _ := opts.LabelSelector.RequiresExactMatch(v1alpha1.LabelStage); stage == v1alpha1.PodStageInstall {
			for i := range pods.Items {
				pods.Items[i].Status.Phase = corev1.PodRunning
			}
		}
		return nil
	}}
	return func(p *core.Parts) {
		p.Decide = func(o decision.Observation) decision.Step {
			switch synced, known := o.ConfigSynced.Get(); {
			case !known:
				return decision.Step{Need: decision.NeedConfigSynced}
			case !synced && o.Intent != decision.Withdrawn:
				return decision.Step{Record: o.Record, Work: &o.Work, After: requeue.ConfigRetry}
			}
			return decision.Decide(o)
		}
	}
}

// It waits for an installer whose node is dead, and the ConfigMap with it.
func waitsForDeadInstaller(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) {
		if order := o.Work.Order; order != nil && !order.AwaitingPermit {
			o.ConfigSynced = decision.Known(true)
		}
	})
}
