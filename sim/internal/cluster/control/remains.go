package control

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// remainingContent is what is still in a deleted namespace after an attempt to empty it.
type remainingContent struct {
	// resources and finalizers count objects.
	resources, finalizers map[string]int
	failures              []error
}

// conditions describes the content in the words of the real controller, which people and operators search for.
func (r *remainingContent) conditions(old []corev1.NamespaceCondition, now metav1.Time) []corev1.NamespaceCondition {
	all := slices.Clone(old)
	set := func(t corev1.NamespaceConditionType, holds bool, reason, message string) {
		i := slices.IndexFunc(all, func(c corev1.NamespaceCondition) bool { return c.Type == t })
		if i < 0 {
			i, all = len(all), append(all, corev1.NamespaceCondition{Type: t})
		}
		if status := model.Status(holds); all[i].Status != status {
			all[i].Status, all[i].LastTransitionTime = status, now
		}
		all[i].Reason, all[i].Message = reason, message
	}
	set(corev1.NamespaceDeletionDiscoveryFailure, false, "ResourcesDiscovered", "All resources successfully discovered")
	set(corev1.NamespaceDeletionGVParsingFailure, false, "ParsedGroupVersions", "All legacy kube types successfully parsed")
	if len(r.failures) > 0 {
		set(corev1.NamespaceDeletionContentFailure, true, "ContentDeletionFailed", fmt.Sprintf("Failed to delete all resource types, %d remaining: %s",
			len(r.failures), strings.ReplaceAll(errors.Join(r.failures...).Error(), "\n", ", ")))
	} else {
		set(corev1.NamespaceDeletionContentFailure, false, "ContentDeleted", "All content successfully deleted, may be waiting on finalization")
	}
	if len(r.resources) > 0 {
		set(corev1.NamespaceContentRemaining, true, "SomeResourcesRemain", "Some resources are remaining: "+instances(r.resources, "has"))
	} else {
		set(corev1.NamespaceContentRemaining, false, "ContentRemoved", "All content successfully removed")
	}
	if len(r.finalizers) > 0 {
		set(corev1.NamespaceFinalizersRemaining, true, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: "+instances(r.finalizers, "in"))
	} else {
		set(corev1.NamespaceFinalizersRemaining, false, "ContentHasNoFinalizers", "All content-preserving finalizers finished")
	}
	return all
}

func instances(counts map[string]int, link string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %s %d resource instances", name, link, counts[name]))
	}
	return strings.Join(parts, ", ")
}
