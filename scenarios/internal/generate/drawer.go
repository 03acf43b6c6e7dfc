package generate

import (
	"math/bits"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// drawer makes uniform draws. Rapid's own integers favour their extremes, which would distort the weights
// in this package. Every draw shrinks towards its first choice, so list the simplest choice first.
type drawer struct{ t *rapid.T }

func (d drawer) below(n int) int {
	if n <= 1 {
		return 0
	}
	// Two extra bits keep the probabilities of the choices within a quarter of each other.
	width, x := bits.Len(uint(n-1))+2, 0
	coin := rapid.Bool()
	for range width {
		if x <<= 1; coin.Draw(d.t, "bit") {
			x++
		}
	}
	return x * n >> width
}

func (d drawer) oneIn(n int) bool { return d.below(n) == n-1 }

func pick[T any](d drawer, choices ...T) T { return choices[d.below(len(choices))] }

func (d drawer) seconds(choices ...float64) time.Duration {
	return time.Duration(pick(d, choices...) * float64(time.Second))
}

func (d drawer) duration(seconds ...float64) *metav1.Duration {
	return &metav1.Duration{Duration: d.seconds(seconds...)}
}

func matching(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}
