package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (v *survey) targets() draw.Targets {
	targets := draw.Targets{Span: v.busyFor() + 10*time.Second, Moments: v.moments(), Edits: v.editTimes(), Reboots: v.reboots, Drains: !v.barePods, Replicas: v.replicas()}
	targets.Network = len(v.hosts) > 0
	kinds := maps.Clone(v.watched)
	for _, call := range v.calls {
		if kinds[call.Request.Kind.GroupKind()] = true; call.Committed {
			targets.Writes++
		}
	}
	for _, served := range v.catalog().Kinds() {
		if kind := served.GroupKind(); kinds[kind] && !kube.IsEventOrLease(kind) {
			targets.Kinds = append(targets.Kinds, v.nameOf(kind))
		}
	}
	var pods []draw.Pods
	add := func(pod *corev1.Pod) {
		if !v.subject.Plugin.Packaged.IsReplica(pod) {
			pods = append(pods, draw.Pods{Namespace: pod.Namespace, Image: pod.Spec.Containers[0].Image})
		}
	}
	for _, c := range v.changes {
		if pod, ok := c.New.(*corev1.Pod); ok && c.Old == nil {
			add(pod)
		}
	}
	for _, obj := range v.world.List(kube.PodKind, "", nil) {
		add(obj.(*corev1.Pod))
	}
	slices.SortFunc(pods, func(a, b draw.Pods) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Image, b.Image))
	})
	targets.Pods = slices.Compact(pods)
	targets.Nodes = v.permanentNodes()
	createdOrDeleted := v.createdOrDeleted()
	for _, budget := range v.world.List(kube.BudgetKind, "", nil) {
		if !createdOrDeleted[kube.KeyOf(budget)] {
			targets.Budgets = append(targets.Budgets, types.NamespacedName{Namespace: budget.GetNamespace(), Name: budget.GetName()})
		}
	}
	return targets
}

// createdOrDeleted marks the objects that did not exist for the whole run. Faults avoid them, since a fault must find its
// target whenever it fires.
func (v *survey) createdOrDeleted() map[kube.Key]bool {
	keys := map[kube.Key]bool{}
	for _, c := range v.changes {
		keys[c.Key] = keys[c.Key] || c.Old == nil || c.New == nil
	}
	return keys
}

func (v *survey) permanentNodes() []string {
	createdOrDeleted := v.createdOrDeleted()
	return slices.DeleteFunc(v.base.Cluster.NodeNames(nil), func(name string) bool { return createdOrDeleted[kube.Key{Kind: kube.NodeKind, Name: name}] })
}

// moments turns the changes that the controller watched into conditions, which can trigger faults.
func (v *survey) moments() []scenario.Check {
	var moments []scenario.Check
	seen := map[scenario.Check]bool{}
	for _, c := range v.changes {
		if c.New == nil || !v.watched[c.Key.Kind] {
			continue
		}
		moment := scenario.Check{Kind: v.nameOf(c.Key.Kind), Namespace: c.Key.Namespace, Name: c.Key.Name, CEL: momentOf(c)}
		if moment.CEL == "" {
			continue
		}
		// A generated name depends on the seed, so only its prefix is matched.
		if prefix := c.New.GetGenerateName(); prefix != "" && strings.HasPrefix(moment.Name, prefix) {
			moment.Name, moment.CEL = "", fmt.Sprintf("objects.exists(object, object.metadata.name.startsWith(%q) && %s)", prefix, moment.CEL)
		}
		if !seen[moment] {
			seen[moment], moments = true, append(moments, moment)
		}
	}
	return moments
}

func momentOf(c *kube.Change) string {
	switch {
	case c.Old == nil:
		return "true"
	case c.Old.GetDeletionTimestamp() == nil && c.New.GetDeletionTimestamp() != nil:
		return "has(object.metadata.deletionTimestamp)"
	case c.Old.GetGeneration() != c.New.GetGeneration():
		return fmt.Sprintf("object.metadata.generation >= %d", c.New.GetGeneration())
	}
	switch now := c.New.(type) {
	case *corev1.Pod:
		if now.Status.Phase != c.Old.(*corev1.Pod).Status.Phase {
			return fmt.Sprintf("object.status.phase == %q", now.Status.Phase)
		}
	case *corev1.Node:
		if now.Spec.Unschedulable {
			return "object.spec.?unschedulable.orValue(false)"
		}
	}
	return ""
}
