package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// budgetOnStayingPods puts a budget over pods that a drain leaves in place, and allows several reboots at once.
func (b *builder) budgetOnStayingPods(d drawer, r *rollout) {
	r.useReboot()
	r.spec.MaxUnavailable = new(intstr.Parse(pick.One(d, "2", "100%")))
	app, spec := namespacedName{metav1.NamespaceSystem, "dns"}, plainPod("dns")
	if d.OneIn(2) {
		app.namespace, spec.Tolerations = "dns", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	b.addWorkload("Deployment", app, pick.One[int32](d, 2, 3), spec)
	b.addBudget(app, 1)
}

// barePod adds a pod that has no controller, and leaves drain.force at its default.
func (b *builder) barePod(d drawer, r *rollout) {
	r.useReboot()
	r.spec.Drain.Force = nil
	app := namespacedName{appsNamespace, "notebook"}
	b.addWorkload("Pod", app, 1, pinnedPod(app.name, pick.One(d, b.nodes...)))
	b.removeLater(d, "Pod", app)
}

func (b *builder) protectedPod(d drawer, r *rollout) {
	r.useReboot()
	app := namespacedName{appsNamespace, "trainer"}
	r.spec.ProtectedPods = matching("app", app.name)
	if pod := workload("Pod", app, 1, pinnedPod(app.name, b.firstNode())); d.OneIn(3) {
		step := r.during(d)
		step.Apply = scenario.ManifestOf(pod)
		b.addStep(step)
	} else {
		b.addObject(pod)
		b.removeLater(d, "Pod", app)
	}
}

// drainTimesOut adds a pod whose PodDisruptionBudget never allows its eviction.
func (b *builder) drainTimesOut(d drawer, r *rollout) {
	r.useReboot()
	r.spec.Drain.Force, r.spec.Drain.DisableEviction, r.spec.Drain.Timeout = new(true), false, d.duration(20, 90)
	app := namespacedName{appsNamespace, "stubborn"}
	b.addWorkload("Pod", app, 1, pinnedPod(app.name, b.firstNode()))
	b.addBudget(app, 0)
	b.removeLater(d, pick.One(d, "PodDisruptionBudget", "Pod"), app)
	if d.OneIn(3) {
		// The drain is tried again after half an hour.
		b.extendBy(25 * time.Minute)
	}
}

// podsComeBack adds pods that have a nodeName, and so come back to a cordoned node.
func (b *builder) podsComeBack(d drawer, r *rollout) {
	r.useReboot()
	app := namespacedName{appsNamespace, "pinned"}
	b.addWorkload("Deployment", app, 1, pinnedPod(app.name, b.firstNode()))
	// It takes minutes to tell endless evictions from a few retries.
	b.addStep(scenario.Step{At: d.seconds(600, 600, 900), Delete: &scenario.Delete{Kind: "Deployment", Namespace: app.namespace, Name: app.name}})
}

// attachedVolume leaves a volume attached to a node on which no pod uses it.
func (b *builder) attachedVolume(d drawer, r *rollout) {
	r.useReboot()
	const kind, name = "VolumeAttachment", "disk"
	b.addObject(&storagev1.VolumeAttachment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "csi.example.test", NodeName: b.firstNode(), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new(name)},
		},
	})
	b.removeLater(d, kind, namespacedName{name: name})
	b.extendBy(5 * time.Minute)
}

// closingWindow closes the window while a node is being worked
// on. With the default timing, time zero is just after 00:03.
func (b *builder) closingWindow(d drawer, r *rollout) {
	r.useReboot()
	b.Timing, r.at = scenario.Timing{}, d.seconds(30, 0, 38, 44)
	r.spec.Windows = []v1alpha1.Window{{Start: "00:00", End: pick.One(d, "00:04", "00:04", "00:05", "00:06")}}
	if d.OneIn(2) {
		r.spec.Windows = append(r.spec.Windows, v1alpha1.Window{Start: "00:10", End: "24:00"})
	}
	if len(b.budgets) > 0 && d.OneIn(2) {
		budget := pick.One(d, b.budgets...)
		b.addStep(scenario.Step{PDBStall: &scenario.PDBStall{Namespace: budget.Namespace, Name: budget.Name, For: 4 * time.Minute}})
	} else if !d.OneIn(4) {
		b.addStep(scenario.Step{FailPods: &scenario.FailPods{Image: r.spec.Installer.Image, Mode: kube.FailNeverStart, For: 4 * time.Minute}})
	}
}

// removeLater usually adds a step that deletes the object which blocks the rollout.
func (b *builder) removeLater(d drawer, kind string, object namespacedName) {
	if !d.OneIn(3) {
		b.addStep(scenario.Step{At: d.seconds(400, 400, 120, 45), Delete: &scenario.Delete{Kind: kind, Namespace: object.namespace, Name: object.name}})
	}
}
