// Package turn tells a generator which run of a campaign it draws. Its signature has no room for that.
package turn

import (
	"fmt"
	"sync"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/sim/kube"
)

type place struct {
	seed int64
	run  int
}

var places sync.Map

// Begin says for which run t draws, until end is called.
func Begin(t *rapid.T, seed int64, run int) (end func()) {
	places.Store(t, place{seed, run})
	return func() { places.Delete(t) }
}

// Of returns the run's number below n, or false outside a campaign. Each round is shuffled, so that every shard meets every number.
func Of(t *rapid.T, n int) (int, bool) {
	found, ok := places.Load(t)
	if !ok {
		return 0, false
	}
	p := found.(place)
	return kube.NewStream(p.seed, fmt.Sprint("round ", p.run/n)).Perm(n)[p.run%n], true
}
