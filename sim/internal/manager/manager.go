package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/recorder"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/quorate-dev/quorate/sim/internal/ambient"
	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/kube"
)

// simManager is the manager.Manager that the operator's Setup is given. It
// listens on nothing, and is always the leader.
type simManager struct {
	p          *process
	options    manager.Options
	cache      cache.Cache
	client     client.Client
	live       *liveClient
	http       func() *http.Client
	webhooks   *webhookServer
	converters conversion.Registry
	elected    chan struct{}
}

var _ manager.Manager = (*simManager)(nil)

func newManager(p *process) (*simManager, error) {
	m := &simManager{
		p: p, live: &liveClient{p: p}, elected: make(chan struct{}),
		webhooks: &webhookServer{http.NewServeMux()}, converters: conversion.NewRegistry(),
	}
	m.http = sync.OnceValue(func() *http.Client { return &http.Client{Transport: p.transport()} })
	m.options.Scheme = m.GetScheme()
	if edit := p.wiring.Options; edit != nil {
		edit(&m.options)
	}
	// Controllers with the same names are made again after each crash and in each run.
	m.options.Controller.SkipNameValidation = new(true)
	m.options.Controller.Logger = m.GetLogger()
	if err := m.makeCache(); err != nil {
		return nil, fmt.Errorf("making the cache: %w", err)
	}
	if err := m.makeClient(); err != nil {
		return nil, fmt.Errorf("making the client: %w", err)
	}
	return m, nil
}

func (m *simManager) makeCache() (err error) {
	p, opts := m.p, m.options.Cache
	cfg := informer.Config{
		Catalog: p.catalog(), Options: opts, ReadOnly: p.wiring.ReadOnlyCache,
		StaleRevision: p.caller.StaleRevision, StaleUntil: p.caller.StaleUntil, Guard: p.guard,
	}
	if p.gate.Detailed {
		cfg.OnRead = func(ctx context.Context, read *kube.CacheRead) {
			read.Reconcile = reconcileOf(ctx)
			p.gate.Emit(read)
		}
	}
	p.k.Lock()
	p.cache = p.gate.Hub.NewCache(cfg)
	p.k.Unlock()
	if m.options.NewCache == nil && opts.NewInformer == nil {
		m.cache = p.cache
		return nil
	}
	// An operator's own cache gets real informers, over the in-memory transport.
	newCache := m.options.NewCache
	if newCache == nil {
		newCache = cache.New
	}
	opts.Scheme, opts.Mapper, opts.HTTPClient = m.GetScheme(), m.GetRESTMapper(), m.http()
	if m.cache, err = newCache(m.GetConfig(), opts); err != nil {
		return err
	}
	return m.Add(m.cache)
}

func (m *simManager) makeClient() (err error) {
	opts := m.options.Client
	var cached client.CacheOptions
	if opts.Cache != nil {
		cached = *opts.Cache
	}
	if cached.Reader == nil {
		cached.Reader = m.cache
	}
	newClient := m.options.NewClient
	if consistent := cached.EnableReadYourWritesConsistency; newClient == nil && consistent != nil && *consistent {
		newClient = client.New
	}
	if newClient != nil {
		opts.Scheme, opts.Mapper, opts.HTTPClient, opts.Cache = m.GetScheme(), m.GetRESTMapper(), m.http(), &cached
		m.client, err = newClient(m.GetConfig(), opts)
		return err
	}
	if m.client, err = newCachedClient(m.live, &cached); err != nil {
		return err
	}
	if opts.DryRun != nil && *opts.DryRun {
		m.client = client.NewDryRunClient(m.client)
	}
	if opts.FieldOwner != "" {
		m.client = client.WithFieldOwner(m.client, opts.FieldOwner)
	}
	if opts.FieldValidation != "" {
		m.client = client.WithFieldValidation(m.client, client.FieldValidation(opts.FieldValidation))
	}
	return nil
}

func (m *simManager) Add(r manager.Runnable) error {
	switch r.(type) {
	case *manager.Server, webhook.Server:
		// These would listen on the real network, and virtual time cannot advance while a goroutine waits there.
		return nil
	}
	p := m.p
	if err := p.instrument(r); err != nil {
		return p.unmodelled(err)
	}
	p.k.Lock()
	defer p.k.Unlock()
	if p.serving {
		p.run(r)
	} else {
		p.waiting = append(p.waiting, r)
	}
	return nil
}

func (m *simManager) Start(context.Context) error {
	return errors.New("the harness starts the manager: Setup must not")
}

func (m *simManager) GetConfig() *rest.Config {
	return &rest.Config{Host: ambient.APIAddress, Transport: m.http().Transport, QPS: -1, UserAgent: fieldManager}
}

func (m *simManager) GetEventRecorderFor(name string) record.EventRecorder {
	return legacyRecorder{eventSource{m.p, name}}
}

func (m *simManager) GetEventRecorder(name string) recorder.EventRecorder {
	return eventsRecorder{eventSource{m.p, name}}
}

func (m *simManager) GetHTTPClient() *http.Client               { return m.http() }
func (m *simManager) GetCache() cache.Cache                     { return m.cache }
func (m *simManager) GetScheme() *runtime.Scheme                { return m.p.catalog().Scheme() }
func (m *simManager) GetClient() client.Client                  { return m.client }
func (m *simManager) GetFieldIndexer() client.FieldIndexer      { return m.cache }
func (m *simManager) GetRESTMapper() meta.RESTMapper            { return m.p.catalog().Mapper() }
func (m *simManager) GetAPIReader() client.Reader               { return m.live }
func (m *simManager) Elected() <-chan struct{}                  { return m.elected }
func (m *simManager) GetWebhookServer() webhook.Server          { return m.webhooks }
func (m *simManager) GetLogger() logr.Logger                    { return m.p.logger(0) }
func (m *simManager) GetControllerOptions() config.Controller   { return m.options.Controller }
func (m *simManager) GetConverterRegistry() conversion.Registry { return m.converters }

// Nothing probes or scrapes a simulated process, so these methods do nothing.
func (m *simManager) AddMetricsServerExtraHandler(string, http.Handler) error { return nil }
func (m *simManager) AddHealthzCheck(string, healthz.Checker) error           { return nil }
func (m *simManager) AddReadyzCheck(string, healthz.Checker) error            { return nil }

// webhookServer is a webhook.Server that the simulated API server calls in memory.
type webhookServer struct{ *http.ServeMux }

func (s *webhookServer) NeedLeaderElection() bool                { return false }
func (s *webhookServer) Register(path string, hook http.Handler) { s.Handle(path, hook) }
func (s *webhookServer) StartedChecker() healthz.Checker         { return healthz.Ping }
func (s *webhookServer) WebhookMux() *http.ServeMux              { return s.ServeMux }

func (s *webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
