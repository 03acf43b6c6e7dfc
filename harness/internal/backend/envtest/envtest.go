// Package envtest is the backend that runs a real API server, controller
// manager and scheduler on loopback, with the simulator's kubelet model acting
// through the real API.
package envtest

import (
	"context"
	"errors"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Name is what --backend takes.
const Name = "envtest"

// New returns the backend. Each run has a control plane of its own.
func New() backend.Backend { return envtest{} }

type envtest struct{}

func (envtest) Name() string { return Name }
func (envtest) Close() error { return nil }

func (envtest) Refuses(_, _ string) error { return nil }

func (envtest) Run(ctx context.Context, spec *backend.Spec, drive func(backend.Cluster) error) (err error) {
	// The garbage collector looks for new kinds only twice a minute, so the CRDs come first.
	plane, err := controlplane.Start(ctx, controlplane.Options{
		CRDs: spec.Operator.CRDs, ControllerManager: true, Scheduler: true, ServiceAccounts: true, PodWebhooks: spec.Operator.Binaries != nil,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		select {
		case err := <-plane.Died():
			fail(err)
		case <-ctx.Done():
		}
	}()
	return live.Run(ctx, spec, live.Target{Config: plane.Config, Dir: plane.Dir(), Egress: plane.Egress(), Machines: func(h live.Host) (kube.Machines, error) {
		h.Subscribe(provisioner{h}.changed)
		machines := sim.StartKubelets(h, h, sim.KubeletConfig{
			Timing: spec.Timing, Programs: spec.Operator.Programs, Runtime: h.Runtime(), Emit: h.Emit, Fail: h.Fail, Note: spec.Note,
		})
		return machines, spec.Provision(h)
	}}, drive)
}
