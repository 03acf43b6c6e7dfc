package kernel

import (
	"cmp"
	"slices"
)

// Class is the first sort key of the posts of one step. Key is the second.
type Class int

// The classes, in the order in which they run.
const (
	ClassEvent Class = iota
	ClassReconcile
	ClassProcess
	ClassHandler
	ClassQueue
	ClassCall
)

// Post is work that one of the operator's goroutines leaves for the loop.
type Post struct {
	Class Class
	// Key describes the work by its content. It is called only if another post has the same class.
	Key func() string
	Run func()

	key   string
	keyed bool
}

// Post leaves work for the loop. Go's scheduler decides the order in which goroutines get here. So posts run only when
// all goroutines have blocked, and are sorted by content before any of them can draw a random number.
func (k *Kernel) Post(p Post) {
	k.posts = append(k.posts, p)
	k.wakeLoop()
}

func (k *Kernel) runPosts() {
	posts := k.posts
	k.posts = nil
	if len(posts) > 1 {
		sortPosts(posts)
	}
	for i := range posts {
		posts[i].Run()
	}
	if k.posts == nil {
		clear(posts)
		k.posts = posts[:0]
	}
}

func sortPosts(posts []Post) {
	slices.SortStableFunc(posts, func(a, b Post) int { return cmp.Compare(a.Class, b.Class) })
	for i := 1; i < len(posts); i++ {
		if posts[i-1].Class == posts[i].Class {
			posts[i-1].computeKey()
			posts[i].computeKey()
		}
	}
	slices.SortStableFunc(posts, func(a, b Post) int {
		return cmp.Or(cmp.Compare(a.Class, b.Class), cmp.Compare(a.key, b.key))
	})
}

func (p *Post) computeKey() {
	if !p.keyed {
		p.key, p.keyed = p.Key(), true
	}
}

// Direct reports whether a call must be carried out at once and not parked:
// always in the inline mode, and whenever the caller is the loop itself.
func (k *Kernel) Direct() bool { return k.inline || k.OnLoop() }

// OnLoop reports whether the loop is inside one of the operator's callbacks.
func (k *Kernel) OnLoop() bool { return k.callbackDepth > 0 }

// RunCallback runs one of the operator's callbacks on the loop. It releases the lock, since the callback may call the simulator.
func (k *Kernel) RunCallback(f func()) {
	k.callbackDepth++
	k.Unlock()
	defer func() {
		k.Lock()
		k.callbackDepth--
	}()
	f()
}
