package builtin

import (
	"encoding/json"
	"maps"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

// autoscaling/v1 uses annotations for the fields that it lacks, so that its clients do not lose them.
const (
	metricsAnnotation    = "autoscaling.alpha.kubernetes.io/metrics"
	behaviorAnnotation   = "autoscaling.alpha.kubernetes.io/behavior"
	conditionsAnnotation = "autoscaling.alpha.kubernetes.io/conditions"
)

func autoscalerHooks() hooks[autoscalingv2.HorizontalPodAutoscaler] {
	return hooks[autoscalingv2.HorizontalPodAutoscaler]{defaults: defaultAutoscaler, validate: validateAutoscaler, convert: autoscalerFromV1}
}

func oldAutoscalerHooks() hooks[autoscalingv1.HorizontalPodAutoscaler] {
	keep := func(hpa, old *autoscalingv1.HorizontalPodAutoscaler, key string) {
		if old != nil && old.Annotations[key] != "" {
			hpa.Annotations = withEntry(hpa.Annotations, key, old.Annotations[key])
		} else {
			hpa.Annotations = withoutKeys(hpa.Annotations, key)
		}
	}
	return hooks[autoscalingv1.HorizontalPodAutoscaler]{
		defaults: func(hpa *autoscalingv1.HorizontalPodAutoscaler) { setIfNil(&hpa.Spec.MinReplicas, 1) },
		convert:  autoscalerToV1,
		validate: func(hpa, _ *autoscalingv1.HorizontalPodAutoscaler) field.ErrorList {
			return validateAutoscaler(autoscalerFromV1(hpa), nil)
		},
		// Some annotations hold spec and others status. A write to one part must not change the annotations of the other.
		prepare: func(hpa, old *autoscalingv1.HorizontalPodAutoscaler, _ rules.Cluster) error {
			keep(hpa, old, conditionsAnnotation)
			return nil
		},
		prepareStatus: func(hpa, old *autoscalingv1.HorizontalPodAutoscaler, _ rules.Cluster) {
			keep(hpa, old, metricsAnnotation)
			keep(hpa, old, behaviorAnnotation)
		},
	}
}

func withoutKeys(m map[string]string, keys ...string) map[string]string {
	m = maps.Clone(m)
	for _, key := range keys {
		delete(m, key)
	}
	if len(m) == 0 {
		return nil
	}
	return m
}

func defaultAutoscaler(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	setIfNil(&hpa.Spec.MinReplicas, 1)
	if len(hpa.Spec.Metrics) == 0 {
		hpa.Spec.Metrics = []autoscalingv2.MetricSpec{cpuMetric(new(int32(80)))}
	}
	if behavior := hpa.Spec.Behavior; behavior != nil {
		double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
		defaultScaling(&behavior.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double)
		setIfNil(&behavior.ScaleUp.StabilizationWindowSeconds, 0)
		defaultScaling(&behavior.ScaleDown, double)
	}
}

func defaultScaling(scaling **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	setIfNil(scaling, autoscalingv2.HPAScalingRules{})
	setIfNil(&(*scaling).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if (*scaling).Policies == nil {
		(*scaling).Policies = policies
	}
}

func validateAutoscaler(hpa, _ *autoscalingv2.HorizontalPodAutoscaler) field.ErrorList {
	var c check
	spec, path := &hpa.Spec, specPath()
	c.required(path.Child("scaleTargetRef", "kind"), spec.ScaleTargetRef.Kind != "")
	c.required(path.Child("scaleTargetRef", "name"), spec.ScaleTargetRef.Name != "")
	if *spec.MinReplicas < 1 {
		c.invalid(path.Child("minReplicas"), *spec.MinReplicas, "must be greater than or equal to 1")
	}
	if spec.MaxReplicas < max(1, *spec.MinReplicas) {
		c.invalid(path.Child("maxReplicas"), spec.MaxReplicas, "must be greater than 0, and greater than or equal to `minReplicas`")
	}
	return c.errs
}

func cpuMetric(percent *int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{
		Type:     autoscalingv2.ResourceMetricSourceType,
		Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: metricTarget(percent, nil, nil)},
	}
}

func autoscalerFromV1(obj rules.Object) *autoscalingv2.HorizontalPodAutoscaler {
	in := obj.(*autoscalingv1.HorizontalPodAutoscaler)
	out := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: in.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(in.Spec.ScaleTargetRef), MinReplicas: in.Spec.MinReplicas, MaxReplicas: in.Spec.MaxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			ObservedGeneration: in.Status.ObservedGeneration, LastScaleTime: in.Status.LastScaleTime,
			CurrentReplicas: in.Status.CurrentReplicas, DesiredReplicas: in.Status.DesiredReplicas,
		},
	}
	out.Annotations = withoutKeys(in.Annotations, metricsAnnotation, behaviorAnnotation, conditionsAnnotation)
	// A real server passes over an annotation that it cannot read.
	var others []autoscalingv1.MetricSpec
	_ = json.Unmarshal([]byte(in.Annotations[metricsAnnotation]), &others)
	_ = json.Unmarshal([]byte(in.Annotations[behaviorAnnotation]), &out.Spec.Behavior)
	_ = json.Unmarshal([]byte(in.Annotations[conditionsAnnotation]), &out.Status.Conditions)
	for _, metric := range others {
		out.Spec.Metrics = append(out.Spec.Metrics, metricFromV1(metric))
	}
	if percent := in.Spec.TargetCPUUtilizationPercentage; percent != nil {
		out.Spec.Metrics = append(out.Spec.Metrics, cpuMetric(percent))
	}
	if percent := in.Status.CurrentCPUUtilizationPercentage; percent != nil {
		out.Status.CurrentMetrics = []autoscalingv2.MetricStatus{{
			Type:     autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricStatus{Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: percent}},
		}}
	}
	return out
}

