package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// placement validates a pod's affinity and topology spread constraints, which the scheduler model assumes to be well formed.
func (c *check) placement(path *field.Path, spec *corev1.PodSpec) {
	for i := range spec.TopologySpreadConstraints {
		c.spread(path.Child("topologySpreadConstraints").Index(i), &spec.TopologySpreadConstraints[i], spec.TopologySpreadConstraints[i+1:])
	}
	if spec.Affinity == nil {
		return
	}
	path = path.Child("affinity")
	c.nodeAffinity(path.Child("nodeAffinity"), spec.Affinity.NodeAffinity)
	c.podAffinity(path.Child("podAffinity"), spec.Affinity.PodAffinity)
	c.podAffinity(path.Child("podAntiAffinity"), (*corev1.PodAffinity)(spec.Affinity.PodAntiAffinity))
}

const requiredTerms, preferredTerms = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"

func (c *check) spread(path *field.Path, s *corev1.TopologySpreadConstraint, later []corev1.TopologySpreadConstraint) {
	if s.MaxSkew <= 0 {
		c.invalid(path.Child("maxSkew"), s.MaxSkew, "must be greater than zero")
	}
	c.required(path.Child("topologyKey"), s.TopologyKey != "")
	oneOf(c, path.Child("whenUnsatisfiable"), s.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	if s.MinDomains != nil && (*s.MinDomains <= 0 || s.WhenUnsatisfiable != corev1.DoNotSchedule) {
		c.invalid(path.Child("minDomains"), *s.MinDomains, "must be greater than zero, and needs whenUnsatisfiable=DoNotSchedule")
	}
	if slices.ContainsFunc(later, func(o corev1.TopologySpreadConstraint) bool {
		return o.TopologyKey == s.TopologyKey && o.WhenUnsatisfiable == s.WhenUnsatisfiable
	}) {
		c.add(field.Duplicate(path.Child("{topologyKey, whenUnsatisfiable}"), s.TopologyKey))
	}
	c.labelSelector(path.Child("labelSelector"), s.LabelSelector)
}

func (c *check) nodeAffinity(path *field.Path, a *corev1.NodeAffinity) {
	if a == nil {
		return
	}
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := path.Child(requiredTerms, "nodeSelectorTerms")
		c.required(at, len(required.NodeSelectorTerms) > 0)
		for i, term := range required.NodeSelectorTerms {
			c.nodeExpressions(at.Index(i), term.MatchExpressions)
		}
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		c.weight(at, term.Weight)
		c.nodeExpressions(at.Child("preference"), term.Preference.MatchExpressions)
	}
}

func (c *check) nodeExpressions(path *field.Path, expressions []corev1.NodeSelectorRequirement) {
	for i, e := range expressions {
		switch at := path.Child("matchExpressions").Index(i); e.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			c.required(at.Child("values"), len(e.Values) > 0)
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			c.required(at.Child("values"), len(e.Values) == 1)
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			if len(e.Values) > 0 {
				c.add(field.Forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"))
			}
		default:
			c.invalid(at.Child("operator"), e.Operator, "not a valid selector operator")
		}
	}
}

func (c *check) podAffinity(path *field.Path, a *corev1.PodAffinity) {
	if a == nil {
		return
	}
	for i := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		c.affinityTerm(path.Child(requiredTerms).Index(i), &a.RequiredDuringSchedulingIgnoredDuringExecution[i])
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		c.weight(at, term.Weight)
		c.affinityTerm(at.Child("podAffinityTerm"), &term.PodAffinityTerm)
	}
}

func (c *check) affinityTerm(path *field.Path, term *corev1.PodAffinityTerm) {
	c.required(path.Child("topologyKey"), term.TopologyKey != "")
	c.labelSelector(path.Child("labelSelector"), term.LabelSelector)
	c.labelSelector(path.Child("namespaceSelector"), term.NamespaceSelector)
}

func (c *check) weight(path *field.Path, weight int32) {
	if weight < 1 || weight > 100 {
		c.invalid(path.Child("weight"), weight, "must be in the range 1-100")
	}
}

func (c *check) labelSelector(path *field.Path, selector *metav1.LabelSelector) {
	c.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
}
