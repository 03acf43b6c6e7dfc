package differential_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// rig is a real API server with no controllers, and what makes simulated ones like it.
type rig struct {
	material *material
	plane    *controlplane.ControlPlane
	real     *live.API
	admin    client.Client
	playing  *player
	played   int
	config   sim.Config
}

func newRig(ctx context.Context) *rig {
	r := &rig{material: readTestdata[*material]("kinds.yaml")}
	plane, err := controlplane.Start(ctx, controlplane.Options{
		CRDs: definitions(), APIServerFlags: map[string]string{"service-cluster-ip-range": "10.96.0.0/16"},
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(plane.Stop)
	r.plane = plane
	r.real, err = live.Connect(context.WithoutCancel(ctx), plane.Config, apiScheme(), 1)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(r.real.Close)
	r.real.Subscribe(func(c *kube.Change) {
		if r.playing != nil {
			r.playing.observe(c)
		}
	})

	mux := http.NewServeMux()
	for path, handler := range hookHandlers() {
		mux.Handle(path, handler)
	}
	server := httptest.NewTLSServer(mux)
	DeferCleanup(server.Close)
	mutating, validating := hookConfigurations(server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	r.config = sim.Config{
		Catalog: must(sim.NewCatalog(apiScheme(), definitions())), NoModels: true,
		Mutating:   []*registrationv1.MutatingWebhookConfiguration{mutating.DeepCopy()},
		Validating: []*registrationv1.ValidatingWebhookConfiguration{validating.DeepCopy()},
		Wiring: kube.Wiring{Setup: func(_ context.Context, mgr manager.Manager) error {
			for path, handler := range hookHandlers() {
				mgr.GetWebhookServer().Register(path, handler)
			}
			return nil
		}},
	}
	scheme := apiScheme()
	check(apiextensionsv1.AddToScheme(scheme))
	r.admin = must(client.New(plane.Config, client.Options{Scheme: scheme}))
	Expect(r.admin.Create(ctx, mutating)).To(Succeed())
	Expect(r.admin.Create(ctx, validating)).To(Succeed())
	denied := sequence{Hooked: true, Steps: []step{{Verb: kube.Create, Kind: "v1 ConfigMap", Name: "a", Edits: []json.RawMessage{
		[]byte(`{"metadata":{"labels":{"hook":"mutate"},"annotations":{"hook":"deny"}}}`),
	}}}}
	Eventually(func() string { return r.onReal(denied)[0].Message }).WithTimeout(time.Minute).Should(ContainSubstring("it was CREATE"))
	return r
}

func (r *rig) onReal(s sequence) []outcome {
	r.played++
	r.playing = &player{api: r.real, material: r.material, namespace: fmt.Sprintf("seq%05d", r.played), settle: func() { time.Sleep(100 * time.Millisecond) }}
	return r.playing.play(s)
}

// onSim plays a sequence on a fresh simulator, through wrap if that is set.
func (r *rig) onSim(s sequence, wrap func(kube.API) kube.API) (outcomes []outcome) {
	GinkgoHelper()
	Expect(sim.Run(context.Background(), r.config, func(c sim.Cluster) error {
		p := &player{api: c, material: r.material, namespace: "seq00000", settle: func() {}}
		if wrap != nil {
			p.api = wrap(c)
		}
		c.Subscribe(p.observe)
		c.Start(0)
		if err := c.RunUntil(c.Now().Add(time.Second), nil); err != nil {
			return err
		}
		outcomes = p.play(s)
		return nil
	})).To(Succeed())
	return outcomes
}

// firstDifference returns the index of the first step on which the servers differ, or -1.
func firstDifference(real, simulated []outcome) (int, string) {
	for i := range real {
		if a, b := real[i], simulated[i]; a.Code != b.Code {
			return i, fmt.Sprintf("- %d %s %v\n+ %d %s %v\n", a.Code, a.Said, a.Causes, b.Code, b.Said, b.Causes)
		} else if a.Said, b.Said = "", ""; !cmp.Equal(a, b) {
			return i, cmp.Diff(a, b)
		}
	}
	return -1, ""
}

// explain drops the steps that a difference does not need, and describes it.
func (r *rig) explain(way route, s sequence, at int, diff string) string {
	s.Steps = s.Steps[:min(at+1, len(s.Steps))]
	for i := at - 1; i >= 0; i-- {
		shorter := sequence{Hooked: s.Hooked, Steps: slices.Delete(slices.Clone(s.Steps), i, i+1)}
		if at, d := firstDifference(r.realOver(way, shorter), r.simOver(way, shorter)); at >= 0 && at >= len(shorter.Steps)-1 {
			s, diff = shorter, d
		}
	}
	var b strings.Builder
	for i := range s.Steps {
		fmt.Fprintf(&b, "  %s\n", must(json.Marshal(&s.Steps[i])))
	}
	return fmt.Sprintf("with webhooks %t, after\n%sthe real server (-) and the simulator (+) differ:\n%s", s.Hooked, &b, diff)
}
