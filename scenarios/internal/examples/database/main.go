// Command database is the quorate command line around a small database operator,
// and around ten variants of it that each make one common mistake.
//
//	go run ./scenarios/internal/examples/database sweep life
//	go run ./scenarios/internal/examples/database fuzz life --controller remembers-owner --fail-fast
package main

import (
	"context"
	"embed"
	"maps"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/quorate-dev/quorate/harness"
)

var (
	//go:embed crd.yaml
	crds embed.FS
	//go:embed life.yaml
	library embed.FS
)

func operator(name string, made mistakes) harness.Operator {
	return harness.Operator{
		Name: name, AddToScheme: addToScheme, CRDFS: crds, Scenarios: library,
		Setup: func(_ context.Context, mgr ctrl.Manager) error { return setup(mgr, made) },
	}
}

func main() {
	operators := []harness.Operator{operator("database", mistakes{})}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		operators = append(operators, operator(name, variants[name]))
	}
	harness.Main(operators...)
}
