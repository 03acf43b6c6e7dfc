package builtin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func statefulSetHooks() hooks[appsv1.StatefulSet] {
	return hooks[appsv1.StatefulSet]{
		defaults: defaultStatefulSet, prepare: dropMaxUnavailable, validate: validateStatefulSet,
		validateStatus: func(s, _ *appsv1.StatefulSet) field.ErrorList {
			return validateReplicaCounts(s.Status.Replicas, s.Status.ReadyReplicas, s.Status.AvailableReplicas)
		},
		scale: func(s *appsv1.StatefulSet) (*autoscalingv1.Scale, error) {
			return scaleOf(s.Spec.Replicas, s.Status.Replicas, s.Spec.Selector)
		},
	}
}

func defaultStatefulSet(s *appsv1.StatefulSet) {
	spec := &s.Spec
	setIfNil(&spec.Replicas, 1)
	setIfNil(&spec.RevisionHistoryLimit, 10)
	setIfZero(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	strategy := &spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		setIfNil(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil {
		setIfNil(&strategy.RollingUpdate.Partition, 0)
	}
	setIfNil(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	setIfZero(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	setIfZero(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		setIfZero(&claim.APIVersion, "v1")
		setIfZero(&claim.Kind, "PersistentVolumeClaim")
		defaultClaim(claim)
	}
}

// dropMaxUnavailable does what a server does while that field's feature gate is off, as it is by default.
func dropMaxUnavailable(s, _ *appsv1.StatefulSet, _ rules.Cluster) error {
	if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: rolling.Partition}
	}
	return nil
}

func validateStatefulSet(s, old *appsv1.StatefulSet) field.ErrorList {
	var c check
	spec, path := &s.Spec, specPath()
	notNegative(&c, path.Child("replicas"), spec.Replicas)
	if policy := spec.PodManagementPolicy; policy != appsv1.OrderedReadyPodManagement && policy != appsv1.ParallelPodManagement {
		c.invalid(path.Child("podManagementPolicy"), policy, "must be 'OrderedReady' or 'Parallel'")
	}
	if rolling, at := spec.UpdateStrategy.RollingUpdate, path.Child("updateStrategy", "rollingUpdate"); rolling != nil {
		if spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			c.invalid(at, rolling, "only allowed for updateStrategy 'RollingUpdate'")
		}
		notNegative(&c, at.Child("partition"), rolling.Partition)
	}
	// Containers may mount the claims as if they were volumes.
	template := spec.Template
	for i := range spec.VolumeClaimTemplates {
		name := spec.VolumeClaimTemplates[i].Name
		if !slices.ContainsFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			template.Spec.Volumes = append(slices.Clip(template.Spec.Volumes), corev1.Volume{Name: name})
		}
	}
	c.longRunningTemplate(spec.Selector, &template)
	if old != nil && (spec.ServiceName != old.Spec.ServiceName || spec.PodManagementPolicy != old.Spec.PodManagementPolicy ||
		!shape.Equal(&spec.Selector, &old.Spec.Selector) || !shape.Equal(&spec.VolumeClaimTemplates, &old.Spec.VolumeClaimTemplates)) {
		c.add(field.Forbidden(path, "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"))
	}
	return c.errs
}
