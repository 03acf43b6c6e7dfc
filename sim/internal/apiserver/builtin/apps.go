package builtin

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func scaleOf(wanted *int32, actual int32, selector *metav1.LabelSelector) (*autoscalingv1.Scale, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, err
	}
	return &autoscalingv1.Scale{
		Spec:   autoscalingv1.ScaleSpec{Replicas: *wanted},
		Status: autoscalingv1.ScaleStatus{Replicas: actual, Selector: parsed.String()},
	}, nil
}

// selectorMatchesTemplate checks that a selector is valid and matches the template.
func (c *check) selectorMatchesTemplate(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	path := specPath().Child("selector")
	if c.required(path, selector != nil) {
		c.labelSelector(path, selector)
		if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			c.invalid(path, selector, "empty selector is invalid")
		}
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil && !parsed.Matches(labels.Set(template.Labels)) {
		c.invalid(specPath().Child("template", "metadata", "labels"), template.Labels, "`selector` does not match template `labels`")
	}
}

// longRunningTemplate checks the selector and template of a workload whose pods never finish.
func (c *check) longRunningTemplate(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	c.selectorMatchesTemplate(selector, template)
	path := specPath().Child("template")
	c.podTemplate(path, template)
	oneOf(c, path.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if template.Spec.ActiveDeadlineSeconds != nil {
		c.add(field.Forbidden(path.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds is not supported in this workload"))
	}
}

// validateReplicaCounts checks a workload's status.
func validateReplicaCounts(replicas, ready, available int32) field.ErrorList {
	if 0 <= available && available <= ready && ready <= replicas {
		return nil
	}
	var c check
	path := field.NewPath("status")
	notNegative(&c, path.Child("replicas"), &replicas)
	notNegative(&c, path.Child("readyReplicas"), &ready)
	notNegative(&c, path.Child("availableReplicas"), &available)
	if ready > replicas {
		c.invalid(path.Child("readyReplicas"), ready, "cannot be greater than status.replicas")
	}
	if available > min(ready, replicas) {
		c.invalid(path.Child("availableReplicas"), available, "cannot be greater than readyReplicas")
	}
	return c.errs
}

func deploymentHooks() hooks[appsv1.Deployment] {
	return hooks[appsv1.Deployment]{
		defaults: defaultDeployment, validate: validateDeployment,
		prepareStatus: func(d, old *appsv1.Deployment, _ rules.Cluster) { d.Labels = old.Labels },
		validateStatus: func(d, _ *appsv1.Deployment) field.ErrorList {
			return validateReplicaCounts(d.Status.Replicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas)
		},
		newGeneration: func(d, old *appsv1.Deployment) bool { return !maps.Equal(d.Annotations, old.Annotations) },
		scale: func(d *appsv1.Deployment) (*autoscalingv1.Scale, error) {
			return scaleOf(d.Spec.Replicas, d.Status.Replicas, d.Spec.Selector)
		},
	}
}

func defaultDeployment(d *appsv1.Deployment) {
	spec := &d.Spec
	setIfNil(&spec.Replicas, 1)
	setIfNil(&spec.RevisionHistoryLimit, 10)
	setIfNil(&spec.ProgressDeadlineSeconds, 600)
	setIfZero(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		setIfNil(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		setIfNil(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		setIfNil(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
	}
	defaultPodSpec(&spec.Template.Spec)
}

func validateDeployment(d, old *appsv1.Deployment) field.ErrorList {
	var c check
	spec, path := &d.Spec, specPath()
	if old != nil {
		immutable(&c, path.Child("selector"), &spec.Selector, &old.Spec.Selector)
	}
	notNegative(&c, path.Child("replicas"), spec.Replicas)
	notNegative(&c, path.Child("minReadySeconds"), &spec.MinReadySeconds)
	c.longRunningTemplate(spec.Selector, &spec.Template)
	oneOf(&c, path.Child("strategy"), spec.Strategy.Type, appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)
	if rolling, at := spec.Strategy.RollingUpdate, path.Child("strategy", "rollingUpdate"); rolling != nil {
		if spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			c.add(field.Forbidden(at, "may not be specified when strategy `type` is 'Recreate'"))
		} else if down, up := c.intOrPercent(at.Child("maxUnavailable"), rolling.MaxUnavailable), c.intOrPercent(at.Child("maxSurge"), rolling.MaxSurge); down == 0 && up == 0 {
			c.invalid(at.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
		}
	}
	return c.errs
}

func replicaSetHooks() hooks[appsv1.ReplicaSet] {
	return hooks[appsv1.ReplicaSet]{
		defaults: func(rs *appsv1.ReplicaSet) {
			setIfNil(&rs.Spec.Replicas, 1)
			defaultPodSpec(&rs.Spec.Template.Spec)
		},
		validate: func(rs, old *appsv1.ReplicaSet) field.ErrorList {
			var c check
			if old != nil {
				immutable(&c, specPath().Child("selector"), &rs.Spec.Selector, &old.Spec.Selector)
			}
			notNegative(&c, specPath().Child("replicas"), rs.Spec.Replicas)
			c.longRunningTemplate(rs.Spec.Selector, &rs.Spec.Template)
			return c.errs
		},
		validateStatus: func(rs, _ *appsv1.ReplicaSet) field.ErrorList {
			return validateReplicaCounts(rs.Status.Replicas, rs.Status.ReadyReplicas, rs.Status.AvailableReplicas)
		},
		scale: func(rs *appsv1.ReplicaSet) (*autoscalingv1.Scale, error) {
			return scaleOf(rs.Spec.Replicas, rs.Status.Replicas, rs.Spec.Selector)
		},
	}
}

func replicationControllerHooks() hooks[corev1.ReplicationController] {
	return hooks[corev1.ReplicationController]{
		defaults: func(rc *corev1.ReplicationController) {
			setIfNil(&rc.Spec.Replicas, 1)
			if t := rc.Spec.Template; t != nil {
				defaultPodSpec(&t.Spec)
				if len(rc.Spec.Selector) == 0 {
					rc.Spec.Selector = t.Labels
				}
				if len(rc.Labels) == 0 {
					rc.Labels = t.Labels
				}
			}
		},
		validate: func(rc, _ *corev1.ReplicationController) field.ErrorList {
			var c check
			notNegative(&c, specPath().Child("replicas"), rc.Spec.Replicas)
			c.required(specPath().Child("selector"), len(rc.Spec.Selector) > 0)
			if c.required(specPath().Child("template"), rc.Spec.Template != nil) && len(rc.Spec.Selector) > 0 {
				c.longRunningTemplate(&metav1.LabelSelector{MatchLabels: rc.Spec.Selector}, rc.Spec.Template)
			}
			return c.errs
		},
		scale: func(rc *corev1.ReplicationController) (*autoscalingv1.Scale, error) {
			return scaleOf(rc.Spec.Replicas, rc.Status.Replicas, &metav1.LabelSelector{MatchLabels: rc.Spec.Selector})
		},
	}
}

func daemonSetHooks() hooks[appsv1.DaemonSet] {
	return hooks[appsv1.DaemonSet]{
		defaults: defaultDaemonSet, prepare: prepareDaemonSet,
		prepareStatus: func(ds, old *appsv1.DaemonSet, _ rules.Cluster) {
			ds.Annotations = withEntry(ds.Annotations, appsv1.DeprecatedTemplateGeneration, old.Annotations[appsv1.DeprecatedTemplateGeneration])
		},
		validate: func(ds, old *appsv1.DaemonSet) field.ErrorList {
			var c check
			if old != nil {
				immutable(&c, specPath().Child("selector"), &ds.Spec.Selector, &old.Spec.Selector)
			}
			c.longRunningTemplate(ds.Spec.Selector, &ds.Spec.Template)
			// For a DaemonSet, a real server reports a missing selector only as one that does not match the template.
			return c.errs.Filter(func(err error) bool { return err.Error() == "spec.selector: Required value" })
		},
	}
}

func defaultDaemonSet(ds *appsv1.DaemonSet) {
	if _, ok := ds.Annotations[appsv1.DeprecatedTemplateGeneration]; !ok {
		ds.Annotations = withEntry(ds.Annotations, appsv1.DeprecatedTemplateGeneration, "0")
	}
	strategy := &ds.Spec.UpdateStrategy
	setIfZero(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		setIfNil(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		setIfNil(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		setIfNil(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
	setIfNil(&ds.Spec.RevisionHistoryLimit, 10)
	defaultPodSpec(&ds.Spec.Template.Spec)
}

// prepareDaemonSet counts the template's changes in an annotation.
func prepareDaemonSet(ds, old *appsv1.DaemonSet, _ rules.Cluster) error {
	const key = appsv1.DeprecatedTemplateGeneration
	count := max(1, intstr.Parse(ds.Annotations[key]).IntVal)
	if old != nil {
		count = intstr.Parse(old.Annotations[key]).IntVal
		if !shape.Equal(&ds.Spec.Template, &old.Spec.Template) {
			count++
		}
	}
	ds.Annotations = withEntry(ds.Annotations, key, new(intstr.FromInt32(count)).String())
	return nil
}

func validateRevision(r, old *appsv1.ControllerRevision) field.ErrorList {
	var c check
	notNegative(&c, field.NewPath("revision"), &r.Revision)
	if old != nil {
		immutable(&c, field.NewPath("data"), &r.Data, &old.Data)
	}
	return c.errs
}
