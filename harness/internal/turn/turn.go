// Package turn tells a generator which run of a campaign it is generating. A generator's signature has no parameter for
// that.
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

// Begin associates t with a run, until end is called.
func Begin(t *rapid.T, seed int64, run int) (end func()) {
	places.Store(t, place{seed, run})
	return func() { places.Delete(t) }
}

// Of returns a number below n for t's run, or false outside a campaign. Every n successive runs get each number once. Their
// order is shuffled, so that every shard gets every number.
func Of(t *rapid.T, n int) (int, bool) {
	found, ok := places.Load(t)
	if !ok {
		return 0, false
	}
	p := found.(place)
	return kube.NewStream(p.seed, fmt.Sprint("round ", p.run/n)).Perm(n)[p.run%n], true
}
