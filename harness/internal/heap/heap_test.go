package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRoomShrinksAsTheHeapGrows(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 100 << 20: 200, 2 << 30: 50, 30 << 30: 33} {
		NewWithT(t).Expect(percent(live)).To(Equal(want), "with %d bytes live", live)
	}
}

func TestPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	current := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	g := NewWithT(t)
	Pace()
	g.Expect(current()).To(BeEquivalentTo(400))
	ballast := make([]byte, leastRoom)
	g.Eventually(current, "1m").Should(BeEquivalentTo(200))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for range yieldEvery {
		Yield()
	}
	g.Expect(debug.SetGCPercent(200)).To(Equal(200), "the target after Yield")
	runtime.KeepAlive(ballast)
}
