package core_test

import (
	"math"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/drain"
)

type trait = func(*corev1.Pod)

func succeeded(p *corev1.Pod)   { p.Status.Phase = corev1.PodSucceeded }
func failed(p *corev1.Pod)      { p.Status.Phase = corev1.PodFailed }
func system(p *corev1.Pod)      { p.Namespace = metav1.NamespaceSystem }
func mirror(p *corev1.Pod)      { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }
func bare(p *corev1.Pod)        { p.OwnerReferences = nil }
func terminating(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(epoch())) }
func unready(p *corev1.Pod)     { p.Status.Conditions[0].Status = corev1.ConditionFalse }

func daemon(p *corev1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: "cni", Controller: new(true)}}
}

func scratch(p *corev1.Pod) {
	p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func installerIn(namespace string) trait {
	return func(p *corev1.Pod) {
		p.Namespace, p.Labels = namespace, map[string]string{v1alpha1.LabelRollout: "kernel", v1alpha1.LabelStage: "install"}
	}
}

func tolerating(key string, op corev1.TolerationOperator, value string, effect corev1.TaintEffect) trait {
	return func(p *corev1.Pod) {
		p.Spec.Tolerations = []corev1.Toleration{{Key: key, Operator: op, Value: value, Effect: effect}}
	}
}

var _ = Describe("a drain", func() {
	const cordon = corev1.TaintNodeUnschedulable
	defaults := v1alpha1.Drain{}
	strict := v1alpha1.Drain{Force: new(false), DeleteEmptyDirData: new(false), IgnoreDaemonSets: new(false)}
	forced := v1alpha1.Drain{Force: new(true)}
	naming := v1alpha1.Drain{DaemonSets: []v1alpha1.DaemonSetReference{{Namespace: metav1.NamespaceSystem, Name: "cni"}}}
	deleting := v1alpha1.Drain{DisableEviction: true, Force: new(false)}

	DescribeTable("decides by the first row that matches",
		func(spec v1alpha1.Drain, want drain.Action, traits ...trait) {
			d := drain.Decide(newPod("p", "n", traits...), drain.OptionsFor(spec, v1alpha1.DefaultNamespace))
			Expect(d.Action).To(Equal(want))
			Expect(d.Reason).NotTo(BeEmpty())
		},
		Entry("succeeded", strict, drain.Ignore, succeeded, bare),
		Entry("failed", strict, drain.Ignore, failed, daemon),
		Entry("the operator's own", strict, drain.Ignore, installerIn(v1alpha1.DefaultNamespace), bare),
		Entry("the operator's labels in another namespace", defaults, drain.Evict, installerIn("apps")),
		Entry("in kube-system", strict, drain.Ignore, system, daemon),
		Entry("a mirror pod", strict, drain.Ignore, mirror, bare),
		Entry("a DaemonSet's", defaults, drain.Ignore, daemon),
		Entry("a DaemonSet's, not ignored", strict, drain.Block, daemon, tolerating("", "Exists", "", "")),
		Entry("a named DaemonSet's", naming, drain.Evict, daemon, system, tolerating(cordon, "Exists", "", "NoSchedule")),
		Entry("a named DaemonSet's that nothing keeps away", naming, drain.Block, daemon, system, tolerating("", "Exists", "", "")),
		Entry("that of a namesake in another namespace", naming, drain.Ignore, daemon),
		Entry("owned but not controlled by a DaemonSet", forced, drain.Evict, daemon, func(p *corev1.Pod) { p.OwnerReferences[0].Controller = nil }),
		Entry("tolerates the cordon", strict, drain.Ignore, tolerating(cordon, "Exists", "", "NoSchedule"), terminating),
		Entry("tolerates everything", defaults, drain.Ignore, tolerating("", "Exists", "", "")),
		Entry("tolerates the key with no value", defaults, drain.Ignore, tolerating(cordon, "Equal", "", "")),
		Entry("tolerates the key with another effect", defaults, drain.Evict, tolerating(cordon, "Exists", "", "NoExecute")),
		Entry("tolerates the key with another value", defaults, drain.Evict, tolerating(cordon, "Equal", "true", "NoSchedule")),
		Entry("terminating", strict, drain.Wait, terminating, bare, scratch),
		Entry("no controller", defaults, drain.Block, bare),
		Entry("no controller, forced", forced, drain.Evict, bare),
		Entry("no controller, with eviction disabled", deleting, drain.Block, bare),
		Entry("emptyDir", strict, drain.Block, scratch),
		Entry("emptyDir, allowed", defaults, drain.Evict, scratch),
		Entry("eviction disabled", deleting, drain.Delete),
		Entry("any other", strict, drain.Evict),
	)

	It("never removes a pod that an option or its kind protects, and blocks none with force alone", func() {
		traits := []trait{succeeded, system, mirror, bare, terminating, daemon, scratch, unready}
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			pod := newPod("p", "n")
			for _, i := range rapid.SliceOf(rapid.IntRange(0, len(traits)-1)).Draw(t, "traits") {
				traits[i](pod)
			}
			flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
			opts := drain.Options{DisableEviction: flag("delete"), Force: flag("force"), DeleteEmptyDirData: flag("emptyDir"), IgnoreDaemonSets: flag("daemons")}
			g, action := NewWithT(t), drain.Decide(pod, opts).Action
			if action == drain.Evict || action == drain.Delete {
				deleted := action == drain.Delete
				g.Expect(deleted).To(Equal(opts.DisableEviction))
				g.Expect(pod.DeletionTimestamp).To(BeNil())
				g.Expect(pod.Namespace).NotTo(Equal(metav1.NamespaceSystem))
				g.Expect(pod.Annotations).To(BeEmpty())
				g.Expect(pod.OwnerReferences).NotTo(ContainElement(HaveField("Kind", "DaemonSet")))
				g.Expect(opts.Force || len(pod.OwnerReferences) > 0).To(BeTrue())
				g.Expect(opts.DeleteEmptyDirData || len(pod.Spec.Volumes) == 0).To(BeTrue())
			}
			g.Expect(drain.Decide(pod, drain.OptionsFor(forced, "")).Action).NotTo(Equal(drain.Block))
		})
	})

	DescribeTable("rounds a grace period up",
		func(grace time.Duration, want int) { Expect(drain.GraceSeconds(grace)).To(BeEquivalentTo(want)) },
		Entry(nil, time.Duration(0), 0),
		Entry(nil, 500*time.Millisecond, 1),
		Entry(nil, time.Second, 1),
		Entry(nil, 1500*time.Millisecond, 2),
		Entry(nil, time.Duration(math.MaxInt64), 9223372037),
	)

	It("gives the fewest whole seconds that cover a grace period", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			grace := time.Duration(rapid.Int64Range(0, 1<<62).Draw(t, "grace"))
			extra := time.Duration(drain.GraceSeconds(grace))*time.Second - grace
			NewWithT(t).Expect(extra).To(And(BeNumerically(">=", 0), BeNumerically("<", time.Second)))
		})
	})

	DescribeTable("times out",
		func(start time.Time, timeout, elapsed time.Duration, want bool) {
			Expect(drain.TimedOut(start, timeout, epoch().Add(elapsed))).To(Equal(want))
		},
		Entry("not just before the timeout", epoch(), time.Minute, time.Minute-1, false),
		Entry("at the timeout", epoch(), time.Minute, time.Minute, true),
		Entry("never with a timeout of zero", epoch(), time.Duration(0), 1000*time.Hour, false),
		Entry("never before it has started", time.Time{}, time.Minute, time.Hour, false),
	)

	It("has timed out exactly when the time that has passed reaches the timeout", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			timeout := time.Duration(rapid.Int64Range(1, 1<<50).Draw(t, "timeout"))
			over := time.Duration(rapid.Int64Range(-1<<50, 1<<50).Draw(t, "over"))
			NewWithT(t).Expect(drain.TimedOut(epoch(), timeout, epoch().Add(timeout+over))).To(Equal(over >= 0))
		})
	})
})
