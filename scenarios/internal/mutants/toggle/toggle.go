// Package toggle is what mutated code calls. It switches one mutant on, and
// notes for all of them whether they would have made a difference.
package toggle

import (
	"cmp"
	"os"
	"strconv"
	"sync/atomic"
)

const (
	// Env holds the number of the mutant to switch on. They count from 1.
	Env = "QUORATE_MUTANT"
	// Most is the highest number that a mutant can have.
	Most = 1<<16 - 1
)

// Mark is what a run showed about a mutant that was switched off.
type Mark uint32

// The marks, weakest first.
const (
	Unreached Mark = iota
	// Reached means that the mutant would have given the same value each time.
	Reached
	// MayDiffer means that it would not have, or that this cannot be ruled out.
	MayDiffer
)

// The mutated code has no parameter through which these could be passed.
var (
	chosen, _ = strconv.Atoi(os.Getenv(Env))
	marks     [Most + 1]atomic.Uint32
)

// Take returns the marks that were made since the last call.
func Take() map[int]Mark {
	taken := map[int]Mark{}
	for id := range marks {
		if bits := marks[id].Load(); bits != 0 {
			taken[id] = min(Mark(bits), MayDiffer)
			marks[id].Store(0)
		}
	}
	return taken
}

func note(id int, differs bool) {
	mark := Reached
	if differs {
		mark = MayDiffer
	}
	if marks[id].Load() < uint32(mark) {
		marks[id].Or(uint32(mark))
	}
}

// Keep reports whether a statement is to run.
func Keep(id int) bool {
	note(id, true)
	return id != chosen
}

// Negate gives the condition, or its opposite.
func Negate(id int, condition bool) bool {
	note(id, true)
	return condition != (id == chosen)
}

// Shift gives a op b, or the same with the opposite answer for equal values.
func Shift[T cmp.Ordered](id int, op string, a, b T) bool {
	if note(id, a == b); a == b {
		return (op == "<=" || op == ">=") != (id == chosen)
	}
	if op == "<" || op == "<=" {
		return a < b
	}
	return a > b
}

// Swap gives a op b(), where op is && or ||, or the same with the other operator.
// If b is pure, it is tried even where the original would not have called it.
func Swap(id int, op string, pure, a bool, b func() bool) bool {
	decided := a == (op == "||")
	if id == chosen {
		decided = !decided
	}
	if decided {
		note(id, !pure || !gives(b, a))
		return a
	}
	result := b()
	note(id, !pure || result != a)
	return result
}

func gives(b func() bool, want bool) (same bool) {
	// A panic, such as that of a nil pointer which the left side guards, is a difference.
	defer func() { _ = recover() }()
	return b() == want
}
