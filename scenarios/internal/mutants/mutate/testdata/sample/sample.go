package main

type flag bool

type box struct{ full bool }

func atLeast(n int) bool { return n >= 2 }

func below(n int) bool { return n < 2 }

func isFull(b *box) bool {
	return b != nil &&
		b.full
}

func either(a, b bool) bool { return (a || b) }

func count(words []string) (n int) {
	for _, w := range words {
		if w == "" {
			continue
		}
		n++
	}
	return n
}

func sign(n int) string {
	switch {
	case n > 0:
		return "+"
	}
	return "-"
}

// awkward has what must still compile.
func awkward[T ~int](v T, f flag, m map[int]bool, c chan bool) flag {
	const small = 1 < 2
	var list [len("ab")]bool
	if _, list[0] = m[1]; f && small {
		return v < 3
	}
	switch x := any(v).(type) {
	case bool:
		list[1] = x
	}
outer:
	for i := 0; i < 2; i++ {
		select {
		case list[i] = <-c:
			continue outer
		default:
			break outer
		}
	}
	if list[0] {
		return f
	} else {
		panic(list)
	}
}
