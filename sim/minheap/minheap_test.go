package minheap_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/sim/minheap"
)

type item struct {
	minheap.Position
	rank int
}

func (it *item) Before(other *item) bool { return it.rank < other.rank }

func TestHeapAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var heap minheap.Heap[*item]
		var pushed, held []*item
		drop := func(it *item) bool {
			before := len(held)
			held = slices.DeleteFunc(held, func(other *item) bool { return other == it })
			return len(held) < before
		}
		for _, rank := range rapid.SliceOfN(rapid.IntRange(0, 50), 40, 200).Draw(t, "ranks") {
			it := &item{rank: rank}
			heap.Push(it)
			pushed, held = append(pushed, it), append(held, it)
			if rapid.Bool().Draw(t, "remove") {
				if it = rapid.SampledFrom(pushed).Draw(t, "item"); heap.Remove(it) != drop(it) {
					t.Fatalf("Remove was wrong about whether the heap held %v", it)
				}
			}
		}
		for len(heap) > 0 {
			if first := heap.Pop(); !drop(first) || slices.ContainsFunc(held, func(it *item) bool { return it.Before(first) }) {
				t.Fatalf("popped %v, which is not the first item", first)
			}
		}
		if len(held) > 0 {
			t.Fatalf("the heap lost %d items", len(held))
		}
	})
}
