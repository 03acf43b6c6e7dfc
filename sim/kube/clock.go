package kube

import (
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// Clock is a cluster's source of time and random numbers.
type Clock interface {
	Now() time.Time
	// After runs f on the loop once d has passed, unless cancelled first.
	// Callbacks due at the same time run in the order they were added.
	After(d time.Duration, f func()) (cancel func())
	// Rand returns the random stream with that name. A later call with the same name continues the stream.
	Rand(name string) *rand.Rand
}

// NewStream derives a random stream from a seed and a name. Every user of randomness has
// its own stream, so removing a fault leaves the rest of a run unchanged.
func NewStream(seed int64, name string) *rand.Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	// Spread the seed, or neighbouring seeds would start alike.
	return rand.New(rand.NewPCG(uint64(seed)*0x9e3779b97f4a7c15+1, h.Sum64()))
}

// Vary returns d, randomly changed by up to a quarter either way.
func Vary(r *rand.Rand, d time.Duration) time.Duration {
	if d < 2 {
		return d
	}
	return d - d/4 + time.Duration(r.Int64N(int64(d/2)+1))
}
