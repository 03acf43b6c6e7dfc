package promise

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// view is one state of the cluster, with a cache for what is parsed from it.
type view interface {
	kube.Reader
	cached() *cache
}

type cachedReader struct {
	kube.Reader
	cache *cache
}

func (r cachedReader) cached() *cache { return r.cache }

// observer is one run as one invariant sees it. As a view, it is the current state.
type observer struct {
	plugin.Run
	cache *cache
	// seen is nil until the invariant first asks for it.
	seen *visibility
}

func (run *observer) cached() *cache { return run.cache }

// Blames is plugin.Run's, with views in place of readers.
func (run *observer) Blames(unsafe func(view) bool) bool {
	return run.Run.Blames(func(world kube.Reader) bool { return unsafe(cachedReader{world, run.cache}) })
}

// observers gives the invariants of a run one cache. The harness does not say which calls of Watch belong to
// the same run, so consecutive calls with the same scenario share a cache. A wrong guess costs only time.
type observers struct {
	mu       sync.Mutex
	scenario *scenario.Scenario
	cache    *cache
}

func (o *observers) invariant(name string, parts ...func(*observer)) plugin.Invariant {
	return plugin.Invariant{Name: name, Watch: func(run plugin.Run) {
		observer := &observer{Run: run, cache: o.cacheFor(run.Scenario())}
		for _, watch := range parts {
			watch(observer)
		}
	}}
}

func (o *observers) cacheFor(s *scenario.Scenario) *cache {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cache == nil || o.scenario != s {
		o.scenario, o.cache = s, &cache{}
	}
	return o.cache
}

// on is Run.OnChange with the old and new objects typed. Either may be nil.
func on[T client.Object](run *observer, kind schema.GroupKind, f func(c *kube.Change, before, after T)) {
	run.OnChange(kind, func(c *kube.Change) {
		before, _ := c.Old.(T)
		after, _ := c.New.(T)
		f(c, before, after)
	})
}

// onEvent calls f for each event of one type.
func onEvent[E kube.Event](run *observer, f func(E)) {
	run.OnEvent(func(event kube.Event) {
		if e, ok := event.(E); ok {
			f(e)
		}
	})
}

// onStepOrFault calls f when a step of the scenario fires, and when a fault begins, takes effect or heals.
func onStepOrFault(run *observer, f func()) {
	run.OnEvent(func(event kube.Event) {
		switch event.(type) {
		case *kube.Step, *kube.Fault:
			f()
		}
	})
}

func skewsClocks(run *observer) bool {
	return slices.ContainsFunc(run.Scenario().Steps, func(s scenario.Step) bool { return s.ClockSkew != nil })
}

// nodeGoals holds the goal that is running for each node, as the function that ends it.
type nodeGoals map[string]func()

// set starts a node's goal when wanted becomes true, and ends the goal when wanted becomes false.
func (g nodeGoals) set(run *observer, node string, wanted bool, goal func() plugin.Goal) {
	switch met := g[node]; {
	case wanted && met == nil:
		g[node] = run.Await(goal())
	case !wanted && met != nil:
		met()
		delete(g, node)
	}
}
