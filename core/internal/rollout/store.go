package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	} `json:"spec,omitzero"`
}

func (p nodePatch) empty() bool {
	return len(p.Metadata.Labels) == 0 && len(p.Metadata.Annotations) == 0 && p.Spec.Unschedulable == nil
}

// holdPatch sets or, with no work, clears a node's marks. A cordon and the mark
// of its ownership change together, and only if the node is as it was read.
func holdPatch(node *corev1.Node, rollout string, work *string, cordon decision.Cordon) nodePatch {
	var p nodePatch
	m := &p.Metadata
	m.ResourceVersion, m.Labels, m.Annotations = node.ResourceVersion, edits{}, edits{}
	m.Annotations.set(node.Annotations, nodestate.AnnotationWork, work)
	guards := nodestate.Guard
	if work == nil {
		guards = nodestate.Unguard
		m.Labels.set(node.Labels, nodestate.LabelHeldBy, nil)
		m.Annotations.set(node.Annotations, nodestate.AnnotationReset, nil)
	} else {
		m.Labels.set(node.Labels, nodestate.LabelHeldBy, &rollout)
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
		// A mark that outlived its cordon would lay claim to the next person's.
		if m.Annotations.set(node.Annotations, nodestate.AnnotationCordonedBy, nil); cordoned {
			p.Spec.Unschedulable = new(false)
		}
	}
	return p
}

// store writes a step's state to the node, if it differs from what is there.
func (v *visit) store(ctx context.Context, o *decision.Observation, step decision.Step) error {
	rollout := v.work.Rollout
	var work *string
	if step.Work != nil {
		encoded, err := step.Work.Encode()
		if err != nil {
			return err
		}
		work = &encoded
	}
	patch := holdPatch(v.node, rollout, work, step.Cordon)
	if err := patch.setRecord(v.node, rollout, o.Record, step.Record); err != nil {
		return err
	}
	if !patch.empty() {
		node, err := v.patchNode(ctx, v.node, patch)
		if err != nil {
			return err
		}
		v.narrate(o, step, node)
		v.node = node
	}
	v.work = step.Work
	return nil
}

func (p nodePatch) setRecord(node *corev1.Node, rollout string, before, after nodestate.Record) error {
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
