package plan_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// reality is a dump of a real control plane, and what the rollout then did there.
type reality struct {
	dump                      string
	order, stranded, vanished []string
	progress                  plugin.Progress
}

func rollForReal(ctx context.Context, rollout string) (r reality) {
	core := must(loadCore())
	plane := must(controlplane.Start(ctx, controlplane.Options{CRDs: core.Loaded.CRDs, ControllerManager: true, Scheduler: true}))
	defer func() { Expect(plane.Stop()).To(Succeed()) }()
	api := must(live.Connect(ctx, plane.Config, core.Loaded.Scheme, 1))
	defer api.Close()
	const brief = 300 * time.Millisecond
	sim.StartKubelets(api, api, sim.KubeletConfig{
		Timing:   kube.Timing{PodStart: brief, PodRun: brief, PodStop: brief, Reboot: time.Second},
		Programs: core.Plugin.Programs, Fail: func(err error) { Fail(err.Error()) },
	})
	await := func(what string, holds func() bool) {
		Expect(api.RunUntil(api.Now().Add(3*time.Minute), holds)).To(Succeed())
		Expect(holds()).To(BeTrue(), what)
	}

	Expect(createAll(api, must(manifest.Load(clusterFile)))).To(Succeed())
	await("all ten pods run", func() bool {
		return len(slices.DeleteFunc(api.List(kube.PodKind, "", nil), func(pod client.Object) bool {
			return pod.(*corev1.Pod).Status.Phase != corev1.PodRunning
		})) == 10
	})
	command, _, _ := strings.Cut(strings.TrimPrefix(plan.KubectlCommand, "kubectl "), " >")
	kubectl := exec.CommandContext(ctx, must(assets.Find(assets.Kubectl))[assets.Kubectl],
		append(strings.Fields(command), "--kubeconfig", plane.Kubeconfig, "--cache-dir", GinkgoT().TempDir())...)
	r.dump = file(must(kubectl.Output()))

	api.Subscribe(func(c *kube.Change) {
		if node, ok := c.New.(*corev1.Node); ok && core.Plugin.Stage(node) != "" && !slices.Contains(r.order, node.Name) {
			r.order = append(r.order, node.Name)
		}
		if pod, ok := c.New.(*corev1.Pod); ok && len(pod.Status.Conditions) == 1 && pod.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable {
			r.stranded = append(r.stranded, pod.OwnerReferences[0].Kind+" default/"+pod.OwnerReferences[0].Name)
		}
		if c.Key.Kind == kube.PodKind && c.New == nil && len(c.Old.GetOwnerReferences()) == 0 && c.Key.Namespace == "default" {
			r.vanished = append(r.vanished, c.Key.String())
		}
	})
	options := manager.Options{Scheme: core.Loaded.Scheme, Metrics: server.Options{BindAddress: "0"}}
	options.Controller.SkipNameValidation = new(true)
	core.Plugin.Options(&options)
	mgr := must(manager.New(plane.Config, options))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	Expect(core.Plugin.Setup(running, mgr)).To(Succeed())
	go func() { stopped <- mgr.Start(running) }()
	defer func() {
		stop()
		Expect(<-stopped).To(Succeed())
	}()

	Expect(createAll(api, must(manifest.Load(rollout)))).To(Succeed())
	rehearsal := core.Plugin.Rehearsal
	await("the rollout meets the budget", func() bool {
		r.progress = rehearsal.Progress(api.List(rehearsal.Kind, "", nil)[0])
		return len(r.progress.Waiting) == 1 && strings.Contains(r.progress.Waiting[0], "default/ledger")
	})
	return r
}

var _ = It("plans on kubectl's dump of a real API server what then happens there", Label("envtest"), func(ctx context.Context) {
	// The default soak would be a minute of real time.
	rollout := file(append(must(os.ReadFile(rolloutFile)), "  soak: 1s"...))
	actual := rollForReal(ctx, rollout)
	a := quorate(ctx, "plan", actual.dump, rollout)
	Expect(a.status).To(Equal(cli.Violated))
	Expect(a.order()).To(Equal(actual.order))
	Expect(a.Rollouts).To(ConsistOf(plan.Rollout{Name: "kernel", Finished: actual.progress.Finished, Nodes: 3, Waiting: actual.progress.Waiting}))
	Expect(a.about(plan.BlockingBudget)).To(ConsistOf("PodDisruptionBudget default/ledger"))
	Expect(a.about(plan.LostPod)).To(Equal(actual.vanished))
	Expect(actual.stranded).NotTo(BeEmpty())
	Expect(a.about(plan.Stranded)).To(ContainElements(slices.Compact(actual.stranded)))
})
