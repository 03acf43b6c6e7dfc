package builtin

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

const highestUserPriority = 1_000_000_000

// systemPriority is the value of a class that every cluster has, or 0 for any other name.
func systemPriority(name string) int32 {
	switch name {
	case "system-cluster-critical":
		return 2_000_000_000
	case "system-node-critical":
		return 2_000_001_000
	}
	return 0
}

func priorityClassHooks() hooks[schedulingv1.PriorityClass] {
	return hooks[schedulingv1.PriorityClass]{
		defaults: func(class *schedulingv1.PriorityClass) {
			setIfNil(&class.PreemptionPolicy, corev1.PreemptLowerPriority)
		},
		validate: validatePriorityClass, admitValidating: admitPriorityClass,
	}
}

func validatePriorityClass(class, old *schedulingv1.PriorityClass) field.ErrorList {
	var c check
	value, policy := field.NewPath("value"), field.NewPath("preemptionPolicy")
	switch system := strings.HasPrefix(class.Name, "system-"); {
	case old != nil:
		if class.Value != old.Value {
			c.add(field.Forbidden(value, "may not be changed in an update."))
		}
		immutable(&c, policy, &class.PreemptionPolicy, &old.PreemptionPolicy)
	case system && (class.Value == 0 || class.Value != systemPriority(class.Name)):
		c.add(field.Forbidden(field.NewPath("metadata", "name"), "priority class names with 'system-' prefix are reserved for system use only"))
	case !system && class.Value > highestUserPriority:
		c.add(field.Forbidden(value, fmt.Sprint("maximum allowed value of a user defined priority is ", highestUserPriority)))
	}
	oneOf(&c, policy, *class.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	return c.errs
}

func admitPriorityClass(class, _ *schedulingv1.PriorityClass, cluster rules.Cluster) error {
	if other := priorityClass("", cluster); class.GlobalDefault && other != nil && other.Name != class.Name {
		return apierrors.NewForbidden(schedulingv1.Resource("priorityclasses"), class.Name,
			fmt.Errorf("PriorityClass %s is already marked as default. Only one default can exist", other.Name))
	}
	return nil
}

func admitPriority(spec *corev1.PodSpec, cluster rules.Cluster) error {
	name := spec.PriorityClassName
	value, policy := systemPriority(name), corev1.PreemptLowerPriority
	if class := priorityClass(name, cluster); value == 0 && class != nil {
		spec.PriorityClassName, value, policy = class.Name, class.Value, *class.PreemptionPolicy
	} else if value == 0 && name != "" {
		return fmt.Errorf("no PriorityClass with name %s was found", name)
	}
	if spec.Priority != nil && *spec.Priority != value {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; priority admission controller computed %d from the given PriorityClass name", *spec.Priority, value)
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != policy {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; priority admission controller computed %s from the given PriorityClass name", *spec.PreemptionPolicy, policy)
	}
	spec.Priority, spec.PreemptionPolicy = &value, &policy
	return nil
}

// priorityClass finds a class by name, or the lowest default one for "".
func priorityClass(name string, cluster rules.Cluster) (found *schedulingv1.PriorityClass) {
	for _, obj := range cluster.List(schema.GroupKind{Group: schedulingv1.GroupName, Kind: "PriorityClass"}, "", nil) {
		class := obj.(*schedulingv1.PriorityClass)
		if class.Name == name || name == "" && class.GlobalDefault && (found == nil || class.Value < found.Value) {
			found = class
		}
	}
	return found
}
