// Package spec checks what the schema of a NodeRollout cannot, and prepares it for use.
package spec

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
)

// Spec is the usable form of a rollout's spec.
type Spec struct {
	// Source is the spec that was compiled.
	Source *v1alpha1.NodeRolloutSpec
	// Nodes matches nothing if the selector is invalid.
	Nodes   labels.Selector
	Windows Windows
	// Invalid lists everything that is wrong with the spec.
	Invalid error
}

// Compile checks a spec and prepares it.
func Compile(s *v1alpha1.NodeRolloutSpec) Spec {
	var problems []string
	report := func(field string, err error) {
		if err != nil {
			problems = append(problems, fmt.Sprintf("spec.%s: %v", field, err))
		}
	}
	nodes, err := Selector(&s.NodeSelector)
	report("nodeSelector", err)
	_, err = Selector(s.ProtectedPods)
	report("protectedPods", err)
	report("installer", checkContainer(&s.Installer))
	report("skipIf", checkContainer(s.SkipIf))
	report("gate", checkContainer(s.Gate))
	report("verify", checkContainer(s.Verify))
	report("config", checkConfig(s.Config))
	for _, glob := range slices.Sorted(maps.Keys(s.ConfigInterrupts)) {
		_, err := path.Match(glob, "")
		report(fmt.Sprintf("configInterrupts[%q]", glob), err)
	}
	if s.TopologyKey != "" {
		report("topologyKey", joined(validation.IsQualifiedName(s.TopologyKey)))
	}
	for _, key := range s.StartupTaints {
		report(fmt.Sprintf("startupTaints[%q]", key), checkStartupTaint(key))
	}
	windows := make(Windows, len(s.Windows))
	for i, w := range s.Windows {
		windows[i], err = parseWindow(w)
		report(fmt.Sprintf("windows[%d]", i), err)
	}
	return Spec{Source: s, Nodes: nodes, Windows: windows, Invalid: joined(problems)}
}

// Selector converts a label selector. An invalid or nil one matches nothing.
func Selector(s *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err == nil {
		return selector, nil
	}
	// The library reports whichever bad label its map yields first, and status must not vary.
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		if _, err := labels.ValidatedSelectorFromSet(labels.Set{key: s.MatchLabels[key]}); err != nil {
			return labels.Nothing(), err
		}
	}
	return labels.Nothing(), err
}

func checkConfig(config map[string]string) error {
	size := 0
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if err := joined(validation.IsConfigMapKey(key)); err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		size += len(config[key])
	}
	if size > corev1.MaxSecretSize {
		return fmt.Errorf("it has %d bytes, and a ConfigMap holds at most %d", size, corev1.MaxSecretSize)
	}
	return nil
}

// checkStartupTaint refuses the taints whose removal would overrule Kubernetes, an autoscaler or the operator itself.
func checkStartupTaint(key string) error {
	if strings.HasPrefix(key, "node.kubernetes.io/") || strings.Contains(key, "quorate.dev/") || kube.IsRemovalTaint(corev1.Taint{Key: key}) {
		return errors.New("this taint is managed by Kubernetes, an autoscaler or the operator, so a rollout may not remove it")
	}
	return joined(validation.IsQualifiedName(key))
}

func joined(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

// Budget is how many of the given number of nodes may be worked on at once.
func Budget(maxUnavailable *intstr.IntOrString, nodes int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(maxUnavailable, nodes, false)
	if err != nil {
		return 1
	}
	return max(n, 1)
}
