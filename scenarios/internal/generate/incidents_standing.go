package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// standingPatches has a sentinel appear on nodes that had finished.
func (w *world) standingPatches(d dice, r *rollout) {
	r.reboots()
	r.spec.RepeatInterval = d.span(600)
	if !d.oneIn(4) {
		r.spec.Installer = v1alpha1.Container{}
	}
	if !d.oneIn(4) {
		r.spec.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage}}
		w.then(scenario.Step{At: d.seconds(500, 0), FailPods: &scenario.FailPods{
			Image: skipIfImage, Node: pick(d, "", w.first()), Mode: kube.FailExit, ExitCode: pick(d, 1, 1, 1, 127), For: 7 * time.Minute,
		}})
	}
	w.longer(5 * time.Minute)
}

// follower adds a rollout that reboots the members' nodes.
func (w *world) follower(d dice, name string) *rollout {
	r := &rollout{name: name, at: d.seconds(0, 0, 3, 10), spec: v1alpha1.NodeRolloutSpec{NodeSelector: *matching(roleLabel, memberRole)}}
	r.spec.Installer.Image, r.spec.Drain.Force = installerImage(name, "v1"), new(true)
	r.reboots()
	w.rollouts = append(w.rollouts, r)
	return r
}

// orderedRollouts has one rollout wait for another, with room for both. Its name sorts first, so it is asked first.
func (w *world) orderedRollouts(d dice, r *rollout) {
	later := w.follower(d, "after")
	later.spec.DependsOn = []v1alpha1.Dependency{dependency(d, r.name)}
	later.spec.MaxUnavailable = drawBudget(d)
	if d.oneIn(2) {
		later.at = max(later.at, r.at)
		step := later.during(d)
		step.Patch = &scenario.Patch{Kind: rolloutKind, Name: r.name, Merge: fields{"spec": fields{"installer": fields{"image": installerImage(r.name, "v2")}}}}
		w.then(step)
	}
}

// laterRollout allows more than one that has finished by then.
func (w *world) laterRollout(d dice, r *rollout) {
	r.spec.Interrupt, r.spec.ConfigInterrupts, r.spec.MaxUnavailable = nil, nil, nil
	later := w.follower(d, "later")
	later.at, later.spec.MaxUnavailable = 5*time.Minute, new(intstr.Parse(pick(d, "2", "100%")))
}

// closedGate has alerts fire for a while, before the rollout or in the middle of it.
func (w *world) closedGate(d dice, r *rollout) {
	r.at = max(r.at, time.Second)
	r.spec.Gate = &v1alpha1.Container{Program: v1alpha1.Program{Image: gateImage}}
	step := pick(d, scenario.Step{}, r.during(d))
	step.FailPods = &scenario.FailPods{Image: gateImage, Node: pick(d, "", w.first()), Mode: pick(d, kube.FailExit, kube.FailExit, kube.FailNeverStart), For: d.seconds(200, 400, 700)}
	w.then(step)
}

// newNode has a node join once the window has closed.
func (w *world) newNode(d dice, r *rollout) { w.joinLate(d, r, false) }

// taintedNodes has nodes join with a taint that waits for the rollout, after the window or while others are worked on.
func (w *world) taintedNodes(d dice, r *rollout) {
	r.spec.StartupTaints = []string{startupTaint}
	if w.joinLate(d, r, true); d.oneIn(2) {
		r.spec.Windows = nil
		for _, name := range []string{"spare-a", "spare-b"} {
			step := r.during(d)
			step.Apply = joining(d, name, true)
			w.then(step)
		}
	}
}

func (w *world) joinLate(d dice, r *rollout, tainted bool) {
	r.spec.Interrupt, w.Timing = w.drawInterrupt(d), scenario.Timing{}
	r.spec.Windows = []v1alpha1.Window{{Start: "00:00", End: pick(d, "00:12", "00:12", "00:12", "00:05", "00:01")}}
	name := pick(d, "added-0", "added-1")
	w.then(scenario.Step{At: 10 * time.Minute, Apply: joining(d, name, tainted)})
	if d.oneIn(6) {
		app := named{appsSpace, "early"}
		w.then(scenario.Step{At: 10*time.Minute + d.seconds(0.5, 3, 15), Apply: scenario.ManifestOf(workload("Pod", app, 1, pinnedPod(app.name, name)))})
	}
	w.longer(5 * time.Minute)
}

// slowReplacements adds a workload that no budget protects, and that takes minutes to become ready.
func (w *world) slowReplacements(d dice, r *rollout) {
	r.reboots()
	app := named{appsSpace, "slow"}
	spec := plainPod(app.name)
	spec.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}, InitialDelaySeconds: pick[int32](d, 150, 240),
	}
	w.addWorkload(pick(d, "Deployment", "Deployment", "StatefulSet"), app, 2, spec)
	r.at += 5 * time.Minute
	if d.oneIn(3) {
		r.spec.Drain.LoadBalancerDelay = d.span(45)
	}
	w.longer(10 * time.Minute)
}

// driverDaemonSet adds one that holds open what the installer replaces.
func (w *world) driverDaemonSet(d dice, r *rollout) {
	r.spec.Interrupt = w.drawInterrupt(d)
	app := named{pick(d, appsSpace, metav1.NamespaceSystem), "exporter"}
	w.addWorkload("DaemonSet", app, 0, drawPod(d, app.name))
	r.spec.Drain.DaemonSets = []v1alpha1.DaemonSetReference{{Namespace: app.namespace, Name: app.name}}
}

func quorumObject(namespace, name string, spec v1alpha1.QuorumSpec) *v1alpha1.Quorum {
	return &v1alpha1.Quorum{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Quorum"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec,
	}
}

// embeddedQuorum makes the nodes themselves members, and allows more at once than they can spare.
func (w *world) embeddedQuorum(d dice, r *rollout) {
	r.spec.Interrupt, r.spec.MaxUnavailable = w.drawInterrupt(d), new(intstr.Parse(pick(d, "2", "100%")))
	members := len(w.Cluster.NodeNames(map[string]string{roleLabel: memberRole}))
	spec := v1alpha1.QuorumSpec{NodeSelector: matching(roleLabel, memberRole), Members: int32(members)} //nolint:gosec // A count of nodes.
	if members <= 2 {
		spec.MaxUnavailable = new(int32(1))
	}
	w.add(quorumObject(metav1.NamespaceSystem, "servers", spec))
	if d.oneIn(2) {
		step := r.during(d)
		step.RebootNode = &scenario.RebootNode{Node: w.peer(d), Down: d.seconds(60, 150, 300)}
		w.then(step)
	}
}

// scaledQuorum adds a quorum whose StatefulSet is scaled before the rollout, or in the middle of it.
func (w *world) scaledQuorum(d dice, r *rollout) {
	r.reboots()
	app, sizes := named{"queue", "nats"}, pick(d, [2]int32{5, 3}, [2]int32{5, 3}, [2]int32{3, 5}, [2]int32{3, 0})
	w.addWorkload("StatefulSet", app, sizes[0], plainPod(app.name))
	w.add(quorumObject(app.namespace, app.name, v1alpha1.QuorumSpec{StatefulSetName: app.name}))
	if d.oneIn(2) {
		// Its proxies have the members' label.
		w.add(workload("Deployment", app, 2, plainPod("proxy")))
	}
	step := pick(d, scenario.Step{}, r.during(d))
	step.Patch = &scenario.Patch{Kind: "StatefulSet", Namespace: app.namespace, Name: app.name, Merge: fields{"spec": fields{"replicas": int64(sizes[1])}}}
	w.then(step)
}
