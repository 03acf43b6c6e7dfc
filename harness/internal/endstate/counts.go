package endstate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// counter is the history of a count during a run. A nil counter was always zero.
type counter struct{ changes []countChange }

// countChange is a rise or fall by one, with the count after it.
type countChange struct {
	commit
	n    int
	fell bool
}

func count(in map[kube.Key]*counter, key kube.Key, a commit, change int) {
	c := in[key]
	if c == nil {
		c = &counter{}
		in[key] = c
	}
	c.changes = append(c.changes, countChange{a, c.before(never) + change, change < 0})
}

func (c *counter) before(t time.Duration) int {
	if earlier := c.between(-never, t); len(earlier) > 0 {
		return earlier[len(earlier)-1].n
	}
	return 0
}

func (c *counter) between(from, till time.Duration) []countChange {
	if c == nil {
		return nil
	}
	index := func(t time.Duration) int {
		i, _ := slices.BinarySearchFunc(c.changes, t, func(k countChange, t time.Duration) int { return cmp.Compare(k.at, t) })
		return i
	}
	return c.changes[index(from):max(index(from), index(till))]
}

// falls lists the falls in a span of a clean run that could match one in a faulty
// run. What the user deletes with a later edit does not count.
func (c *counter) falls(s span) []countChange {
	return slices.DeleteFunc(slices.Clone(c.between(s.from, s.till)), func(k countChange) bool { return !k.fell || k.at >= s.next && k.did == "" })
}

// firstHarm returns, for each key that is compared, the first fall that the controller
// caused after the runs diverged, and that no clean run excuses.
func (b *Baseline) firstHarm(e *Ending, of func(*Ending) map[kube.Key]*counter, excuses func(key kube.Key, clean, faulty *counter, fall int, s span) bool) (found map[kube.Key]commit) {
	found = map[kube.Key]commit{}
	for key, c := range of(e) {
		for i, k := range c.changes {
			if !k.fell || k.did == "" || !e.hasDiverged || k.at < e.diverged || e.rules.cover(key) || e.rules.cover(k.Key) {
				continue
			}
			if !slices.ContainsFunc(b.clean, func(clean *Ending) bool {
				return excuses(key, of(clean)[key], c, i, clean.spanOf(&e.timeline, k.moment))
			}) {
				found[key] = k.commit
				break
			}
		}
	}
	return found
}

// inOrder sorts keys by the commit that harmed each, so that a cause comes before its consequences.
func inOrder(harmed map[kube.Key]commit) []kube.Key {
	return slices.SortedFunc(maps.Keys(harmed), func(a, b kube.Key) int {
		return cmp.Or(cmp.Compare(harmed[a].Revision, harmed[b].Revision), a.Compare(b))
	})
}
