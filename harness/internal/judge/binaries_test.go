package judge_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

func packaged(excused ...kube.Access) *plugin.Operator {
	return &plugin.Operator{Packaged: &plugin.Packaged{Excused: excused, Binaries: supervise.Binaries{Parts: []supervise.Part{
		{Key: kube.Key{Namespace: "system", Name: "operator"}, Selector: labels.SelectorFromSet(labels.Set{"app": "operator"})},
	}}}}
}

// burst runs f as one burst of a process's calls.
func (s *stream) burst(process string, f func(kube.Origin)) {
	s.reconciles++
	id := s.reconciles
	s.emit(&kube.ReconcileStart{ID: id, Controller: process, Inferred: true})
	f(kube.Origin{Actor: kube.ActorController, Reconcile: id, Process: process})
	s.emit(&kube.ReconcileEnd{ID: id})
}

func (s *stream) process(name string, phase kube.ProcessPhase) {
	s.emit(&kube.ProcessState{Process: name, Phase: phase})
}

var _ = Describe("For a binary,", func() {
	Describe("Quiescence", func() {
		var s *stream
		BeforeEach(func() { s = newStream(&scenario.Scenario{}, packaged()) })
		read := func(by kube.Origin) {
			s.emit(&kube.Call{Request: kube.Request{Origin: by, Verb: kube.Get, Kind: kube.ConfigMapKind.WithVersion("v1"), Namespace: "data", Name: "shared"}})
		}
		poll := func(period time.Duration) judge.Findings {
			s.zero()
			for range 10 * time.Minute / period {
				s.wait(period)
				s.burst("a", read)
			}
			return s.end()
		}

		It("fails calls every two seconds", func() {
			Expect(poll(2 * time.Second)).To(violated("Quiescence", "makes calls about ConfigMap data/shared in a tight loop"))
		})

		It("passes them if many resources may share the object, and says what it could not see", func() {
			for i := range 10 {
				resource := zooKeeper(1)
				resource.SetName(fmt.Sprint("zk", i))
				s.put(byStep, resource)
			}
			Expect(poll(2 * time.Second)).To(And(passed(), HaveField("Notes", ContainElement(ContainSubstring("makes no call was not judged")))))
		})

		It("passes them if its probes come as often", func() {
			s.put(others, &corev1.Pod{TypeMeta: typed("Pod"), ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "a"}, Spec: corev1.PodSpec{
				Containers: []corev1.Container{{ReadinessProbe: &corev1.Probe{PeriodSeconds: 2}}},
			}})
			Expect(poll(2 * time.Second)).To(passed())
		})

		It("fails a burst that never ends", func() {
			s.zero()
			s.burst("a", func(by kube.Origin) {
				for range 1200 {
					s.wait(200 * time.Millisecond)
					read(by)
				}
			})
			Expect(s.end()).To(violated("Quiescence", "tight loop"))
		})
	})

	Describe("QuorumSafety", func() {
		var s *ensemble
		BeforeEach(func() { s = newEnsemble(scenario.Quorum{Members: 3}, packaged()) })
		evict := func(process string, i int) {
			s.burst(process, func(by kube.Origin) { edit(s.stream, by, member(i), terminate) })
		}
		pause := func(meanwhile func()) {
			s.process("old", kube.ProcessPaused)
			s.wait(20 * time.Second)
			s.process("new", kube.ProcessLeads)
			meanwhile()
			s.wait(20 * time.Second)
			s.process("old", kube.ProcessResumed)
		}

		DescribeTable("judges an eviction after another member failed",
			func(after time.Duration, verdict OmegaMatcher) {
				s.unready(1)
				s.wait(after)
				evict("old", 0)
				Expect(s.end()).To(verdict)
			},
			Entry("so soon that the reconcile may have begun before", 500*time.Millisecond, passed()),
			Entry("long before", 2*time.Second, violated("QuorumSafety", "not ready")),
		)

		It("forgives a paused leader what failed meanwhile", func() {
			pause(func() { s.unready(1) })
			evict("old", 0)
			Expect(s.end()).To(passed())
		})

		It("blames it once it has had time to look again", func() {
			pause(func() { s.unready(1) })
			s.wait(3 * time.Second)
			evict("old", 0)
			Expect(s.end()).To(violated("QuorumSafety", "not ready"))
		})

		It("blames an old leader for repeating an eviction after the new one has moved on", func() {
			pause(func() {
				evict("new", 0)
				s.replace(0)
				s.wait(5 * time.Second)
				evict("new", 1)
			})
			evict("old", 0)
			Expect(s.end()).To(violated("QuorumSafety", "zk-n1 was terminating"))
		})

		DescribeTable("lets members with no owner go with the resource that their name points to",
			func(deleted string, verdict OmegaMatcher) {
				s = &ensemble{stream: newStream(&scenario.Scenario{Cluster: scenario.Cluster{Quorums: []scenario.Quorum{{Name: "zk", Namespace: "data", Members: 3}}}}, packaged())}
				for _, name := range []string{"zk", "other"} {
					resource := zooKeeper(3)
					resource.SetName(name)
					resource.SetUID(types.UID(name))
					s.put(byStep, resource)
				}
				for i := range 3 {
					s.put(others, node(i))
					s.burst("a", func(by kube.Origin) { s.put(by, s.member(i)) })
				}
				s.zero()
				s.wait(time.Minute)
				resource := zooKeeper(3)
				resource.SetName(deleted)
				s.remove(byStep, resource)
				s.wait(time.Minute)
				evict("a", 0)
				evict("a", 1)
				Expect(s.end()).To(verdict)
			},
			Entry(nil, "zk", passed()),
			Entry(nil, "other", violated("QuorumSafety", "terminating")),
		)
	})

	DescribeTable("a goal's clock stops for a wrong clock only where the operator runs",
		func(skewed string, overdue bool) {
			op, late := packaged(), false
			op.Invariants = []plugin.Invariant{{Name: "Goal", Watch: func(run plugin.Run) {
				run.Await(plugin.Goal{Within: time.Minute, Overdue: func() { late = true }})
			}}}
			s := newStream(&scenario.Scenario{}, op)
			s.put(others, &corev1.Pod{
				TypeMeta: typed("Pod"), ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "a", Labels: labels.Set{"app": "operator"}}, Spec: corev1.PodSpec{NodeName: "n0"},
			})
			s.zero()
			s.fault(kube.Fault{Action: scenario.ActionClockSkew, Node: skewed}, kube.FaultBegan)
			s.wait(time.Hour)
			s.end()
			Expect(late).To(Equal(overdue))
		},
		Entry(nil, "n0", false),
		Entry(nil, "n1", true),
	)

	It("NoPanic is tested by a process that ran, and fails one that panicked in the set-up", func() {
		s := newStream(&scenario.Scenario{}, packaged())
		s.process("a", kube.ProcessStarted)
		s.zero()
		Expect(s.end()).To(And(passed(), tested("NoPanic", true)))
		s = newStream(&scenario.Scenario{}, packaged())
		s.emit(&kube.ProcessState{Process: "a", Phase: kube.ProcessPanicked, Detail: "boom"})
		Expect(s.RefusalsAndPanics()).To(ConsistOf(HaveField("Message", "The controller panicked: boom")))
	})

	Describe("Permissions", func() {
		user := kube.UserOf("system", "operator")
		scale := kube.Access{User: user, Verb: "patch", Group: "apps", Resource: "deployments", Subresource: "scale", Namespace: "shop", Name: "web"}
		deny := func(s *stream, accesses ...kube.Access) judge.Findings {
			for _, a := range accesses {
				s.emit(&kube.Denial{Process: "a", Access: a})
			}
			return s.end()
		}

		It("is listed for no other operator", func() {
			Expect(judge.Names(packaged())).To(ContainElement("Permissions"))
			Expect(judge.Names(&plugin.Operator{})).NotTo(ContainElement("Permissions"))
		})

		DescribeTable("gives each missing rule once, in the set-up too",
			func(a kube.Access, words string) {
				again := a
				again.Name = "another"
				Expect(deny(newStream(&scenario.Scenario{}, packaged()), a, again)).To(violated("Permissions", words))
			},
			Entry(nil, scale, `{apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["patch"]} to a ClusterRole, or to a Role in each`),
			Entry(nil, kube.Access{User: user, Verb: "get", Resource: "secrets", Namespace: "system"}, "to a Role in system."),
			Entry(nil, kube.Access{User: user, Verb: "list", Resource: "pods"}, user+` list pods. Add the rule {apiGroups: [""], resources: ["pods"], verbs: ["list"]} to a ClusterRole.`),
			Entry(nil, kube.Access{User: user, Verb: "get", Path: "/metrics"}, `nonResourceURLs: ["/metrics"]`),
			Entry(nil, kube.Access{User: kube.Anonymous, Verb: "list", Resource: "pods"}, "sent no token"),
		)

		It("excuses only what the description does", func() {
			Expect(deny(newStream(&scenario.Scenario{}, packaged(kube.Access{Resource: "deploy*"})), scale)).To(passed())
			Expect(deny(newStream(&scenario.Scenario{}, packaged(kube.Access{Resource: "deploy*", Verb: "get"})), scale)).To(violated("Permissions", "patch"))
		})

		DescribeTable("excuses only what the scenario took away",
			func(by kube.Origin, verb string, verdict OmegaMatcher) {
				meta := func(kind string) metav1.TypeMeta {
					return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
				}
				binding := &rbacv1.ClusterRoleBinding{
					TypeMeta: meta("ClusterRoleBinding"), ObjectMeta: metav1.ObjectMeta{Name: "b"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "r"},
					Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "system", Name: "operator"}},
				}
				s := newStream(&scenario.Scenario{}, packaged())
				s.put(byStep, &rbacv1.ClusterRole{TypeMeta: meta("ClusterRole"), ObjectMeta: metav1.ObjectMeta{Name: "r"}, Rules: []rbacv1.PolicyRule{
					{APIGroups: []string{"apps"}, Resources: []string{"*"}, Verbs: []string{verb}},
				}})
				s.put(byStep, binding)
				s.zero()
				s.remove(by, binding)
				Expect(deny(s, scale)).To(verdict)
			},
			Entry("a rule that it had", byStep, "patch", passed()),
			Entry("not one that it never had", byStep, "get", violated("Permissions", "patch")),
			Entry("not one that it removed itself", kube.Origin{Actor: kube.ActorController}, "patch", violated("Permissions", "patch")),
		)
	})
})
