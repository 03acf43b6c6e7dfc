package judge_test

import (
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("Quiescence", func() {
	var s *stream
	BeforeEach(func() {
		s = newStream(&scenario.Scenario{Steps: []scenario.Step{{APIFault: &scenario.APIFault{}}}}, &plugin.Operator{})
		s.put(others, configMap("status", map[string]string{"v": "checked at 2000-01-01T00:00:00Z"}))
		s.zero()
	})
	every := func(period time.Duration, f func(kube.Origin)) {
		for range time.Hour / period {
			s.wait(period)
			s.reconcile(f)
		}
	}
	set := func(by kube.Origin, name, value string) { s.put(by, configMap(name, map[string]string{"v": value})) }
	idle := func(kube.Origin) {}
	stamp := func(by kube.Origin) { set(by, "status", "checked at "+s.now.Format(time.RFC3339)) }
	count := func(by kube.Origin) { set(by, "status", strconv.FormatInt(by.Reconcile, 10)) }

	DescribeTable("fails",
		func(period time.Duration, f func(kube.Origin), words string) {
			every(period, f)
			Expect(s.end()).To(violated("Quiescence", words))
		},
		Entry("a requeue every two seconds", 2*time.Second, idle, "tight loop"),
		Entry("a timestamp at each idle requeue", 10*time.Minute, stamp, "only a timestamp changes (data.v)"),
		Entry("a counter at each idle requeue", 10*time.Minute, count, "again and again"),
		Entry("a flip back and forth", 10*time.Second, func(by kube.Origin) {
			set(by, "status", "a")
			set(by, "status", "b")
		}, "again and again"),
	)

	It("fails the counters of several objects that are written in turns", func() {
		every(3*time.Minute, func(by kube.Origin) {
			set(by, "item"+strconv.FormatInt(by.Reconcile%3, 10), strconv.FormatInt(by.Reconcile, 10))
		})
		Expect(s.end().Violations).To(And(HaveLen(3), HaveEach(HaveField("Cause", "keeps writing ConfigMap"))))
	})

	DescribeTable("passes",
		func(period time.Duration, f func(kube.Origin)) {
			every(period, f)
			Expect(s.end()).To(And(passed(), tested("Quiescence", true)))
		},
		Entry("a requeue every five seconds", 5*time.Second, idle),
		Entry("retried evictions", time.Second, func(by kube.Origin) {
			s.emit(&kube.Call{Request: kube.Request{Origin: by, Subresource: "eviction"}})
		}),
		Entry("timers that each finish something else", 5*time.Minute, func(by kube.Origin) {
			set(by, "item"+strconv.FormatInt(by.Reconcile, 10), "done")
			count(by)
		}),
		Entry("objects that each reach two deadlines", 5*time.Minute, func(by kube.Origin) {
			set(by, "item"+strconv.FormatInt(by.Reconcile/2, 10), []string{"fresh", "due"}[by.Reconcile%2])
			count(by)
		}),
		Entry("dry runs", 10*time.Second, func(by kube.Origin) {
			s.emit(&kube.Call{Request: kube.Request{Origin: by, Verb: kube.Create, DryRun: true}})
		}),
		Entry("Events", time.Minute, func(by kube.Origin) {
			s.emit(&kube.Change{Origin: by, Key: kube.Key{Kind: kube.EventKind, Name: "e"}})
		}),
	)

	It("passes writes that follow outside changes", func() {
		every(time.Minute, func(by kube.Origin) {
			set(others, "input", s.now.String())
			stamp(by)
		})
		Expect(s.end()).To(And(passed(), tested("Quiescence", false)))
	})

	Describe("beside a CronJob that ticks each minute", func() {
		ticking := func(owner kube.Origin, period time.Duration, f func(kube.Origin)) {
			cron := &batchv1.CronJob{
				TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}, ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "tidy", UID: "tidy"},
			}
			key := kube.KeyOf(cron)
			s.emit(&kube.Change{Origin: owner, Key: key, New: cron})
			every(period, func(by kube.Origin) {
				if s.now.Sub(cron.CreationTimestamp.Time) >= time.Minute {
					cron.CreationTimestamp.Time = s.now
					s.emit(&kube.Change{Origin: kube.Origin{Actor: "cronjob-controller"}, Key: key, Old: cron, New: cron})
				}
				f(by)
			})
		}
		It("still fails a tight loop", func() {
			ticking(others, 2*time.Second, idle)
			Expect(s.end()).To(violated("Quiescence", "tight loop"))
		})
		It("still fails writes between the ticks", func() {
			ticking(others, 20*time.Second, stamp)
			Expect(s.end()).To(violated("Quiescence", "only a timestamp changes"))
		})
		It("passes a write for each tick", func() {
			ticking(others, time.Minute, stamp)
			Expect(s.end()).To(And(passed(), tested("Quiescence", true)))
		})
		It("takes the ticks of the controller's own for outside changes", func() {
			ticking(kube.Origin{Actor: kube.ActorController}, 20*time.Second, stamp)
			Expect(s.end()).To(And(passed(), tested("Quiescence", false)))
		})
	})

	It("judges a blocked controller", func() {
		s.fault(kube.Fault{Action: "pdbStall"}, kube.FaultBegan)
		every(2*time.Second, idle)
		Expect(s.end()).To(violated("Quiescence", "tight loop"))
	})

	It("does not judge a hindered one", func() {
		s.fault(kube.Fault{HindersController: true}, kube.FaultBegan, kube.FaultTookEffect)
		every(2*time.Second, idle)
		Expect(s.end()).To(And(passed(), tested("Quiescence", false), HaveField("Notes", ConsistOf(ContainSubstring("goes quiet was not judged")))))
	})

	It("takes no dry run for an eviction", func() {
		every(time.Second, func(by kube.Origin) {
			s.emit(&kube.Call{Request: kube.Request{Origin: by, Subresource: "eviction", DryRun: true}})
		})
		Expect(s.end()).To(violated("Quiescence", "tight loop"))
	})

	It("is untested by a run that ends before the idle requeue", func() {
		s.emit(&kube.ReconcileEnd{ID: s.begin().Reconcile, Result: reconcile.Result{RequeueAfter: 10 * time.Minute}})
		s.wait(9 * time.Minute)
		Expect(s.end()).To(tested("Quiescence", false))
	})
})
