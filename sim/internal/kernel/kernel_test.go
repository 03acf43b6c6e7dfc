package kernel_test

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
)

func TestKernel(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Kernel")
}

func run(cfg kernel.Config, plan func(*kernel.Kernel)) error {
	return kernel.Run(context.Background(), cfg, func(k *kernel.Kernel) error {
		plan(k)
		return k.RunUntil(k.Now().Add(time.Hour), nil)
	})
}

var _ = Describe("The kernel", func() {
	It("runs the agenda by time, then in the order added, without what was cancelled", func() {
		var order []string
		Expect(run(kernel.Config{}, func(k *kernel.Kernel) {
			note := func(s string) func() { return func() { order = append(order, s) } }
			k.After(time.Minute, note("b"))
			k.After(time.Second, note("a"))
			k.After(time.Second, note("cancelled"))()
			k.After(time.Minute, note("c"))
			k.After(2*time.Hour, note("too late"))
		})).To(Succeed())
		Expect(order).To(Equal([]string{"a", "b", "c"}))
	})

	It("knows when the next thing happens, which is at the deadline at the latest", func() {
		var waits []time.Duration
		Expect(run(kernel.Config{}, func(k *kernel.Kernel) {
			note := func() { waits = append(waits, k.Next().Sub(k.Now())) }
			k.After(time.Minute, note)
			k.After(10*time.Minute, note)
			k.After(2*time.Hour, note)
		})).To(Succeed())
		Expect(waits).To(Equal([]time.Duration{9 * time.Minute, 50 * time.Minute}))
	})

	It("takes the posts of one step in the order of their content", func() {
		var order []string
		Expect(run(kernel.Config{}, func(k *kernel.Kernel) {
			for i := range 20 {
				go func() {
					key := fmt.Sprintf("%02d", i*7%20)
					time.Sleep(time.Minute)
					k.Lock()
					defer k.Unlock()
					k.Post(kernel.Post{Key: func() string { return key }, Run: func() { order = append(order, key) }})
				}()
			}
		})).To(Succeed())
		Expect(order).To(HaveLen(20))
		for i, key := range order {
			Expect(key).To(Equal(fmt.Sprintf("%02d", i)))
		}
	})

	It("keeps random streams apart", func() {
		draw := func(seed int64, others int) (n uint64) {
			Expect(run(kernel.Config{Seed: seed}, func(k *kernel.Kernel) {
				for range others {
					k.Rand("other").Uint64()
				}
				n = k.Rand("mine").Uint64()
			})).To(Succeed())
			return n
		}
		Expect(draw(1, 0)).To(And(Equal(draw(1, 5)), Not(Equal(draw(2, 0)))))
	})

	It("gives up on a goroutine that never blocks, and says where it is", func() {
		var stop atomic.Bool
		defer stop.Store(true)
		err := run(kernel.Config{HangLimit: 100 * time.Millisecond}, func(*kernel.Kernel) {
			go func() {
				for !stop.Load() {
					continue
				}
			}()
		})
		Expect(err).To(And(BeAssignableToTypeOf(&kernel.HangError{}), MatchError(ContainSubstring("kernel_test.go"))))
	})

	It("waits for a step that is held up by a person", func() {
		var looks atomic.Int32
		// By its fifth look the watchdog has waited far longer than the limit.
		err := run(kernel.Config{HangLimit: time.Millisecond, WaitingForUser: func() bool { return looks.Add(1) > 0 }}, func(*kernel.Kernel) {
			for looks.Load() < 5 {
				runtime.Gosched()
			}
		})
		Expect(err).NotTo(HaveOccurred())
	})

	It("reports a panic on the loop", func() {
		Expect(run(kernel.Config{}, func(k *kernel.Kernel) { k.After(0, func() { panic("boom") }) })).To(MatchError(ContainSubstring("boom")))
	})
})
