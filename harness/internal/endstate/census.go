package endstate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// census is how a count went in a run. A nil one was always zero.
type census struct{ ticks []tick }

// tick is a change of one, and the count after it.
type tick struct {
	act
	n    int
	fell bool
}

func count(in map[kube.Key]*census, key kube.Key, a act, change int) {
	c := in[key]
	if c == nil {
		c = &census{}
		in[key] = c
	}
	c.ticks = append(c.ticks, tick{a, c.before(never) + change, change < 0})
}

func (c *census) before(t time.Duration) int {
	if earlier := c.between(-never, t); len(earlier) > 0 {
		return earlier[len(earlier)-1].n
	}
	return 0
}

func (c *census) between(from, till time.Duration) []tick {
	if c == nil {
		return nil
	}
	index := func(t time.Duration) int {
		i, _ := slices.BinarySearchFunc(c.ticks, t, func(k tick, t time.Duration) int { return cmp.Compare(k.at, t) })
		return i
	}
	return c.ticks[index(from):max(index(from), index(till))]
}

// falls lists those of a clean run that may stand for a faulty one's. What the user deletes later stands for nothing.
func (c *census) falls(s span) []tick {
	return slices.DeleteFunc(slices.Clone(c.between(s.from, s.till)), func(k tick) bool { return !k.fell || k.at >= s.next && k.did == "" })
}

// firstHarm returns, for each key that is compared, the first fall that is the controller's
// doing, comes after the runs part, and that no clean run excuses.
func (b *Baseline) firstHarm(e *Ending, of func(*Ending) map[kube.Key]*census, excuses func(key kube.Key, clean, faulty *census, fall int, s span) bool) (found map[kube.Key]act) {
	found = map[kube.Key]act{}
	for key, c := range of(e) {
		for i, k := range c.ticks {
			if !k.fell || k.did == "" || !e.hasParted || k.at < e.parted || e.rules.cover(key) || e.rules.cover(k.Key) {
				continue
			}
			if !slices.ContainsFunc(b.clean, func(clean *Ending) bool {
				return excuses(key, of(clean)[key], c, i, clean.spanOf(&e.course, k.moment))
			}) {
				found[key] = k.act
				break
			}
		}
	}
	return found
}

// inOrder lists keys by the commit that each was harmed in, so that a cause comes before its wake.
func inOrder(harmed map[kube.Key]act) []kube.Key {
	return slices.SortedFunc(maps.Keys(harmed), func(a, b kube.Key) int {
		return cmp.Or(cmp.Compare(harmed[a].Revision, harmed[b].Revision), a.Compare(b))
	})
}
