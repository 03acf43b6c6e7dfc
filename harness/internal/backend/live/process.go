package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// process is one run of an operator whose code is in this process. Goroutines cannot be killed, so
// a crash cancels their context, fails their calls and ignores what they report.
type process struct {
	caller
	// serving is set, on the loop, once its webhooks answer.
	serving bool
}

func (c *cluster) newProcess(staleBy time.Duration) (supervise.Life, error) {
	p := &process{caller: c.newCaller()}
	if staleBy > 0 {
		revision := c.timeline.revisionAt(time.Now().Add(-staleBy))
		// The hold counts from the first list, since a manager takes a while to get that far.
		p.view = sync.OnceValue(func() staleView { return staleView{revision, time.Now().Add(kube.StaleHold)} })
	}
	return p, nil
}

// Launch implements supervise.Life.
func (p *process) Launch() {
	c := p.cluster
	c.running.Store(p)
	go p.guard(p.run)
	if !c.lives.Faulted() && ServesWebhooks(c.spec.Operator) {
		// The scenario's first objects would be refused by a webhook that is not up yet.
		_ = c.await(awaited("the operator's webhook server"), func() bool { return p.serving || p.dead() })
	}
}

// Kill implements supervise.Life.
func (p *process) Kill() {
	p.cluster.running.Store(nil)
	p.cancel()
	p.cluster.awaitCalls()
}

// guard runs operator code whose error or panic would end a real process.
func (p *process) guard(f func() error) {
	defer func() {
		if r := recover(); r != nil {
			stack := string(debug.Stack())
			p.post(func() { p.cluster.lives.Exited(p, fmt.Errorf("%v", r), stack) })
		}
	}()
	if err := f(); err != nil {
		p.post(func() { p.cluster.lives.Exited(p, err, "") })
	}
}

func (p *process) run() error {
	mgr, err := p.newManager()
	if err != nil {
		return fmt.Errorf("making the manager: %w", err)
	}
	ctx := logf.IntoContext(p.life, mgr.GetLogger())
	if err := p.cluster.spec.Operator.Wiring.Setup(ctx, &observedManager{mgr, p}); err != nil {
		return fmt.Errorf("in Setup: %w", err)
	}
	p.post(p.cluster.lives.Serving)
	if ServesWebhooks(p.cluster.spec.Operator) {
		go p.announce(mgr.GetWebhookServer())
	}
	if err := mgr.Start(ctx); err != nil {
		return err
	}
	return errors.New("its manager stopped")
}

func (p *process) announce(server webhook.Server) {
	for started := server.StartedChecker(); started(nil) != nil; {
		if !sleep(p.life, retryPause/5) {
			return
		}
	}
	p.post(func() { p.serving = true })
}

func (p *process) newManager() (manager.Manager, error) {
	c := p.cluster
	opts := manager.Options{Scheme: c.scheme}
	if edit := c.spec.Operator.Wiring.Options; edit != nil {
		edit(&opts)
	}
	// The operator is always the leader, and listens only for webhooks.
	opts.LeaderElection, opts.LeaderElectionConfig = false, nil
	opts.Metrics, opts.HealthProbeBindAddress, opts.PprofBindAddress = metricsserver.Options{BindAddress: "0"}, "", ""
	opts.WebhookServer = webhook.NewServer(webhook.Options{
		Host: c.webhooks.LocalServingHost, Port: c.webhooks.LocalServingPort, CertDir: c.webhooks.LocalServingCertDir,
	})
	opts.GracefulShutdownTimeout = new(time.Duration(0))
	// The same controllers are made again after each crash and in each run.
	opts.Controller.SkipNameValidation = new(true)
	opts.Logger = p.logger(0)
	opts.Controller.Logger = opts.Logger
	base := opts.BaseContext
	opts.BaseContext = func() context.Context {
		if base == nil {
			return logf.IntoContext(context.Background(), opts.Logger)
		}
		return logf.IntoContext(base(), opts.Logger)
	}
	opts.NewCache = p.observeCache(opts.NewCache)

	var err error
	if opts.Cache.HTTPClient, err = rest.HTTPClientFor(p.restConfig(true)); err != nil {
		return nil, err
	}
	return manager.New(p.restConfig(false), opts)
}

func (p *process) restConfig(forCache bool) *rest.Config {
	config := rest.CopyConfig(p.cluster.config)
	// The user agent names the field manager, as it would for a kubebuilder binary.
	config.UserAgent, config.QPS, config.WarningHandler = "manager", -1, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &transport{caller: &p.caller, next: next, forCache: forCache}
	})
	return config
}

func (p *process) logger(reconcile int64) logr.Logger {
	if !p.cluster.spec.Detailed {
		return logr.New(logf.NullLogSink{})
	}
	return kube.NewLogger(func(line *kube.Log) {
		line.Reconcile = reconcile
		p.post(func() { p.cluster.Emit(line) })
	})
}
