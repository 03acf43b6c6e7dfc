package dump

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	labelPodSecurity      = "pod-security.kubernetes.io/enforce"
	annotationLimitRanger = "kubernetes.io/limit-ranger"
)

var (
	quotaKind      = schema.GroupKind{Kind: "ResourceQuota"}
	limitRangeKind = schema.GroupKind{Kind: "LimitRange"}
)

// liftPolicies removes a namespace's admission policies if its pods show that a mutating webhook edits them. No webhook
// runs in a rehearsal, so the policies would refuse replacements that the real cluster admits.
func (d *Dump) liftPolicies() {
	for _, pod := range all[*corev1.Pod](d, "Pod") {
		template := d.templateOf(pod)
		if template == nil {
			continue
		}
		if ns := d.get("Namespace", "", pod.Namespace); ns != nil {
			if level := ns.GetLabels()[labelPodSecurity]; level != "" && level != "privileged" && securityDiffers(&pod.Spec, template) {
				delete(ns.GetLabels(), labelPodSecurity)
				d.assume("Pod Security admits every pod where something rewrites security contexts", ns)
			}
		}
		ranges := d.store.List(limitRangeKind, pod.Namespace, nil)
		policies := slices.Concat(ranges, d.store.List(quotaKind, pod.Namespace, nil))
		if defaulted := len(ranges) > 0 && pod.Annotations[annotationLimitRanger] != ""; len(policies) > 0 && resourcesDiffer(&pod.Spec, template, defaulted) {
			for _, policy := range policies {
				d.store.Put(kube.KeyOf(policy), nil)
				d.assume("Quotas and limit ranges admit every pod where something rewrites resources", policy)
			}
		}
	}
}

// templateOf returns what a pod's controller would replace it with, if the dump says.
func (d *Dump) templateOf(pod *corev1.Pod) *corev1.PodSpec {
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		return podSpecOf(d.ownerOf(pod, ref))
	}
	return nil
}

func securityDiffers(pod, template *corev1.PodSpec) bool {
	var none corev1.PodSecurityContext
	return !equality.Semantic.DeepEqual(ptr.Deref(pod.SecurityContext, none), ptr.Deref(template.SecurityContext, none)) ||
		anyContainer(pod, template, func(got, asked *corev1.Container) bool {
			return !equality.Semantic.DeepEqual(got.SecurityContext, asked.SecurityContext)
		})
}

// resourcesDiffer allows for a request that was copied from its limit, and for what a limit range has filled in.
func resourcesDiffer(pod, template *corev1.PodSpec, defaulted bool) bool {
	differs := func(got corev1.ResourceList, sources ...corev1.ResourceList) bool {
		for name, amount := range got {
			i := slices.IndexFunc(sources, func(source corev1.ResourceList) bool { _, ok := source[name]; return ok })
			if i < 0 && !defaulted || i >= 0 && !amount.Equal(sources[i][name]) {
				return true
			}
		}
		return false
	}
	return anyContainer(pod, template, func(got, asked *corev1.Container) bool {
		return differs(got.Resources.Limits, asked.Resources.Limits) || differs(got.Resources.Requests, asked.Resources.Requests, asked.Resources.Limits)
	})
}

// anyContainer passes over injected sidecars, since a replacement that lacks them is only easier to admit.
func anyContainer(pod, template *corev1.PodSpec, differs func(got, asked *corev1.Container) bool) bool {
	running := slices.Concat(pod.InitContainers, pod.Containers)
	return slices.ContainsFunc(slices.Concat(template.InitContainers, template.Containers), func(asked corev1.Container) bool {
		i := slices.IndexFunc(running, func(c corev1.Container) bool { return c.Name == asked.Name })
		return i >= 0 && differs(&running[i], &asked)
	})
}
