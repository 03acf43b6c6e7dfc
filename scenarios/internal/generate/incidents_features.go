package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// repeatedPatches sets repeatInterval, and usually makes skipIf fail later on nodes that had finished.
func (b *builder) repeatedPatches(d drawer, r *rollout) {
	r.useReboot()
	r.spec.RepeatInterval = d.duration(600)
	if !d.OneIn(4) {
		r.spec.Installer = v1alpha1.Container{}
	}
	if !d.OneIn(4) {
		r.spec.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage}}
		b.addStep(scenario.Step{At: d.seconds(500, 0), FailPods: &scenario.FailPods{
			Image: skipIfImage, Node: pick.One(d, "", b.firstNode()), Mode: kube.FailExit, ExitCode: pick.One(d, 1, 1, 1, 127), For: 7 * time.Minute,
		}})
	}
	b.extendBy(5 * time.Minute)
}

// addRebootRollout adds a rollout that reboots the members' nodes.
func (b *builder) addRebootRollout(d drawer, name string) *rollout {
	r := &rollout{name: name, at: d.seconds(0, 0, 3, 10), spec: v1alpha1.NodeRolloutSpec{NodeSelector: *matching(roleLabel, memberRole)}}
	r.spec.Installer.Image, r.spec.Drain.Force = installerImage(name, "v1"), new(true)
	r.useReboot()
	b.rollouts = append(b.rollouts, r)
	return r
}

// orderedRollouts adds a rollout that depends on the first, with a
// maxUnavailable of its own. Its name sorts first, so core considers it first.
func (b *builder) orderedRollouts(d drawer, r *rollout) {
	later := b.addRebootRollout(d, "after")
	later.spec.DependsOn = []v1alpha1.Dependency{dependency(d, r.name)}
	later.spec.MaxUnavailable = drawMaxUnavailable(d)
	if d.OneIn(2) {
		later.at = max(later.at, r.at)
		step := later.during(d)
		step.Patch = &scenario.Patch{Kind: rolloutKind, Name: r.name, Merge: fields{"spec": fields{"installer": fields{"image": installerImage(r.name, "v2")}}}}
		b.addStep(step)
	}
}

// laterRollout adds a rollout with a higher maxUnavailable than the first rollout, which has finished by then.
func (b *builder) laterRollout(d drawer, r *rollout) {
	r.spec.Interrupt, r.spec.ConfigInterrupts, r.spec.MaxUnavailable = nil, nil, nil
	later := b.addRebootRollout(d, "later")
	later.at, later.spec.MaxUnavailable = 5*time.Minute, new(intstr.Parse(pick.One(d, "2", "100%")))
}

// closedGate makes the gate fail for a while, before the rollout or in the middle of it.
func (b *builder) closedGate(d drawer, r *rollout) {
	r.at = max(r.at, time.Second)
	r.spec.Gate = &v1alpha1.Container{Program: v1alpha1.Program{Image: gateImage}}
	step := pick.One(d, scenario.Step{}, r.during(d))
	step.FailPods = &scenario.FailPods{Image: gateImage, Node: pick.One(d, "", b.firstNode()), Mode: pick.One(d, kube.FailExit, kube.FailExit, kube.FailNeverStart), For: d.seconds(200, 400, 700)}
	b.addStep(step)
}

// newNode has a node join once the window has closed.
func (b *builder) newNode(d drawer, r *rollout) { b.joinLate(d, r, false) }

// taintedNodes has nodes join with a start-up taint, after the window has closed or while other nodes are worked on.
func (b *builder) taintedNodes(d drawer, r *rollout) {
	r.spec.StartupTaints = []string{startupTaint}
	if b.joinLate(d, r, true); d.OneIn(2) {
		r.spec.Windows = nil
		for _, name := range []string{"spare-a", "spare-b"} {
			step := r.during(d)
			step.Apply = joiningNode(d, name, true)
			b.addStep(step)
		}
	}
}

