package kubelet

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"
)

// checkUser refuses a container that has both runAsNonRoot and the user ID 0.
func checkUser(pod *corev1.Pod, spec *corev1.Container) error {
	shared, own := ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}), ptr.Deref(spec.SecurityContext, corev1.SecurityContext{})
	if user := cmp.Or(own.RunAsUser, shared.RunAsUser); user != nil && *user == 0 && ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) {
		return errors.New("container's runAsUser breaks non-root policy")
	}
	return nil
}

// hasUnsafeSysctl applies the baseline Pod Security Standard, which allows the same sysctls as a default kubelet.
func hasUnsafeSysctl(pod *corev1.Pod) bool {
	if pod.Spec.SecurityContext == nil || len(pod.Spec.SecurityContext.Sysctls) == 0 {
		return false
	}
	versions := policy.CheckSysctls().Versions
	return !versions[len(versions)-1].CheckPod(&pod.ObjectMeta, &pod.Spec).Allowed
}
