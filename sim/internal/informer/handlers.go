package informer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ cache.Informer = (*informer)(nil)

// signal is a toolscache.DoneChecker.
type signal struct {
	name string
	done chan struct{}
}

func (s signal) Name() string          { return s.name }
func (s signal) Done() <-chan struct{} { return s.done }

type registration struct {
	handler toolscache.ResourceEventHandler
	resync  time.Duration
	synced  signal
	removed bool
}

func (r *registration) HasSynced() bool                          { return toolscache.IsDone(r.synced) }
func (r *registration) HasSyncedChecker() toolscache.DoneChecker { return r.synced }

func (in *informer) AddEventHandler(h toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	return in.AddEventHandlerWithOptions(h, toolscache.HandlerOptions{})
}

func (in *informer) AddEventHandlerWithResyncPeriod(h toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return in.AddEventHandlerWithOptions(h, toolscache.HandlerOptions{ResyncPeriod: &period})
}

func (in *informer) AddEventHandlerWithOptions(h toolscache.ResourceEventHandler, opts toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	c := in.cache
	c.k.Lock()
	defer c.k.Unlock()
	if in.stopped {
		return nil, errors.New("the informer has stopped")
	}
	r := &registration{handler: h, synced: signal{in.id, make(chan struct{})}}
	if opts.ResyncPeriod != nil && *opts.ResyncPeriod > 0 {
		r.resync = max(*opts.ResyncPeriod, time.Second)
	}
	// Handlers of one informer may register in any order: all that they can do
	// is add to queues, whose additions are sorted.
	register := func() {
		c.k.Post(kernel.Post{Class: kernel.ClassHandler, Key: func() string { return in.id }, Run: func() { in.syncHandler(r) }})
	}
	if c.started {
		register()
	} else {
		c.atStart = append(c.atStart, register)
	}
	return r, nil
}

// syncHandler adds a handler, and calls its OnAdd for each object in the cache.
func (in *informer) syncHandler(r *registration) {
	if r.removed || in.stopped {
		return
	}
	in.handlers = append(slices.Clip(in.handlers), r)
	for _, obj := range in.all() {
		in.cache.cfg.Guard(func() {
			cause := kube.Cause{Type: kube.CauseWatch, Key: in.key(obj), Revision: kube.RevisionOf(obj)}
			in.notify([]*registration{r}, cause, func(h toolscache.ResourceEventHandler) { h.OnAdd(obj, true) })
		})
	}
	close(r.synced.done)
	in.planOwnResync(r)
}

func (in *informer) planOwnResync(r *registration) {
	if r.resync > 0 {
		in.cache.k.After(r.resync, func() {
			if !r.removed && !in.stopped {
				in.planOwnResync(r)
				in.resync([]*registration{r})
			}
		})
	}
}

func (in *informer) RemoveEventHandler(handle toolscache.ResourceEventHandlerRegistration) error {
	r, ok := handle.(*registration)
	if !ok {
		return fmt.Errorf("invalid registration %T", handle)
	}
	in.cache.k.Lock()
	defer in.cache.k.Unlock()
	r.removed = true
	in.handlers = slices.DeleteFunc(slices.Clone(in.handlers), func(o *registration) bool { return o == r })
	return nil
}

// AddIndexers ignores its indexes, since cache.Informer has no way to query them. Field indexes come through IndexField.
func (in *informer) AddIndexers(toolscache.Indexers) error { return nil }

func (in *informer) HasSynced() bool { return toolscache.IsDone(in.cache.running) }

func (in *informer) HasSyncedChecker() toolscache.DoneChecker { return in.cache.running }

func (in *informer) IsStopped() bool {
	in.cache.k.Lock()
	defer in.cache.k.Unlock()
	return in.stopped
}
