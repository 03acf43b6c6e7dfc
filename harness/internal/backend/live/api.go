package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// API is a real API server, and the loop on which its watches are delivered.
// Subscribers run only inside Do, Sync and RunUntil. The changes that they get
// do not say who made them.
type API struct {
	*loop
	*server
	kube.Reader

	store kube.Store
	// seen is the revision that each kind's watch has reached.
	seen map[schema.GroupKind]uint64
	// listedSpecs holds, for each CRD whose kind is watched, the version of its spec under which the kind was last listed.
	listedSpecs map[string]specVersion
	subscribers []func(*kube.Change)
	watchers    sync.WaitGroup

	// changed is called after the subscribers, since it is the only callback that may re-enter the loop.
	changed func(*kube.Change)
	// called is told of each Do, once the Reader shows the result.
	called func(*outcome)
}

var (
	_ kube.API   = (*API)(nil)
	_ kube.Clock = (*API)(nil)
)

var errClosed = errors.New("the connection to the cluster is closed")

// Connect starts watching every kind, until ctx ends or Close is called. The
// scheme must hold the built-in types, and the seed is that of Rand.
func Connect(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, seed int64) (*API, error) {
	a := &API{
		loop: newLoop(ctx, seed), server: &server{}, seen: map[schema.GroupKind]uint64{}, listedSpecs: map[string]specVersion{},
		changed: func(*kube.Change) {}, called: func(*outcome) {},
	}
	a.Reader = &a.store
	if err := a.connect(config, scheme); err != nil {
		// If a watch failed meanwhile, that is the real reason for the error.
		err = cmp.Or(context.Cause(a.ctx), err)
		a.Close()
		return nil, fmt.Errorf("connecting to the API server at %s: %w", config.Host, err)
	}
	return a, nil
}

func (a *API) connect(config *rest.Config, scheme *runtime.Scheme) (err error) {
	if a.base, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return err
	}
	if a.http, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	kinds, definitions, err := discover(a.ctx, config)
	if err != nil {
		return err
	}
	a.catalog = &catalog{scheme: scheme, bodies: kubehttp.NewBodyParser(scheme)}
	a.served.Store(kinds)
	// Stale caches must never be filled from a revision before these kinds existed.
	if err := a.sample(a.ctx); err != nil {
		return err
	}
	for _, kind := range a.Kinds() {
		if err := a.follow(kind, definitions[kind.GroupKind()]); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the watches.
func (a *API) Close() {
	a.fail(errClosed)
	a.watchers.Wait()
}

// Subscribe implements kube.API.
func (a *API) Subscribe(f func(*kube.Change)) { a.subscribers = append(a.subscribers, f) }

// Do implements kube.API. It returns once the Reader shows what the call changed.
func (a *API) Do(req *kube.Request) (kube.Response, error) {
	ctx, cancel := context.WithTimeout(a.ctx, serverTimeout)
	defer cancel()
	out, err := a.encode(ctx, req, nil)
	if err != nil {
		return kube.Response{}, err
	}
	var o *outcome
	go func() {
		result, err := a.carryOut(ctx, req, func() (*reply, error) { return read(a.http.Do(out)) }) //nolint:bodyclose // read closes it.
		if err != nil {
			a.fail(err)
		}
		a.Post(func() { o = result })
	}()
	if err := a.await(req, func() bool { return o != nil && a.shows(o) }); err != nil {
		return kube.Response{}, err
	}
	a.called(o)
	if written := o.response.Object; written != nil && req.Verb.IsWrite() && !req.DryRun && req.Kind.GroupKind() == kube.DefinitionKind {
		return o.response, a.awaitDefinition(written)
	}
	return o.response, o.err
}

// Sync waits until the Reader shows what the server now holds of these kinds,
// or of every kind if none is given.
func (a *API) Sync(kinds ...schema.GroupKind) error {
	if len(kinds) == 0 {
		for kind := range a.watched() {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		v, err := a.listScope(a.ctx, kube.Key{Kind: kind})
		if err != nil {
			return err
		}
		if err := a.await(awaited("the watch of "+kind.String()), func() bool { return a.reached(v) }); err != nil {
			return err
		}
	}
	return nil
}
