package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// edits are the changes of a merge patch to a map. A nil value removes its key.
type edits map[string]*string

// set makes the key have the value, or be absent if that is nil.
func (e edits) set(current map[string]string, key string, value *string) {
	if was, ok := current[key]; ok != (value != nil) || (ok && was != *value) {
		e[key] = value
	}
}

// nodePatch is written by hand: working it out from two copies of a Node would cost more than the rest of a step.
type nodePatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion,omitempty"`
		Labels          edits  `json:"labels,omitempty"`
		Annotations     edits  `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable *bool `json:"unschedulable,omitempty"`
		// Taints replaces them all, so it needs the resource version.
		Taints *[]corev1.Taint `json:"taints,omitempty"`
	} `json:"spec,omitzero"`
}

func (p *nodePatch) empty() bool {
	return len(p.Metadata.Labels) == 0 && len(p.Metadata.Annotations) == 0 && p.Spec.Unschedulable == nil && p.Spec.Taints == nil
}

// patchOf begins a patch that applies only if the node is as it was read.
func patchOf(node *corev1.Node) (p nodePatch) {
	p.Metadata.ResourceVersion, p.Metadata.Labels, p.Metadata.Annotations = node.ResourceVersion, edits{}, edits{}
	return p
}

func (p *nodePatch) setTaint(node *corev1.Node, taint corev1.Taint, present bool) {
	taints := ptr.Deref(p.Spec.Taints, node.Spec.Taints)
	switch i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.Key == taint.Key }); {
	case present && i < 0:
		p.Spec.Taints = new(append(slices.Clone(taints), taint))
	case !present && i >= 0:
		p.Spec.Taints = new(slices.Delete(slices.Clone(taints), i, i+1))
	}
}

// setExcludedFromBalancers takes a node out of load balancers or lets it back, and leaves alone a label that is someone else's.
func (p *nodePatch) setExcludedFromBalancers(node *corev1.Node, unbalanced bool) {
	var value *string
	if nodestate.InLoadBalancers(node) {
		if unbalanced {
			value = new("true")
		}
		p.Metadata.Labels.set(node.Labels, corev1.LabelNodeExcludeBalancers, value)
	}
	p.Metadata.Annotations.set(node.Annotations, nodestate.AnnotationUnbalanced, value)
}

// holdPatch sets or, with no work, clears a node's marks. A cordon and the mark
// of its ownership change together, and only if the node is as it was read.
func holdPatch(node *corev1.Node, rollout string, work *nodestate.Work, cordon decision.Cordon) (nodePatch, error) {
	p := patchOf(node)
	m := &p.Metadata
	p.setTaint(node, nodestate.DrainingTaint(), work != nil && work.DaemonSetsBlocked)
	p.setExcludedFromBalancers(node, work != nil && !work.LeftBalancers.IsZero())
	guards := nodestate.BlockScaleDown
	if work == nil {
		guards = nodestate.RestoreScaleDown
		m.Annotations.set(node.Annotations, nodestate.AnnotationWork, nil)
		m.Labels.set(node.Labels, nodestate.LabelHeldBy, nil)
		m.Annotations.set(node.Annotations, nodestate.AnnotationReset, nil)
	} else {
		encoded, err := work.Encode()
		if err != nil {
			return p, err
		}
		m.Annotations.set(node.Annotations, nodestate.AnnotationWork, &encoded)
		m.Labels.set(node.Labels, nodestate.LabelHeldBy, &rollout)
		p.setTaint(node, nodestate.PendingTaint(rollout), false)
	}
	for key, value := range guards(node) {
		m.Annotations.set(node.Annotations, key, value)
	}
	_, ours := node.Annotations[nodestate.AnnotationCordonedBy]
	switch cordoned := node.Spec.Unschedulable; {
	case cordon == decision.SetCordon && !cordoned:
		p.Spec.Unschedulable = new(true)
		m.Annotations.set(node.Annotations, nodestate.AnnotationCordonedBy, &rollout)
	case cordon == decision.LiftCordon && ours, ours && !cordoned:
		// If the annotation outlived the cordon, someone else's later cordon would be taken for the operator's.
		if m.Annotations.set(node.Annotations, nodestate.AnnotationCordonedBy, nil); cordoned {
			p.Spec.Unschedulable = new(false)
		}
	}
	return p, nil
}

// store writes a step's state to the node, if it differs from what is there.
func (v *visit) store(ctx context.Context, o *decision.Observation, step decision.Step) error {
	rollout := v.work.Rollout
	patch, err := holdPatch(v.node, rollout, step.Work, step.Cordon)
	if err != nil {
		return err
	}
	if err := patch.setRecord(v.node, rollout, o.Record, step.Record); err != nil {
		return err
	}
	if !patch.empty() {
		node, err := v.patchNode(ctx, v.node, patch)
		if err != nil {
			return err
		}
		v.emitEvents(o, step, node)
		v.node = node
	}
	v.work = step.Work
	return nil
}

func (p *nodePatch) setRecord(node *corev1.Node, rollout string, before, after nodestate.Record) error {
	was, err := before.Encode()
	if err != nil {
		return err
	}
	encoded, err := after.Encode()
	if err != nil || encoded == was {
		return err
	}
	p.Metadata.Annotations.set(node.Annotations, nodestate.AnnotationRecordPrefix+rollout, &encoded)
	var finished *string
	if after.Revision > 0 && !after.Unfinished {
		finished = new(strconv.FormatInt(after.Revision, 10))
	}
	p.Metadata.Labels.set(node.Labels, nodestate.LabelRevisionPrefix+rollout, finished)
	return nil
}

// editNode reads a node live, updates the index, and then sends the patch that edit builds.
func (c *Controller) editNode(ctx context.Context, name string, edit func(*corev1.Node, *nodePatch) error) error {
	node, err := c.liveNode(ctx, name)
	if node == nil || nodestate.HeldByNewerRelease(node) {
		return err
	}
	patch := patchOf(node)
	if err := edit(node, &patch); err != nil || patch.empty() {
		return err
	}
	if nodestate.Held(node) {
		// After this write, an earlier event that is still on its way would be mistaken for the operator's own, and ignored.
		c.inbox.wakeNode(name, batchDelay)
	}
	_, err = c.patchNode(ctx, node, patch)
	return client.IgnoreNotFound(err)
}

func (c *Controller) patchNode(ctx context.Context, node *corev1.Node, patch nodePatch) (*corev1.Node, error) {
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("encoding a patch for node %s: %w", node.Name, err)
	}
	patched := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	c.inbox.beginWrite(node)
	if err := c.Client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, data)); err != nil {
		if c.inbox.endWrite(node.Name, ""); apierrors.IsNotFound(err) {
			c.index.Remove(node.Name)
		}
		return nil, fmt.Errorf("patching node %s: %w", node.Name, err)
	}
	c.inbox.endWrite(node.Name, patched.ResourceVersion)
	c.index.Observe(patched)
	return patched, nil
}
