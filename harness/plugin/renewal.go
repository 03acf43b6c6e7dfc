package plugin

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Renewal is an annotation that the operator rewrites on a schedule, as it would
// renew a Lease. Quiescence allows a write that changes nothing else, the
// reconcile that makes it, and one reconcile of each request that it wakes.
type Renewal struct {
	Kind       schema.GroupKind
	Annotation string
	// Every is the period. A write that comes less than half a period after the last does not count as a renewal.
	Every time.Duration
	// While reports whether an object currently needs renewals.
	While func(world kube.Reader, obj client.Object) bool
}