func autoscalerToV1(obj rules.Object) *autoscalingv1.HorizontalPodAutoscaler {
	in := obj.(*autoscalingv2.HorizontalPodAutoscaler)
	out := &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: in.ObjectMeta,
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(in.Spec.ScaleTargetRef), MinReplicas: in.Spec.MinReplicas, MaxReplicas: in.Spec.MaxReplicas,
		},
		Status: autoscalingv1.HorizontalPodAutoscalerStatus{
			ObservedGeneration: in.Status.ObservedGeneration, LastScaleTime: in.Status.LastScaleTime,
			CurrentReplicas: in.Status.CurrentReplicas, DesiredReplicas: in.Status.DesiredReplicas,
		},
	}
	var others []autoscalingv1.MetricSpec
	for _, metric := range in.Spec.Metrics {
		if r := metric.Resource; r != nil && r.Name == corev1.ResourceCPU && r.Target.AverageUtilization != nil {
			setIfZero(&out.Spec.TargetCPUUtilizationPercentage, r.Target.AverageUtilization)
		} else {
			others = append(others, metricToV1(metric))
		}
	}
	for _, metric := range in.Status.CurrentMetrics {
		if r := metric.Resource; r != nil && r.Name == corev1.ResourceCPU {
			out.Status.CurrentCPUUtilizationPercentage = r.Current.AverageUtilization
		}
	}
	annotate(out, metricsAnnotation, others)
	annotate(out, behaviorAnnotation, in.Spec.Behavior)
	annotate(out, conditionsAnnotation, in.Status.Conditions)
	return out
}

func annotate[T any](hpa *autoscalingv1.HorizontalPodAutoscaler, key string, value T) {
	// What was decoded from JSON can be encoded again.
	if data, _ := json.Marshal(value); string(data) != "null" {
		hpa.Annotations = withEntry(hpa.Annotations, key, string(data))
	}
}

func metricTarget(percent *int32, average, value *resource.Quantity) autoscalingv2.MetricTarget {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, AverageUtilization: percent, AverageValue: average, Value: value}
	if percent != nil {
		target.Type = autoscalingv2.UtilizationMetricType
	} else if average != nil {
		target.Type = autoscalingv2.AverageValueMetricType
	}
	return target
}

func metricFromV1(in autoscalingv1.MetricSpec) autoscalingv2.MetricSpec {
	out := autoscalingv2.MetricSpec{Type: autoscalingv2.MetricSourceType(in.Type)}
	if m := in.Resource; m != nil {
		out.Resource = &autoscalingv2.ResourceMetricSource{Name: m.Name, Target: metricTarget(m.TargetAverageUtilization, m.TargetAverageValue, nil)}
	}
	if m := in.ContainerResource; m != nil {
		out.ContainerResource = &autoscalingv2.ContainerResourceMetricSource{
			Name: m.Name, Container: m.Container, Target: metricTarget(m.TargetAverageUtilization, m.TargetAverageValue, nil),
		}
	}
	if m := in.Pods; m != nil {
		out.Pods = &autoscalingv2.PodsMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.Selector}, Target: metricTarget(nil, &m.TargetAverageValue, nil),
		}
	}
	if m := in.Object; m != nil {
		out.Object = &autoscalingv2.ObjectMetricSource{
			DescribedObject: autoscalingv2.CrossVersionObjectReference(m.Target),
			Metric:          autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.Selector}, Target: metricTarget(nil, m.AverageValue, &m.TargetValue),
		}
	}
	if m := in.External; m != nil {
		out.External = &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.MetricSelector}, Target: metricTarget(nil, m.TargetAverageValue, m.TargetValue),
		}
	}
	return out
}

func metricToV1(in autoscalingv2.MetricSpec) autoscalingv1.MetricSpec {
	out := autoscalingv1.MetricSpec{Type: autoscalingv1.MetricSourceType(in.Type)}
	if m := in.Resource; m != nil {
		out.Resource = &autoscalingv1.ResourceMetricSource{Name: m.Name, TargetAverageUtilization: m.Target.AverageUtilization, TargetAverageValue: m.Target.AverageValue}
	}
	if m := in.ContainerResource; m != nil {
		out.ContainerResource = &autoscalingv1.ContainerResourceMetricSource{
			Name: m.Name, Container: m.Container, TargetAverageUtilization: m.Target.AverageUtilization, TargetAverageValue: m.Target.AverageValue,
		}
	}
	if m := in.Pods; m != nil {
		out.Pods = &autoscalingv1.PodsMetricSource{MetricName: m.Metric.Name, Selector: m.Metric.Selector, TargetAverageValue: ptr.Deref(m.Target.AverageValue, resource.Quantity{})}
	}
	if m := in.Object; m != nil {
		out.Object = &autoscalingv1.ObjectMetricSource{
			Target: autoscalingv1.CrossVersionObjectReference(m.DescribedObject), MetricName: m.Metric.Name, Selector: m.Metric.Selector,
			TargetValue: ptr.Deref(m.Target.Value, resource.Quantity{}), AverageValue: m.Target.AverageValue,
		}
	}
	if m := in.External; m != nil {
		out.External = &autoscalingv1.ExternalMetricSource{
			MetricName: m.Metric.Name, MetricSelector: m.Metric.Selector, TargetValue: m.Target.Value, TargetAverageValue: m.Target.AverageValue,
		}
	}
	return out
}
