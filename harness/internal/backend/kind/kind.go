// Package kind is the backend with real kubelets, each in a container.
//
// Images under a reserved name such as example.test are placeholders. Their
// containers idle while the harness runs the plug-in's Program against the real
// node, and then exit as told. Every other image really runs.
package kind

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/kind/kindcluster"
	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Name is what --backend takes.
const Name = "kind"

// imagesEnv lists image archives to load into every node, separated as PATH is.
const imagesEnv = "QUORATE_KIND_IMAGES"

var errBinaries = errors.New("the kind backend cannot run an operator from --operator, since its kubelets run images and the file describes Go packages: use --backend envtest")

// New returns the backend. Each run has a cluster of its own.
func New() backend.Backend { return kind{} }

type kind struct{}

func (kind) Name() string { return Name }
func (kind) Close() error { return nil }

func (kind) Refuses(action, mode string) error {
	switch about, _, _ := strings.Cut(mode, "."); {
	case action == scenario.ActionFailPods && (mode == string(kube.FailNotReady) || mode == string(kube.FailNeverStart) || mode == string(kube.FailLateStatus)):
		return errors.New("a real kubelet cannot be told to do that; the modes here are Exit and SlowStop")
	case action == scenario.ActionBadReboot && (mode == string(scenario.RebootLate) || mode == string(scenario.RebootIgnored)):
		return errRealReboot
	case action == scenario.ActionClockSkew:
		return errOneClock
	case action == scenario.ActionNotReady:
		return errNoUnready
	case action == scenario.ActionPauseNode:
		return errNoPause
	case action == scenario.GracefulShutdown:
		return errNoShutdown
	case about == "Node", action == scenario.ActionAutoscaler:
		return errors.New("the nodes are fixed when the cluster is made; patch and cordon work on them")
	}
	return nil
}

func (kind) Run(ctx context.Context, spec *backend.Spec, drive func(backend.Cluster) error) (err error) {
	if spec.Operator != nil && spec.Operator.Binaries != nil {
		return errBinaries
	}
	cluster, err := kindcluster.Create(ctx, kindcluster.Options{
		Nodes: spec.Nodes, Images: filepath.SplitList(os.Getenv(imagesEnv)), PodStop: spec.Timing.PodStop,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Delete()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var pool *machines
	target := live.Target{Config: cluster.Config, Dir: cluster.Dir, Machines: func(host live.Host) (kube.Machines, error) {
		pool = newMachines(ctx, host, spec, cluster.Workers)
		return pool, pool.startStaticPods()
	}}
	if live.ServesWebhooks(spec.Operator) {
		if target.WebhookHost, err = cluster.Gateway(ctx); err != nil {
			return err
		}
	}
	return live.Run(ctx, spec, target, func(c backend.Cluster) error { return drive(placeholderAdder{c, pool}) })
}
