// Command kuberay is the quorate command line around KubeRay's RayCluster
// controller, unpatched. It is a module of its own, so that Quorate's does not
// carry KubeRay.
package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/quorate-dev/quorate/harness"
)

// configDir is KubeRay's folder of manifests.
func configDir() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ray-project/kuberay/ray-operator").Output()
	if err != nil {
		return "", fmt.Errorf("finding KubeRay's CRDs with `go list`, which must run in this module's folder: %w", err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), "config"), nil
}

func operator() (harness.Operator, error) {
	config, err := configDir()
	if err != nil {
		return harness.Operator{}, err
	}
	return harness.Operator{
		Name:        "kuberay",
		AddToScheme: rayv1.AddToScheme,
		CRDs:        []string{filepath.Join(config, "crd", "bases", "ray.io_rayclusters.yaml")},
		Setup: func(ctx context.Context, mgr ctrl.Manager) error {
			return ray.NewReconciler(ctx, mgr, ray.RayClusterReconcilerOptions{}).SetupWithManager(mgr, 1)
		},
	}, nil
}

func main() {
	op, err := operator()
	if err != nil {
		log.Fatal(err)
	}
	harness.Main(op)
}
