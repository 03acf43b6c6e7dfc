// Package daemon runs the operator as a process of its own, with leader
// election, probes and metrics.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/clock"
)

// name is that of the Lease, and of the operator's container.
const name = "quorate-operator"

// Options are the operator's flags.
type Options struct {
	Namespace string
	// AgentImage and AgentPullSecrets default to those of Pod, the one in Namespace
	// that the operator runs in. However that is upgraded, its agents then match it.
	AgentImage       string
	AgentPullSecrets []string
	Pod              string
	// MetricsAddress and ProbeAddress are turned off by "0".
	MetricsAddress, ProbeAddress string
	LeaderElect                  bool
	LeaseDuration                time.Duration
}

// Run returns nil once ctx has ended and the reconciles under way have finished.
// The process must then exit at once, since it has given up its lease.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	if opts.LeaseDuration < time.Second {
		return fmt.Errorf("the lease duration is %s, and must be at least 1s", opts.LeaseDuration)
	}
	if opts.AgentImage == "" && opts.Pod == "" {
		return errors.New("the agent's image is unknown: pass --agent-image, or set POD_NAME to the operator's own pod")
	}
	scheme := runtime.NewScheme()
	if err := core.AddToScheme(scheme); err != nil {
		return fmt.Errorf("building the scheme: %w", err)
	}
	config = rest.CopyConfig(config)
	config.Dial = newDialer().DialContext
	config.Wrap(core.WrapTransport)
	config.Wrap(clock.Follow)
	if opts.LeaderElect {
		config.Wrap(newFence(opts.LeaseDuration).wrap)
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                 scheme,
		Cache:                  core.CacheOptions(opts.Namespace),
		Metrics:                metrics.Options{BindAddress: opts.MetricsAddress},
		HealthProbeBindAddress: opts.ProbeAddress,

		LeaderElection:                opts.LeaderElect,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       opts.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &opts.LeaseDuration,
		// A leader that fails to renew keeps working while client-go tries to release the Lease, which can take a second
		// RenewDeadline. One RetryPeriod and two RenewDeadlines must therefore fit in the lease duration.
		RenewDeadline: new(opts.LeaseDuration * 2 / 5),
		RetryPeriod:   new(opts.LeaseDuration * 2 / 25),
		// This leaves time to release the lease within a pod's default grace period.
		GracefulShutdownTimeout: new(20 * time.Second),
	})
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	settings, err := opts.forCore(ctx, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	if err := core.Setup(ctx, mgr, settings); err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("api", canRead(mgr.GetAPIReader()))); err != nil {
		return fmt.Errorf("adding the probes: %w", err)
	}
	mgr.GetLogger().Info("Starting", "namespace", settings.Namespace, "agentImage", settings.AgentImage)
	if err := start(ctx, mgr); err != nil {
		return fmt.Errorf("running the manager: %w", err)
	}
	return nil
}

// canRead is the readiness check. It reads live so that it also passes on a standby, whose caches stay empty until it leads.
func canRead(api client.Reader) healthz.Checker {
	return func(r *http.Request) error {
		return api.List(r.Context(), &v1alpha1.NodeRolloutList{}, client.Limit(1))
	}
}

func (o Options) forCore(ctx context.Context, api client.Reader) (core.Options, error) {
	settings := core.Options{Namespace: o.Namespace, AgentImage: o.AgentImage, AgentPullSecrets: slices.Clone(o.AgentPullSecrets)}
	if o.AgentImage != "" {
		return settings, nil
	}
	var pod corev1.Pod
	if err := api.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: o.Pod}, &pod); err != nil {
		return settings, fmt.Errorf("reading the operator's own pod, for its image: %w", err)
	}
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return settings, fmt.Errorf("pod %s has no container %s to take the agent's image from: pass --agent-image", o.Pod, name)
	}
	settings.AgentImage = pod.Spec.Containers[i].Image
	for _, secret := range pod.Spec.ImagePullSecrets {
		settings.AgentPullSecrets = append(settings.AgentPullSecrets, secret.Name)
	}
	return settings, nil
}
