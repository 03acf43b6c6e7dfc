package generate

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/pick"
)

// drawer makes uniform draws. Every draw shrinks towards its first choice, so list the simplest choice first.
type drawer struct{ pick.Source }

func newDrawer(t *rapid.T) drawer { return drawer{pick.Source{T: t, Ordered: true}} }

func (d drawer) seconds(choices ...float64) time.Duration {
	return time.Duration(pick.One(d, choices...) * float64(time.Second))
}

func (d drawer) duration(seconds ...float64) *metav1.Duration {
	return &metav1.Duration{Duration: d.seconds(seconds...)}
}

func matching(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}
