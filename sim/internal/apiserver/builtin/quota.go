package builtin

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/quota"
)

// validateQuota refuses a misspelt name, which would limit nothing.
func validateQuota(q, _ *corev1.ResourceQuota) field.ErrorList {
	var c check
	for _, name := range slices.Sorted(maps.Keys(q.Spec.Hard)) {
		if !strings.Contains(string(name), "/") && !quota.IsKnown(name) {
			c.invalid(specPath().Child("hard").Key(string(name)), name, "must be a standard resource for quota")
		}
	}
	return c.errs
}
