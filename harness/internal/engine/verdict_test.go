package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("A verdict", func() {
	toy := onConfigMaps(mirror)

	DescribeTable("is withheld when a step tests nothing",
		func(step, reason string) {
			Expect(play(toy, base+"steps:\n  - "+step+"\n").Result).To(And(
				HaveField("Verdict", trace.Inconclusive), HaveField("Reason", And(HavePrefix("test.yaml:12: "), ContainSubstring(reason)))))
		},
		Entry("its check never holds", "{when: {kind: Node, cel: size(objects) == 9}, crashController: {}}", "its check never held"),
		Entry("its check has a typo", "{when: {kind: Node, name: n-0, cel: object.spek.x}, crashController: {}}", "could never be evaluated"),
		Entry("the write never comes", "{afterWrite: 50, crashController: {}}", "made only 0 writes"),
		Entry("its target never existed", "{at: 1s, delete: {kind: ConfigMap, namespace: app, name: typo}}", "ConfigMap app/typo has not existed"),
	)

	DescribeTable("is not reached on a manifest that the server refuses",
		func(body, message string) {
			_, err := engine.Run(context.Background(), mustRequest(toy, base+body))
			Expect(err).To(And(BeAssignableToTypeOf(scenario.Problems{}), MatchError(ContainSubstring(message))))
		},
		Entry("at set-up", "    - {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}\n", "test.yaml:11: creating ConfigMap Not_A_Name"),
		Entry("in a step", "steps:\n  - {at: 1s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {dta: {v: x}}}}\n", `unknown field "dta"`),
	)

	confirmed := func(op plugin.Operator, body string) trace.Result {
		GinkgoHelper()
		req := mustRequest(op, body)
		first, err := engine.Run(context.Background(), req)
		Expect(err).NotTo(HaveOccurred())
		outcome, err := engine.Confirm(context.Background(), req, first)
		Expect(err).NotTo(HaveOccurred())
		Expect(outcome.Traced()).To(BeTrue())
		return outcome.Result
	}
	// counting writes a value that goes up from run to run, as private randomness might.
	counting := func() plugin.Operator {
		n := 0
		return onConfigMaps(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			if cm.Data["v"] == "1" {
				n++
			}
			return label(ctx, c, cm.Name, cm.Data["v"]+fmt.Sprint(n*int(cm.Data["v"][0]-'0')))
		})
	}
	expecting := func(value string) string {
		return base + "steps:\n" + editAt10s + "expect: [{atEnd: {kind: Secret, namespace: app, name: a, cel: 'object.metadata.labels.v == \"" + value + "\"'}}]\n"
	}

	It("of failure stands when the replay is the same", func() {
		Expect(confirmed(toy, expecting("other"))).To(And(HaveField("Verdict", trace.Fail), HaveField("Notes", BeEmpty())))
	})

	It("of failure gets a note when it recurs by another path", func() {
		Expect(confirmed(counting(), expecting("other"))).To(And(HaveField("Verdict", trace.Fail), HaveField("Notes", ConsistOf(ContainSubstring("another path")))))
	})

	It("is nondeterministic when the failure does not recur, and shows where the runs part", func() {
		Expect(confirmed(counting(), expecting("12"))).To(And(
			HaveField("Verdict", trace.Nondeterministic), HaveField("Reason", MatchRegexp(`patch Secret app/a .* the first time, and .* the second, with other content`))))
	})

	Context("on an operator that holds a lock across calls", func() {
		locking := func(lock func() *sync.Mutex) plugin.Operator {
			return onConfigMaps(func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
				ledger := lock()
				var wg sync.WaitGroup
				errs := make([]error, 2)
				for i := range errs {
					wg.Go(func() {
						ledger.Lock()
						defer ledger.Unlock()
						errs[i] = label(ctx, c, fmt.Sprint("s", i), "x")
					})
				}
				wg.Wait()
				return errors.Join(errs...)
			})
		}

		It("comes from an inline run, with a note that names the lock", func() {
			Expect(play(locking(func() *sync.Mutex { return new(sync.Mutex) }), base).Result).To(And(
				HaveField("Verdict", trace.Pass), HaveField("Notes", ConsistOf(And(ContainSubstring("inline"), ContainSubstring("`ledger.Lock()`"))))))
		})

		It("needs Inline if the lock outlives the process", func() {
			var global, another sync.Mutex
			Expect(play(locking(func() *sync.Mutex { return &global }), base).Result).To(And(
				HaveField("Verdict", trace.Inconclusive), HaveField("Reason", And(ContainSubstring("`ledger.Lock()`"), ContainSubstring("set Inline")))))

			op := locking(func() *sync.Mutex { return &another })
			op.Inline = true
			Expect(play(op, base).Result.Verdict).To(Equal(trace.Pass))
		})
	})
})

var _ = It("runs Init once, with Env, and lets Setup register metrics after each crash", func() {
	var inits []string
	op := onConfigMaps(mirror)
	op.Name, op.Env = fmt.Sprint("metered-", time.Now().UnixNano()), map[string]string{"QUORATE_TEST_COLOUR": "green"}
	op.Init = func() error {
		inits = append(inits, os.Getenv("QUORATE_TEST_COLOUR"))
		return nil
	}
	setup := op.Setup
	op.Setup = func(ctx context.Context, mgr ctrl.Manager) error {
		metrics.Registry.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "toy_total"}))
		return setup(ctx, mgr)
	}
	for range 2 {
		Expect(play(op, base+"steps: [{at: 1s, crashController: {}}]\n").Result).To(And(HaveField("Violations", BeEmpty()), HaveField("Verdict", trace.Pass)))
	}
	Expect(inits).To(Equal([]string{"green"}))
})
