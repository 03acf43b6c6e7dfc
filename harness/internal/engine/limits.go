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

// These limit the reconciles of a run, and its commits, to far more than real work takes.
const (
	baseWork      = 300_000
	workPerObject = 1000
	workPerPod    = 100
	// A binary's call takes several times as long to simulate, so it counts for more.
	workPerCall = 3
	// In a sweep or in fuzzing, a run is stopped this many commits after its first violation, since it would show nothing new.
	workAfterFailure = 5000
)

var errCutShort = errors.New("the run was cut short")

// load counts the commits and pods of a run so far.
type load struct {
	// failedAt is the number of commits at the first violation. It is set only in a sweep or in fuzzing.
	commits, failedAt int
	// pods counts the pods that exist, mostPods is its peak, and wanted counts the pods that workloads ask for.
	pods, mostPods, wanted int
}

func (l *load) observe(c *kube.Change) {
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

// podsWanted returns the number of pods that a workload asks for, so that a run can stop before too many are created.
// A Deployment is counted through its ReplicaSets.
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

// exceededLimit returns an error if the run has exceeded a limit.
func (r *run) exceededLimit(work int) error {
	switch l := &r.counters.load; {
	case l.failedAt > 0 && l.commits > l.failedAt+workAfterFailure+workPerPod*l.mostPods:
		return fmt.Errorf("%w: the cluster went on changing after a violation", errCutShort)
	case r.counters.allReconciles > work:
		return fmt.Errorf("%w: the controller reconciles without end, past the limit of %d times", errCutShort, work)
	case r.counters.binaryCalls > work/workPerCall:
		return fmt.Errorf("%w: the operator calls the API server without end, past the limit of %d calls", errCutShort, work/workPerCall)
	case l.commits > work+workPerPod*l.mostPods:
		return fmt.Errorf("%w: the cluster changes without end, past the limit of %d times", errCutShort, l.commits-1)
	case max(l.pods, l.wanted) > check.MaxPods:
		return fmt.Errorf("the cluster would have %d pods, and the limit is %d", max(l.pods, l.wanted), check.MaxPods)
	}
	return nil
}
