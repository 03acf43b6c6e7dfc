package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

func defaultLimitRange(r *corev1.LimitRange) {
	for i := range r.Spec.Limits {
		if item := &r.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
			fill(&item.Default, item.Max)
			fill(&item.DefaultRequest, item.Default)
			fill(&item.DefaultRequest, item.Min)
		}
	}
}

// fill adds the entries that a list lacks, and returns their names. It replaces the list, which may be shared, with a copy.
func fill(list *corev1.ResourceList, from corev1.ResourceList) (added []string) {
	for name := range from {
		if _, ok := (*list)[name]; !ok {
			added = append(added, string(name))
		}
	}
	if len(added) > 0 {
		filled := maps.Clone(from)
		maps.Copy(filled, *list)
		*list = filled
	}
	slices.Sort(added)
	return added
}

func limitsIn(namespace string, cluster rules.Cluster) (items []corev1.LimitRangeItem) {
	for _, obj := range cluster.List(schema.GroupKind{Kind: "LimitRange"}, namespace, nil) {
		items = append(items, obj.(*corev1.LimitRange).Spec.Limits...)
	}
	return items
}

// defaultLimits gives a new pod's containers the defaults of its namespace's LimitRanges.
func defaultLimits(pod *corev1.Pod, cluster rules.Cluster) {
	for _, item := range limitsIn(pod.Namespace, cluster) {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		var done []string
		editContainers(&pod.Spec, func(c *corev1.Container, init bool) {
			whom := "container " + c.Name
			if init {
				whom = "init " + whom
			}
			if names := fill(&c.Resources.Requests, item.DefaultRequest); len(names) > 0 {
				done = append(done, strings.Join(names, ", ")+" request for "+whom)
			}
			if names := fill(&c.Resources.Limits, item.Default); len(names) > 0 {
				done = append(done, strings.Join(names, ", ")+" limit for "+whom)
			}
		})
		if len(done) > 0 {
			pod.Annotations = withEntry(pod.Annotations, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(done, "; "))
		}
	}
}

func checkPodLimits(pod *corev1.Pod, cluster rules.Cluster) error {
	var errs []error
	for _, item := range limitsIn(pod.Namespace, cluster) {
		switch item.Type {
		case corev1.LimitTypeContainer:
			for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
				errs = append(errs, outOfRange(&item, c.Resources.Requests, c.Resources.Limits)...)
			}
		case corev1.LimitTypePod:
			opts := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
			errs = append(errs, outOfRange(&item, resourcehelper.PodRequests(pod, opts), resourcehelper.PodLimits(pod, opts))...)
		default:
		}
	}
	return utilerrors.NewAggregate(errs)
}

func checkClaimLimits(claim *corev1.PersistentVolumeClaim, cluster rules.Cluster) error {
	var errs []error
	for _, item := range limitsIn(claim.Namespace, cluster) {
		if item.Type == corev1.LimitTypePersistentVolumeClaim && claim.DeletionTimestamp == nil {
			errs = append(errs, outOfRange(&item, claim.Spec.Resources.Requests, nil)...)
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), claim.Name, utilerrors.NewAggregate(errs))
}

// amounts are the requests or the limits of a container, a pod or a claim.
type amounts struct {
	name string
	list corev1.ResourceList
}

// outOfRange words its errors as a real server does, since they end up in conditions.
func outOfRange(item *corev1.LimitRangeItem, requests, limits corev1.ResourceList) []error {
	request, limit := amounts{"request", requests}, amounts{"limit", limits}
	errs := checkBounds("minimum", -1, item.Type, item.Min, request, limit)
	if item.Type == corev1.LimitTypePersistentVolumeClaim {
		return append(errs, checkBounds("maximum", 1, item.Type, item.Max, request, limit)...)
	}
	errs = append(errs, checkBounds("maximum", 1, item.Type, item.Max, limit, request)...)
	for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
		most, low, high := item.MaxLimitRequestRatio[name], requests[name], limits[name]
		rule := fmt.Sprintf("%s max limit to request ratio per %s is %s", name, item.Type, &most)
		switch ratio := float64(high.MilliValue()) / float64(low.MilliValue()); {
		case low.IsZero():
			errs = append(errs, fmt.Errorf("%s, but no request is specified or request is 0", rule))
		case high.IsZero():
			errs = append(errs, fmt.Errorf("%s, but no limit is specified or limit is 0", rule))
		case ratio*1000 > float64(most.MilliValue()):
			errs = append(errs, fmt.Errorf("%s, but provided ratio is %f", rule, ratio))
		}
	}
	return errs
}

// checkBounds checks two lists of amounts against bounds. Only the list required must have an amount for each bound.
func checkBounds(extreme string, sign int, of corev1.LimitType, bounds corev1.ResourceList, required, optional amounts) (errs []error) {
	for _, name := range slices.Sorted(maps.Keys(bounds)) {
		bound := bounds[name]
		rule := fmt.Sprintf("%s %s usage per %s is %s", extreme, name, of, &bound)
		if _, given := required.list[name]; !given {
			errs = append(errs, fmt.Errorf("%s.  No %s is specified", rule, required.name))
			continue
		}
		for _, a := range []amounts{required, optional} {
			if amount, given := a.list[name]; given && amount.Cmp(bound) == sign {
				errs = append(errs, fmt.Errorf("%s, but %s is %s", rule, a.name, &amount))
				break
			}
		}
	}
	return errs
}
