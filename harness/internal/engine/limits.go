package engine

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A run may make this many reconciles, and as many commits: far more than real work takes.
const (
	baseWork      = 300_000
	workPerObject = 1000
	workPerPod    = 100
	// A binary's call takes several times as long to simulate, so it counts for more.
	workPerCall = 3
	// A search has learnt what it can from a run that has failed, and then gone on for this many commits.
	workAfterFailure = 5000
)

var errRunaway = errors.New("the run was cut short")

// demand is how much a run has asked of the cluster so far.
type demand struct {
	// failedAt is how many commits there had been at the first violation, in a run of a search.
	commits, failedAt int
	// pods counts those that exist, and wanted those that workloads ask for.
	pods, mostPods, wanted int
}

func (l *demand) observe(c *kube.Change) {
	if kube.IsEventOrLease(c.Key.Kind) {
		return
	}
	l.commits++
	switch {
	case c.Key.Kind != kube.PodKind:
		l.wanted += podsWanted(c.New) - podsWanted(c.Old)
	case c.Old == nil:
		l.pods++
		l.mostPods = max(l.mostPods, l.pods)
	case c.New == nil:
		l.pods--
	}
}

// podsWanted lets a run stop before a controller begins to make them. A Deployment asks through its ReplicaSets.
func podsWanted(obj client.Object) int {
	switch o := obj.(type) {
	case *appsv1.ReplicaSet:
		return int(ptr.Deref(o.Spec.Replicas, 1))
	case *appsv1.StatefulSet:
		return int(ptr.Deref(o.Spec.Replicas, 1))
	case *corev1.ReplicationController:
		return int(ptr.Deref(o.Spec.Replicas, 1))
	case *batchv1.Job:
		parallelism := ptr.Deref(o.Spec.Parallelism, 1)
		return int(min(parallelism, ptr.Deref(o.Spec.Completions, parallelism)))
	}
	return 0
}

// workLimit grows with the cluster that the run starts from.
func (r *run) workLimit() int {
	objects := len(r.Scenario.Cluster.Objects)
	if r.Dump != nil {
		objects += r.Dump.Len()
	}
	for i := range r.Scenario.Cluster.Nodes {
		objects += r.Scenario.Cluster.Nodes[i].Count
	}
	return baseWork + workPerObject*objects
}

// pastLimit says which limit the run has passed, if any.
func (r *run) pastLimit(work int) error {
	switch l := &r.tally.demand; {
	case l.failedAt > 0 && l.commits > l.failedAt+workAfterFailure+workPerPod*l.mostPods:
		return fmt.Errorf("%w: the cluster went on changing after a violation", errRunaway)
	case r.tally.allReconciles > work:
		return fmt.Errorf("%w: the controller reconciles without end, past the limit of %d times", errRunaway, work)
	case r.tally.binaryCalls > work/workPerCall:
		return fmt.Errorf("%w: the operator calls the API server without end, past the limit of %d calls", errRunaway, work/workPerCall)
	case l.commits > work+workPerPod*l.mostPods:
		return fmt.Errorf("%w: the cluster changes without end, past the limit of %d times", errRunaway, l.commits-1)
	case max(l.pods, l.wanted) > check.MaxPods:
		return fmt.Errorf("the cluster is to have %d pods, and the limit is %d", max(l.pods, l.wanted), check.MaxPods)
	}
	return nil
}
