// Package minheap is a binary heap from which any item can be removed. The
// simulator's timers and work queues use it, and so do the judge's timers.
package minheap

// Position is embedded in each item. The zero value is an item that is in no heap.
type Position struct {
	// slot is the item's index plus one.
	slot int
}

func (p *Position) position() *Position { return p } //nolint:unused // The heap calls it through a type parameter.

// Item is a pointer to a struct that embeds Position.
type Item[T any] interface {
	// Before reports whether the item must be popped before other.
	Before(other T) bool
	position() *Position
}

// Heap holds its first item at index 0.
type Heap[T Item[T]] []T

// Push adds an item that is in no heap.
func (h *Heap[T]) Push(item T) {
	*h = append(*h, item)
	h.place(item, len(*h)-1)
}

// Pop removes and returns the first item. The heap must not be empty.
func (h *Heap[T]) Pop() T {
	first := (*h)[0]
	h.Remove(first)
	return first
}

// Remove removes an item, and reports whether it was in the heap.
func (h *Heap[T]) Remove(item T) bool {
	p, end := item.position(), len(*h)-1
	if p.slot == 0 {
		return false
	}
	i, last := p.slot-1, (*h)[end]
	clear((*h)[end:])
	if *h, p.slot = (*h)[:end], 0; i < end {
		h.place(last, i)
	}
	return true
}

// place moves an item up or down from the free index i to where it belongs.
func (h *Heap[T]) place(item T, i int) {
	items := *h
	for ; i > 0 && item.Before(items[(i-1)/2]); i = (i - 1) / 2 {
		items.set(i, items[(i-1)/2])
	}
	for child := 2*i + 1; child < len(items); i, child = child, 2*child+1 {
		if child+1 < len(items) && items[child+1].Before(items[child]) {
			child++
		}
		if !items[child].Before(item) {
			break
		}
		items.set(i, items[child])
	}
	items.set(i, item)
}

func (h *Heap[T]) set(i int, item T) { (*h)[i], item.position().slot = item, i+1 }
