package live

import (
	"sort"
	"sync"
	"time"
)

// timeline records when the server was first known to have reached each
// revision. Any goroutine may use it.
type timeline struct {
	mu    sync.Mutex
	marks []mark
}

type mark struct {
	at       time.Time
	revision uint64
}

func (t *timeline) learn(revision uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.marks) == 0 || revision > t.marks[len(t.marks)-1].revision {
		t.marks = append(t.marks, mark{time.Now(), revision})
	}
}

// now returns the time and the newest known revision. Any call that starts later commits after that revision.
func (t *timeline) now() mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	return mark{time.Now(), t.marks[len(t.marks)-1].revision}
}

// timeOf returns when a revision was first seen. The time never decreases as revisions rise, however slow a watch was.
func (t *timeline) timeOf(revision uint64) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].revision >= revision })
	if i == len(t.marks) {
		return time.Now()
	}
	return t.marks[i].at
}

func (t *timeline) revisionAt(at time.Time) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].at.After(at) })
	return t.marks[max(i-1, 0)].revision
}
