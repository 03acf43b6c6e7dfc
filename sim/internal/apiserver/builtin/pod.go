package builtin

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func podHooks() hooks[corev1.Pod] {
	return hooks[corev1.Pod]{
		defaults: defaultPod, admit: admitPod, admitValidating: admitPodValidating, prepare: preparePod, validate: validatePod,
		prepareStatus: preparePodStatus, validateStatus: validatePodStatus, fields: podFields,
	}
}

func podFields(pod *corev1.Pod) fields.Set {
	return fields.Set{
		"spec.nodeName":            pod.Spec.NodeName,
		"spec.restartPolicy":       string(pod.Spec.RestartPolicy),
		"spec.schedulerName":       pod.Spec.SchedulerName,
		"spec.serviceAccountName":  pod.Spec.ServiceAccountName,
		"spec.hostNetwork":         strconv.FormatBool(pod.Spec.HostNetwork),
		"status.phase":             string(pod.Status.Phase),
		"status.podIP":             pod.Status.PodIP,
		"status.nominatedNodeName": pod.Status.NominatedNodeName,
	}
}

// admitPod models the plugins DefaultTolerationSeconds, LimitRanger, ServiceAccount, Priority and RuntimeClass.
func admitPod(pod, old *corev1.Pod, cluster rules.Cluster) error {
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(slices.Clip(pod.Spec.Tolerations), corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	if old != nil {
		setIfZero(&pod.Spec.Priority, old.Spec.Priority)
		setIfZero(&pod.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
		return nil
	}
	defaultLimits(pod, cluster)
	if err := admitAccount(pod, cluster); err != nil {
		return forbidPod(pod, err)
	}
	if err := admitPriority(&pod.Spec, cluster); err != nil {
		return forbidPod(pod, err)
	}
	return forbidPod(pod, admitRuntime(&pod.Spec, cluster))
}

// admitPodValidating models the validating halves of LimitRanger and ServiceAccount, and for PodSecurity.
func admitPodValidating(pod, old *corev1.Pod, cluster rules.Cluster) error {
	var err error
	if old == nil {
		if err = checkPodLimits(pod, cluster); err == nil {
			_, err = accountOf(pod, cluster)
		}
	}
	if err == nil {
		err = checkSecurity(pod, old, cluster)
	}
	return forbidPod(pod, err)
}

func forbidPod(pod *corev1.Pod, why error) error {
	if why == nil {
		return nil
	}
	return apierrors.NewForbidden(corev1.Resource("pods"), cmp.Or(pod.Name, pod.GenerateName), why)
}

func preparePod(pod, old *corev1.Pod, cluster rules.Cluster) error {
	if old != nil {
		return nil
	}
	mergeLabelKeys(pod)
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(pod)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonSchedulingGated,
			Message: "Scheduling is blocked due to non-empty scheduling gates", LastTransitionTime: shape.Stamp(cluster.Now()),
		}}
	}
	return nil
}

func preparePodStatus(pod, old *corev1.Pod, _ rules.Cluster) {
	pod.DeletionTimestamp, pod.OwnerReferences = nil, old.OwnerReferences
	setIfZero(&pod.Status.QOSClass, old.Status.QOSClass)
	setIfZero(&pod.Status.ObservedGeneration, old.Status.ObservedGeneration)
}

func qosClass(pod *corev1.Pod) corev1.PodQOSClass {
	asks, guaranteed := false, true
	weigh := func(r *corev1.ResourceRequirements) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			guaranteed = guaranteed && limit.Sign() > 0 && request.Cmp(limit) == 0
		}
	}
	if resourcehelper.IsPodLevelResourcesSet(pod) {
		weigh(pod.Spec.Resources)
	} else {
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				weigh(&containers[i].Resources)
			}
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

func podTemplateHooks() hooks[corev1.PodTemplate] {
	return hooks[corev1.PodTemplate]{defaults: func(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) }}
}
