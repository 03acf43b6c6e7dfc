// Package pick makes the random choices of all generators of scenarios.
package pick

import (
	"math/bits"

	"pgregory.net/rapid"
)

// One returns one of the choices. The source may be a Source or a *rand.Rand.
func One[T any](source interface{ IntN(int) int }, choices ...T) T {
	return choices[source.IntN(len(choices))]
}

// Source draws numbers uniformly. Rapid's own integers favour their extremes, which would distort a generator's weights.
type Source struct {
	T *rapid.T
	// Ordered makes every draw shrink steadily towards its first choice, at the cost of being less even: the probabilities
	// of the choices are within a quarter of each other. Changing it changes the scenario that each seed draws.
	Ordered bool
}

// IntN draws a number below n.
func (s Source) IntN(n int) int {
	switch {
	case !s.Ordered:
		return s.bits(bits.Len(uint(n))+4) % n
	case n <= 1:
		return 0
	}
	width := bits.Len(uint(n-1)) + 2
	return s.bits(width) * n >> width
}

// OneIn is true once in n draws. If the source is ordered, it shrinks towards false.
func (s Source) OneIn(n int) bool {
	if s.Ordered {
		return s.IntN(n) == n-1
	}
	return s.IntN(n) == 0
}

func (s Source) bits(width int) (value int) {
	coin := rapid.Bool()
	for range width {
		if value *= 2; coin.Draw(s.T, "bit") {
			value++
		}
	}
	return value
}
