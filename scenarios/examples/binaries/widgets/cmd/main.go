// Command widgets is a small operator in kubebuilder's layout. It knows nothing of Quorate.
package main

import (
	"errors"
	"flag"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	v1 "github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/api/v1"
	"github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/api/v1alpha1"
	"github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/internal/controller"
	"github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/internal/webhook"
)

func main() {
	if os.Getenv("QUIET") == "" {
		log.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))
	}
	if err := run(); err != nil {
		log.Log.Error(err, "the manager has stopped")
		os.Exit(1)
	}
}

func run() error {
	var (
		options    = manager.Options{Scheme: runtime.NewScheme()}
		webhooks   ctrlwebhook.Options
		reconciler controller.Reconciler
	)
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "act only while holding the Lease")
	flag.StringVar(&options.LeaderElectionID, "leader-election-id", "widgets.example.com", "the name of the Lease")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "where probes are answered")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where metrics are served, or 0")
	flag.StringVar(&webhooks.CertDir, "webhook-cert-path", "", "the folder of the webhooks' certificate")
	flag.StringVar(&reconciler.GreetingFile, "greeting-file", "/etc/widgets/greeting", "the file that holds the greeting")
	flag.BoolVar(&reconciler.StatusFirst, "mistake-status-first", false, "record the work before doing it")
	flag.BoolVar(&reconciler.ReadSecret, "mistake-read-secret", false, "read a Secret without permission")
	flag.BoolVar(&reconciler.Sicken, "mistake-sicken", false, "fail the liveness probe once there is a widget")
	flag.BoolVar(&reconciler.Spin, "mistake-spin", false, "spin once there is a widget")
	flag.BoolVar(&reconciler.Panic, "mistake-panic", false, "panic in each reconcile")
	flag.BoolVar(&reconciler.Quit, "mistake-quit", false, "exit with status 0 in each reconcile")
	flag.BoolVar(&reconciler.Fragile, "mistake-fragile", false, "exit if a widget is already done at the start")
	hang := flag.Bool("mistake-hang", false, "spin after SIGTERM")
	flag.Parse()

	if _, err := os.Stat(reconciler.GreetingFile); err != nil {
		return err
	}
	cluster, err := config.GetConfig()
	if err = errors.Join(err, clientgoscheme.AddToScheme(options.Scheme), v1.AddToScheme(options.Scheme), v1alpha1.AddToScheme(options.Scheme)); err != nil {
		return err
	}
	options.WebhookServer = ctrlwebhook.NewServer(webhooks)
	mgr, err := manager.New(cluster, options)
	if err != nil {
		return err
	}
	if err := errors.Join(reconciler.SetupWithManager(mgr), webhook.Setup(mgr), mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker())); err != nil {
		return err
	}
	ctx := signals.SetupSignalHandler()
	err = mgr.Start(ctx)
	for *hang && ctx.Err() != nil {
		continue
	}
	return err
}
