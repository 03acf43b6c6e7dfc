// Package mutate rewrites Go files so that one build holds all their mutants,
// each behind a switch of package toggle. The files on disk do not change.
package mutate

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Kind is a way to change code.
type Kind string

// The kinds.
const (
	Negate Kind = "negate"
	Shift  Kind = "shift"
	Swap   Kind = "swap"
	Drop   Kind = "drop"
)

// Mutant is one change.
type Mutant struct {
	// Number switches it on in this build. They count from 1.
	Number int
	// Name is file:line:column:kind.
	Name     string
	Function string
	// Change says what it does, with the code that it touches.
	Change string
}

// Draw picks n at random. A larger n with the same seed picks these and more.
func Draw(all []Mutant, seed int64, n int) []Mutant {
	drawn := slices.Clone(all)
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	return drawn[:min(n, len(drawn))]
}

// Matches reports whether prefix is the mutant's name, or its file, or its file:line.
func (m Mutant) Matches(prefix string) bool { return strings.HasPrefix(m.Name+":", prefix+":") }
