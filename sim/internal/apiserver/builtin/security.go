package builtin

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// standards are the Pod Security Standards as of the release that the simulator follows.
var standards = sync.OnceValues(func() (policy.Evaluator, error) {
	return policy.NewEvaluator(policy.DefaultChecks(), new(security.MajorMinorVersion(1, 34)))
})

// defaultSecurityPolicy is a cluster's default, which enforces nothing and exempts nobody.
func defaultSecurityPolicy() security.Policy {
	open := security.LevelVersion{Level: security.LevelPrivileged, Version: security.LatestVersion()}
	return security.Policy{Enforce: open, Audit: open, Warn: open}
}

// checkSecurity checks a new pod, or a pod that gets a new image, against the level that its namespace enforces.
func checkSecurity(pod, old *corev1.Pod, cluster rules.Cluster) error {
	sameImage := func(a, b corev1.Container) bool { return a.Image == b.Image }
	if old != nil && slices.EqualFunc(pod.Spec.Containers, old.Spec.Containers, sameImage) && slices.EqualFunc(pod.Spec.InitContainers, old.Spec.InitContainers, sameImage) {
		return nil
	}
	ns := cluster.Get(kube.Key{Kind: kube.NamespaceKind, Name: pod.Namespace})
	if ns == nil {
		return nil
	}
	// Labels that cannot be read give the strictest level.
	wanted, _ := security.PolicyToEvaluate(ns.GetLabels(), defaultSecurityPolicy())
	if wanted.Enforce.Level == security.LevelPrivileged {
		return nil
	}
	evaluator, err := standards()
	if err != nil {
		return err
	}
	if result := policy.AggregateCheckResults(evaluator.EvaluatePod(wanted.Enforce, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		return fmt.Errorf("violates PodSecurity %q: %s", wanted.Enforce, result.ForbiddenDetail())
	}
	return nil
}

// admitSecurityLabels refuses a level or a version that does not exist, unless the namespace had it already.
func admitSecurityLabels(ns, old *corev1.Namespace, _ rules.Cluster) error {
	_, errs := security.PolicyToEvaluate(ns.Labels, defaultSecurityPolicy())
	if len(errs) == 0 {
		return nil
	}
	if old != nil {
		if _, before := security.PolicyToEvaluate(old.Labels, defaultSecurityPolicy()); reflect.DeepEqual(errs, before) {
			return nil
		}
	}
	return apierrors.NewInvalid(kube.NamespaceKind, ns.Name, errs)
}
