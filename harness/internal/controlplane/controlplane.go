// Package controlplane runs a real Kubernetes control plane on loopback:
// envtest's etcd and API server and, if asked, the controller manager and the
// scheduler. It never reads a kubeconfig, and it does not outlive its parent.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
)

// startTimeout is generous because several control planes may share a few cores.
const startTimeout = 3 * time.Minute

// Options say what a control plane has besides etcd and the API server.
type Options struct {
	// CRDs are served when Start returns.
	CRDs                         []*apiextensionsv1.CustomResourceDefinition
	ControllerManager, Scheduler bool
	// ServiceAccounts turns that admission plugin on. It needs the controller manager, which makes the default accounts.
	ServiceAccounts bool
	// PodWebhooks leaves the CRDs' conversion webhooks as they are, and sends the calls of webhooks that have a URL to Egress too.
	PodWebhooks bool
	// APIServerFlags and ControllerManagerFlags add or replace flags, named without dashes.
	APIServerFlags, ControllerManagerFlags map[string]string
}

// ControlPlane is a running control plane.
type ControlPlane struct {
	// Config has an administrator's credentials, and no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string

	env       *envtest.Environment
	workspace *workspace
	daemons   sync.WaitGroup
	died      chan error
	stop      func() error
}

// Start returns once every program is working. The context bounds only the start.
func Start(ctx context.Context, opts Options) (*ControlPlane, error) {
	programs := []string{assets.Etcd, assets.APIServer}
	if opts.ControllerManager {
		programs = append(programs, assets.ControllerManager)
	}
	if opts.Scheduler {
		programs = append(programs, assets.Scheduler)
	}
	paths, err := assets.Find(programs...)
	if err != nil {
		return nil, err
	}
	// With no logger set, controller-runtime prints a stack after half a minute. It keeps the first that it is given.
	logf.SetLogger(logr.Discard())
	w, err := newWorkspace(paths)
	if err != nil {
		return nil, fmt.Errorf("preparing a control plane: %w", err)
	}
	p := &ControlPlane{workspace: w, env: environment(w, opts), Kubeconfig: w.path("kubeconfig"), died: make(chan error, len(programs))}
	p.stop = sync.OnceValue(p.shutDown)

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// envtest takes no context, but gives up when its programs die.
	keep := context.AfterFunc(ctx, w.killAll)
	err = p.start(ctx, opts)
	if !keep() {
		err = errors.Join(ctx.Err(), err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a control plane: %w", err), p.Stop())
	}
	return p, nil
}

func environment(w *workspace, opts Options) *envtest.Environment {
	server := &envtest.APIServer{Path: w.launcher(assets.APIServer), CertDir: w.path("certs")}
	flags := server.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// Old revisions must stay readable for a controller that starts with stale caches.
		Set("etcd-compaction-interval", "0").
		Set("egress-selector-config-file", w.path(egressFile)).
		Set("enable-priority-and-fairness", "false").
		Set("service-cluster-ip-range", "10.96.0.0/16")
	if opts.ServiceAccounts {
		// envtest turns this one plugin off.
		flags.Disable("disable-admission-plugins")
	}
	for name, value := range opts.APIServerFlags {
		flags.Set(name, value)
	}
	env := &envtest.Environment{
		ControlPlane: envtest.ControlPlane{
			APIServer: server,
			Etcd:      &envtest.Etcd{Path: w.launcher(assets.Etcd), DataDir: w.path("data")},
		},
		// If this were nil, USE_EXISTING_CLUSTER could point everything at the user's cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
	}
	if !opts.PodWebhooks {
		env.CRDs = copyOf(opts.CRDs)
	}
	return env
}

func copyOf(crds []*apiextensionsv1.CustomResourceDefinition) (copies []*apiextensionsv1.CustomResourceDefinition) {
	for _, crd := range crds {
		copies = append(copies, crd.DeepCopy())
	}
	return copies
}

func (p *ControlPlane) start(ctx context.Context, opts Options) error {
	if err := os.Mkdir(p.workspace.path("certs"), 0o700); err != nil {
		return err
	}
	if err := p.workspace.divertEgress(opts.PodWebhooks); err != nil {
		return err
	}
	config, err := p.env.Start()
	// envtest makes webhook certificates outside the workspace, and nothing here uses them.
	_ = p.env.WebhookInstallOptions.Cleanup()
	if err != nil && config == nil {
		return fmt.Errorf("%w%s%s", err, p.workspace.logTail(assets.Etcd), p.workspace.logTail(assets.APIServer))
	}
	if err == nil && opts.PodWebhooks {
		// If envtest had started with these CRDs, it would have rewritten their conversion webhooks.
		_, err = envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: copyOf(opts.CRDs), MaxTime: startTimeout})
	}
	if err != nil {
		return err
	}
	p.Config = rest.CopyConfig(config)
	p.Config.QPS = -1
	if err := os.WriteFile(p.Kubeconfig, p.env.KubeConfig, 0o600); err != nil {
		return err
	}
	return p.startDaemons(ctx, opts)
}

// KubeconfigFor writes a kubeconfig for a user who may do only what RBAC
// grants, and returns its path.
func (p *ControlPlane) KubeconfigFor(user string, groups ...string) (string, error) {
	added, err := p.env.AddUser(envtest.User{Name: user, Groups: groups}, nil)
	if err != nil {
		return "", fmt.Errorf("adding user %s: %w", user, err)
	}
	content, err := added.KubeConfig()
	if err != nil {
		return "", fmt.Errorf("making a kubeconfig for %s: %w", user, err)
	}
	dir, err := os.MkdirTemp(p.Dir(), "user-")
	if err != nil {
		return "", fmt.Errorf("saving a kubeconfig for %s: %w", user, err)
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, os.WriteFile(path, content, 0o600)
}

// Dir is a private directory that is removed with the control plane.
func (p *ControlPlane) Dir() string { return p.workspace.dir }

// Died reports the controller manager or the scheduler exiting.
func (p *ControlPlane) Died() <-chan error { return p.died }

// Stop kills the programs and removes their files. It may be called again.
func (p *ControlPlane) Stop() error { return p.stop() }

func (p *ControlPlane) shutDown() error {
	p.workspace.killAll()
	// This waits for the processes. It fails when it signals one that has just died.
	_ = p.env.Stop()
	p.daemons.Wait()
	return p.workspace.remove()
}
