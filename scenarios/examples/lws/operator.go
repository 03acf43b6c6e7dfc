// Command lws is the quorate command line around LeaderWorkerSet's controllers
// and webhooks, unpatched. It is a module of its own, so that Quorate's does not carry them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	lwsv1 "sigs.k8s.io/lws/api/leaderworkerset/v1"
	"sigs.k8s.io/lws/pkg/controllers"
	"sigs.k8s.io/lws/pkg/webhooks"

	"github.com/quorate-dev/quorate/harness"
)

// configDir is LeaderWorkerSet's folder of manifests.
func configDir() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/lws").Output()
	if err != nil {
		return "", fmt.Errorf("finding LeaderWorkerSet's manifests with `go list`, which must run in this module's folder: %w", err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), "config"), nil
}

func setup(_ context.Context, mgr ctrl.Manager) error {
	events := mgr.GetEventRecorder("leaderworkerset")
	return errors.Join(
		controllers.SetupIndexes(mgr.GetFieldIndexer()),
		controllers.NewLeaderWorkerSetReconciler(mgr.GetClient(), mgr.GetScheme(), events).SetupWithManager(mgr),
		controllers.NewPodReconciler(mgr.GetClient(), mgr.GetScheme(), events, nil).SetupWithManager(mgr),
		webhooks.SetupLeaderWorkerSetWebhook(mgr),
		webhooks.NewPodWebhook(nil).Setup(mgr),
	)
}

func operator() (harness.Operator, error) {
	config, err := configDir()
	if err != nil {
		return harness.Operator{}, err
	}
	return harness.Operator{
		Name:        "lws",
		AddToScheme: lwsv1.AddToScheme,
		CRDs:        []string{filepath.Join(config, "crd", "bases", "leaderworkerset.x-k8s.io_leaderworkersets.yaml")},
		Webhooks:    []string{filepath.Join(config, "webhook", "manifests.yaml")},
		Setup:       setup,
	}, nil
}

func main() {
	op, err := operator()
	if err != nil {
		log.Fatal(err)
	}
	harness.Main(op)
}
