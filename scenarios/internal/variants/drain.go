package variants

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/requeue"
)

// Seen in NVIDIA/nodewright 264.
func tolerationKeyOnly(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Drain = func(pod *corev1.Pod, opts drain.Options) drain.Decision {
			if slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodeUnschedulable }) {
				return drain.Decision{Action: drain.Ignore, Reason: "tolerates the cordon"}
			}
			return drain.Decide(pod, opts)
		}
	}
}

// Seen in NVIDIA/nodewright 264.
func hotLoopAfterDrainTimeout(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Requeue = func(o requeue.Outcome) (reconcile.Result, error) {
			if o.DrainTimedOut {
				o.After = 2 * time.Second
			}
			return requeue.Default(o)
		}
	}
}

// Seen in NVIDIA/nodewright 534.
func terminatingCountsAsDrained(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Drain = func(pod *corev1.Pod, opts drain.Options) drain.Decision {
			d := drain.Decide(pod, opts)
			if d.Action == drain.Wait {
				d.Action = drain.Ignore
			}
			return d
		}
	}
}

// Seen in kubernetes/kubernetes 64923. It goes on evicting a pod for as long as
// its cache shows it, which a UID precondition would make harmless.
func evictsByName(o *core.Options) func(*core.Parts) {
	cache := o.Client
	o.Client = withoutUID{cache}
	o.APIReader = editingReader{Reader: o.APIReader, list: func(ctx context.Context, list client.ObjectList, opts *client.ListOptions) error {
		live, ok := list.(*corev1.PodList)
		if !ok || opts.FieldSelector == nil || opts.Namespace != "" {
			return nil
		}
		var cached corev1.PodList
		err := cache.List(ctx, &cached)
		for _, pod := range cached.Items {
			gone := !slices.ContainsFunc(live.Items, func(p corev1.Pod) bool { return p.UID == pod.UID })
			if gone && opts.FieldSelector.Matches(fields.Set{"spec.nodeName": pod.Spec.NodeName}) {
				live.Items = append(live.Items, pod)
			}
		}
		return err
	}}
	return nil
}

type withoutUID struct{ client.Client }

func (c withoutUID) SubResource(name string) client.SubResourceClient {
	return byName{c.Client.SubResource(name)}
}

type byName struct{ client.SubResourceClient }

func (c byName) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	if eviction, ok := body.(*policyv1.Eviction); ok && eviction.DeleteOptions != nil {
		eviction.DeleteOptions.Preconditions = nil
	}
	return c.SubResourceClient.Create(ctx, obj, body, opts...)
}

func bypassesBudgets(o *core.Options) func(*core.Parts) {
	editReads(o, only(func(budget *policyv1.PodDisruptionBudget) { budget.Spec.Selector = nil }))
	return nil
}

func forcesByDefault(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Drain = func(pod *corev1.Pod, opts drain.Options) drain.Decision {
			opts.Force = true
			return drain.Decide(pod, opts)
		}
	}
}

func ignoresVolumes(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) { o.Volumes = decision.Known([]string(nil)) })
}

// It drains every node as core drains one whose evicted member could not be scheduled.
func membersAlwaysLast(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		editInput(func(o *decision.Observation) { o.Record.UnschedulableRevision = o.Work.Revision })(p)
		editStep(func(step *decision.Step) { step.Record.UnschedulableRevision = 0 })(p)
	}
}

func evictsForEver(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) { o.Work.EvictionRounds = 0 })
}

// It learns of protected pods only in the drain, with the slot taken and the node cordoned.
func protectedPodHoldsSlot(o *core.Options) func(*core.Parts) {
	protected := labels.Nothing()
	editReads(o, only(func(r *v1alpha1.NodeRollout) {
		if selector, err := metav1.LabelSelectorAsSelector(r.Spec.ProtectedPods); err == nil && r.Spec.ProtectedPods != nil {
			protected, r.Spec.ProtectedPods = selector, nil
		}
	}))
	return func(p *core.Parts) {
		p.Drain = func(pod *corev1.Pod, opts drain.Options) drain.Decision {
			d := drain.Decide(pod, opts)
			if d.Action != drain.Ignore && protected.Matches(labels.Set(pod.Labels)) {
				return drain.Decision{Action: drain.Block, Reason: "is protected"}
			}
			return d
		}
	}
}
