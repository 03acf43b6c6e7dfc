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
	op := spec.Operator
	return sim.Run(ctx, sim.Config{
		Catalog: op.Catalog, Seed: spec.Seed, Start: spec.Start, Timing: spec.Timing, Programs: op.Programs,
		Wiring: op.Wiring, Binaries: op.Binaries, Mutating: op.Mutating, Validating: op.Validating,
		Inline: spec.Inline, KeepHistory: spec.KeepHistory, Detailed: spec.Detailed, Note: spec.Note, Logged: spec.Logged, WaitingForUser: spec.WaitingForUser,
		Observe: func(e kube.Event) {
			spec.Ordered(e)
			spec.Live(e)
		},
	}, func(c sim.Cluster) error {
		if err := spec.Provision(c); err != nil {
			return err
		}
		return drive(cluster{c})
	})
}

type cluster struct{ sim.Cluster }

func (cluster) Virtual() bool { return true }