func (b *builder) joinLate(d drawer, r *rollout, tainted bool) {
	r.spec.Interrupt, b.Timing = b.drawInterrupt(d), scenario.Timing{}
	r.spec.Windows = []v1alpha1.Window{{Start: "00:00", End: pick.One(d, "00:12", "00:12", "00:12", "00:05", "00:01")}}
	name := pick.One(d, "added-0", "added-1")
	b.addStep(scenario.Step{At: 10 * time.Minute, Apply: joiningNode(d, name, tainted)})
	if d.OneIn(6) {
		app := namespacedName{appsNamespace, "early"}
		b.addStep(scenario.Step{At: 10*time.Minute + d.seconds(0.5, 3, 15), Apply: scenario.ManifestOf(workload("Pod", app, 1, pinnedPod(app.name, name)))})
	}
	b.extendBy(5 * time.Minute)
}

// slowReplacements adds a workload that has no PodDisruptionBudget, and that takes minutes to become ready.
func (b *builder) slowReplacements(d drawer, r *rollout) {
	r.useReboot()
	app := namespacedName{appsNamespace, "slow"}
	spec := plainPod(app.name)
	spec.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}, InitialDelaySeconds: pick.One[int32](d, 150, 240),
	}
	b.addWorkload(pick.One(d, "Deployment", "Deployment", "StatefulSet"), app, 2, spec)
	r.at += 5 * time.Minute
	if d.OneIn(3) {
		r.spec.Drain.LoadBalancerDelay = d.duration(45)
	}
	b.extendBy(10 * time.Minute)
}

// driverDaemonSet adds a DaemonSet that the drain must remove,
// as if it held open a driver that the installer replaces.
func (b *builder) driverDaemonSet(d drawer, r *rollout) {
	r.spec.Interrupt = b.drawInterrupt(d)
	app := namespacedName{pick.One(d, appsNamespace, metav1.NamespaceSystem), "exporter"}
	b.addWorkload("DaemonSet", app, 0, drawPod(d, app.name))
	r.spec.Drain.DaemonSets = []v1alpha1.DaemonSetReference{{Namespace: app.namespace, Name: app.name}}
}

func quorumObject(namespace, name string, spec v1alpha1.QuorumSpec) *v1alpha1.Quorum {
	return &v1alpha1.Quorum{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Quorum"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec,
	}
}

// nodeQuorum adds a quorum of nodes, and sets maxUnavailable above what the quorum can spare.
func (b *builder) nodeQuorum(d drawer, r *rollout) {
	r.spec.Interrupt, r.spec.MaxUnavailable = b.drawInterrupt(d), new(intstr.Parse(pick.One(d, "2", "100%")))
	members := len(b.Cluster.NodeNames(map[string]string{roleLabel: memberRole}))
	spec := v1alpha1.QuorumSpec{NodeSelector: matching(roleLabel, memberRole), Members: int32(members)} //nolint:gosec // A count of nodes.
	if members <= 2 {
		spec.MaxUnavailable = new(int32(1))
	}
	b.addObject(quorumObject(metav1.NamespaceSystem, "servers", spec))
	if d.OneIn(2) {
		step := r.during(d)
		step.RebootNode = &scenario.RebootNode{Node: b.otherNode(d), Down: d.seconds(60, 150, 300)}
		b.addStep(step)
	}
}

// scaledQuorum adds a quorum whose StatefulSet is scaled before the rollout, or in the middle of it.
func (b *builder) scaledQuorum(d drawer, r *rollout) {
	r.useReboot()
	app, sizes := namespacedName{"queue", "nats"}, pick.One(d, [2]int32{5, 3}, [2]int32{5, 3}, [2]int32{3, 5}, [2]int32{3, 0})
	b.addWorkload("StatefulSet", app, sizes[0], plainPod(app.name))
	b.addObject(quorumObject(app.namespace, app.name, v1alpha1.QuorumSpec{StatefulSetName: app.name}))
	if d.OneIn(2) {
		// These proxies have the members' label, but are not members.
		b.addObject(workload("Deployment", app, 2, plainPod("proxy")))
	}
	step := pick.One(d, scenario.Step{}, r.during(d))
	step.Patch = &scenario.Patch{Kind: "StatefulSet", Namespace: app.namespace, Name: app.name, Merge: fields{"spec": fields{"replicas": int64(sizes[1])}}}
	b.addStep(step)
}
