package variants

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Seen in rancher/system-upgrade-controller 341. It takes no notice of a cordon, and so comes to own it.
func alwaysUncordons(o *core.Options) func(*core.Parts) {
	editReads(o, only(func(node *corev1.Node) {
		_, ours := node.Annotations[nodestate.AnnotationCordonedBy]
		node.Spec.Unschedulable = node.Spec.Unschedulable && ours
	}))
	return nil
}

// Seen in NVIDIA/aicr 2572.
func budgetPerRollout(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Claim = func(c decision.Claim) string {
			for _, b := range c.Budgets {
				if b.Rollout == c.Rollout && b.HeldByClaimant >= b.Limit {
					return "its own budget is spent"
				}
			}
			return ""
		}
	}
}

// Seen in ROCm/gpu-operator 110.
func forgetsReboot(*core.Options) func(*core.Parts) {
	ordered := map[string]bool{}
	return func(p *core.Parts) {
		p.Decide = func(o decision.Observation) decision.Step {
			if order := o.Work.Order; order != nil && order.BootID != "" && !ordered[order.Pod] {
				o.Work.Order = nil
			}
			step := decision.Decide(o)
			if step.Create {
				ordered[step.Work.Order.Pod] = true
			}
			return step
		}
	}
}

func ignoresDownNodes(*core.Options) func(*core.Parts) {
	return func(p *core.Parts) {
		p.Claim = func(c decision.Claim) string {
			for i := range c.Budgets {
				c.Budgets[i].OutOfService = nil
			}
			return decision.WithinBudgets(c)
		}
		editInput(func(o *decision.Observation) { o.OverLimit = decision.Known(nodestate.Cause{}) })(p)
	}
}

func interruptsAfterWindow(*core.Options) func(*core.Parts) {
	return editInput(func(o *decision.Observation) { o.WindowOpen = true })
}

// It takes state of a later version for damage, and clears it away.
func discardsNewerState(o *core.Options) func(*core.Parts) {
	editReads(o, only(func(node *corev1.Node) {
		if nodestate.HeldByNewerRelease(node) {
			node.Annotations = maps.Clone(node.Annotations)
			node.Annotations[nodestate.AnnotationWork] = "?"
			delete(node.Annotations, nodestate.AnnotationRecordPrefix+nodestate.Holder(node))
		}
	}))
	return nil
}

func leavesAutoscalersFree(o *core.Options) func(*core.Parts) {
	o.Client = withoutAutoscalerKeys{o.Client}
	return nil
}

// withoutAutoscalerKeys drops all but the operator's own annotations from its patches to nodes.
type withoutAutoscalerKeys struct{ client.Client }

func (c withoutAutoscalerKeys) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if _, ok := obj.(*corev1.Node); !ok {
		return c.Client.Patch(ctx, obj, patch, opts...)
	}
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Labels          map[string]*string `json:"labels,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec,omitempty"`
	}
	data, err := patch.Data(obj)
	if err = errors.Join(err, json.Unmarshal(data, &body)); err != nil {
		return err
	}
	maps.DeleteFunc(body.Metadata.Annotations, func(key string, _ *string) bool { return !strings.Contains(key, "quorate.dev/") })
	if data, err = json.Marshal(body); err != nil {
		return err
	}
	return c.Client.Patch(ctx, obj, client.RawPatch(patch.Type(), data), opts...)
}
