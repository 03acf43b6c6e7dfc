package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// budgetOnStayingPods puts a budget over pods that a drain leaves in place, and allows several reboots at once.
func (w *world) budgetOnStayingPods(d dice, r *rollout) {
	r.reboots()
	r.spec.MaxUnavailable = new(intstr.Parse(pick(d, "2", "100%")))
	app, spec := named{metav1.NamespaceSystem, "dns"}, plainPod("dns")
	if d.oneIn(2) {
		app.namespace, spec.Tolerations = "dns", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	w.addWorkload("Deployment", app, pick[int32](d, 2, 3), spec)
	w.addBudget(app, 1)
}

// barePod leaves it to the default whether a pod goes that nothing would make again.
func (w *world) barePod(d dice, r *rollout) {
	r.reboots()
	r.spec.Drain.Force = nil
	app := named{appsSpace, "notebook"}
	w.addWorkload("Pod", app, 1, pinnedPod(app.name, pick(d, w.nodes...)))
	w.removeLater(d, "Pod", app)
}

func (w *world) protectedPod(d dice, r *rollout) {
	r.reboots()
	app := named{appsSpace, "trainer"}
	r.spec.ProtectedPods = matching("app", app.name)
	if pod := workload("Pod", app, 1, pinnedPod(app.name, w.first())); d.oneIn(3) {
		step := r.during(d)
		step.Apply = scenario.ManifestOf(pod)
		w.then(step)
	} else {
		w.add(pod)
		w.removeLater(d, "Pod", app)
	}
}

// drainTimesOut puts a pod in the way that its budget never lets go.
func (w *world) drainTimesOut(d dice, r *rollout) {
	r.reboots()
	r.spec.Drain.Force, r.spec.Drain.DisableEviction, r.spec.Drain.Timeout = new(true), false, d.span(20, 90)
	app := named{appsSpace, "stubborn"}
	w.addWorkload("Pod", app, 1, pinnedPod(app.name, w.first()))
	w.addBudget(app, 0)
	w.removeLater(d, pick(d, "PodDisruptionBudget", "Pod"), app)
	if d.oneIn(3) {
		// The drain is tried again after half an hour.
		w.longer(25 * time.Minute)
	}
}

// podsComeBack adds pods that name their node, and so ignore its cordon.
func (w *world) podsComeBack(d dice, r *rollout) {
	r.reboots()
	app := named{appsSpace, "pinned"}
	w.addWorkload("Deployment", app, 1, pinnedPod(app.name, w.first()))
	// It takes minutes to tell evictions without end from a few.
	w.then(scenario.Step{At: d.seconds(600, 600, 900), Delete: &scenario.Delete{Kind: "Deployment", Namespace: app.namespace, Name: app.name}})
}

// attachedVolume leaves a volume attached to a node on which no pod uses it.
func (w *world) attachedVolume(d dice, r *rollout) {
	r.reboots()
	const kind, name = "VolumeAttachment", "disk"
	w.add(&storagev1.VolumeAttachment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "csi.example.test", NodeName: w.first(), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new(name)},
		},
	})
	w.removeLater(d, kind, named{name: name})
	w.longer(5 * time.Minute)
}

// closingWindow shuts the window on a node that is under way. With the usual timing, time zero is just after 00:03.
func (w *world) closingWindow(d dice, r *rollout) {
	r.reboots()
	w.Timing, r.at = scenario.Timing{}, d.seconds(30, 0, 38, 44)
	r.spec.Windows = []v1alpha1.Window{{Start: "00:00", End: pick(d, "00:04", "00:04", "00:05", "00:06")}}
	if d.oneIn(2) {
		r.spec.Windows = append(r.spec.Windows, v1alpha1.Window{Start: "00:10", End: "24:00"})
	}
	if len(w.budgets) > 0 && d.oneIn(2) {
		budget := pick(d, w.budgets...)
		w.then(scenario.Step{PDBStall: &scenario.PDBStall{Namespace: budget.namespace, Name: budget.name, For: 4 * time.Minute}})
	} else if !d.oneIn(4) {
		w.then(scenario.Step{FailPods: &scenario.FailPods{Image: r.spec.Installer.Image, Mode: kube.FailNeverStart, For: 4 * time.Minute}})
	}
}

// removeLater usually has a user take an obstacle away.
func (w *world) removeLater(d dice, kind string, object named) {
	if !d.oneIn(3) {
		w.then(scenario.Step{At: d.seconds(400, 400, 120, 45), Delete: &scenario.Delete{Kind: kind, Namespace: object.namespace, Name: object.name}})
	}
}
