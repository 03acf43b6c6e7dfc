package dump

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// mostEndpoints limits the cost of a Service, since all its endpoints are written again whenever one of its pods changes.
const mostEndpoints = 100

// simplify removes the features that the simulator does not model, and records each removal as an assumption.
func (d *Dump) simplify(obj client.Object) {
	switch o := obj.(type) {
	case *batchv1.Job:
		if s := &o.Spec; s.PodFailurePolicy != nil || s.SuccessPolicy != nil || s.BackoffLimitPerIndex != nil {
			s.PodFailurePolicy, s.SuccessPolicy, s.BackoffLimitPerIndex, s.MaxFailedIndexes = nil, nil, nil, nil
			d.assume("Jobs run without their success, failure and per-index policies", obj)
		}
	case *batchv1.CronJob:
		// A rehearsal may span years, and the dump lacks what the pods of new Jobs would need.
		if !ptr.Deref(o.Spec.Suspend, false) {
			o.Spec.Suspend = new(true)
			d.assume("CronJobs are suspended", obj)
		}
	case *corev1.Service:
		if len(o.Spec.Selector) > 0 && len(d.store.List(kube.PodKind, o.Namespace, labels.SelectorFromSet(o.Spec.Selector))) > mostEndpoints {
			o.Spec.Selector = nil
			d.assume(fmt.Sprintf("Services over more than %d pods have no selector, and so no endpoints", mostEndpoints), obj)
		}
	case *corev1.Pod:
		// A pod that is already terminating may really be stuck on its finalizer, so it keeps it.
		if o.DeletionTimestamp == nil && slices.ContainsFunc(o.Finalizers, isForeignFinalizer) {
			o.Finalizers = slices.DeleteFunc(o.Finalizers, isForeignFinalizer)
			d.assume("Finalizers of controllers that are not simulated hold no pod back", obj)
		}
	}
	if spec := podSpecOf(obj); spec != nil {
		d.simplifyPodSpec(spec, obj)
	}
}

func isForeignFinalizer(name string) bool { return name != batchv1.JobTrackingFinalizer }

func (d *Dump) simplifyPodSpec(spec *corev1.PodSpec, of client.Object) {
	if spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
		spec.SchedulerName = corev1.DefaultSchedulerName
		d.assume("Other schedulers place pods as the default one does", of)
	}
	if len(spec.ReadinessGates) > 0 {
		spec.ReadinessGates = nil
		d.assume("Readiness gates open at once", of)
	}
	if len(spec.ResourceClaims) > 0 {
		spec.ResourceClaims = nil
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				containers[i].Resources.Claims = nil
			}
		}
		d.assume("Devices that pods claim are on every node, which may hide a pod that cannot move", of)
	}
	// Admission would refuse a RuntimeClass that the dump lacks, and a class's overhead is too small to matter.
	spec.RuntimeClassName, spec.Overhead = nil, nil
}
