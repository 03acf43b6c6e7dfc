// Package simulated is the backend that runs on package sim.
package simulated

import (
	"context"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Name is what --backend takes.
const Name = "sim"

// New returns the backend. It keeps nothing between runs.
func New() backend.Backend { return simulator{} }

type simulator struct{}

func (simulator) Name() string              { return Name }
func (simulator) Refuses(_, _ string) error { return nil }
func (simulator) Close() error              { return nil }

func (simulator) Run(ctx context.Context, spec *backend.Spec, drive func(backend.Cluster) error) error {
	op, cfg := spec.Operator, spec.Config
	cfg.Catalog, cfg.Programs, cfg.Wiring, cfg.Binaries = op.Catalog, op.Programs, op.Wiring, op.Binaries
	cfg.Mutating, cfg.Validating = op.Mutating, op.Validating
	cfg.Observe = func(e kube.Event) {
		spec.Ordered(e)
		spec.Live(e)
	}
	return sim.Run(ctx, cfg, func(c sim.Cluster) error {
		if err := spec.Provision(c); err != nil {
			return err
		}
		return drive(cluster{c})
	})
}

type cluster struct{ sim.Cluster }

func (cluster) Virtual() bool { return true }
