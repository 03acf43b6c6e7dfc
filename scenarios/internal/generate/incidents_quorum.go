package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// latePods has a peer fail between an order and the start of the pod that carries it out.
func (w *world) latePods(d dice, r *rollout) {
	w.Timing.PodStart = d.seconds(18, 12, 45)
	r.spec.Interrupt = w.drawInterrupt(d)
	stage := pick(d, v1alpha1.PodStageInterrupt, v1alpha1.PodStageInterrupt, v1alpha1.PodStageInstall)
	w.peerFails(d, scenario.Step{When: new(r.pod(stage, "Pending")), After: d.seconds(1, 0, 5)})
	w.longer(3 * w.Timing.PodStart * time.Duration(len(w.nodes)))
}

// longInstaller has a peer fail while an installer runs that will restart a member.
func (w *world) longInstaller(d dice, r *rollout) {
	w.Timing.PodRun = d.seconds(90, 45, 180)
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	w.peerFails(d, scenario.Step{When: new(r.pod(v1alpha1.PodStageInstall, "Running")), After: d.seconds(10, 1, 30)})
	w.longer(w.Timing.PodRun * time.Duration(len(w.nodes)))
}

// deadPeer starts the rollout while a node that has died still reads Ready.
func (w *world) deadPeer(d dice, r *rollout) {
	r.at, r.spec.Interrupt = d.seconds(12, 1, 22, 30), w.drawInterrupt(d)
	w.then(scenario.Step{RebootNode: &scenario.RebootNode{Node: w.peer(d), Down: d.seconds(150, 60, 420)}})
}

func (w *world) peerBeingRemoved(d dice, r *rollout) {
	r.at, r.spec.Interrupt = d.seconds(3, 15), w.drawInterrupt(d)
	w.then(scenario.Step{Autoscaler: &scenario.Autoscaler{
		Node: w.peer(d), Like: drawAutoscaler(d), Notice: d.seconds(60, 30, 400), ReplaceAfter: d.seconds(30, 120), For: 5 * time.Minute,
	}})
}

// allUnready makes every member look as if it could be spared.
func (w *world) allUnready(d dice, r *rollout) {
	r.reboots()
	r.at, r.spec.MaxUnavailable = d.seconds(2, 30, 70), new(intstr.FromString("100%"))
	w.then(scenario.Step{FailPods: w.unreadyMembers("", r.at+d.seconds(18, 90, 200))})
}

// slowKubelets has members read Ready long after an interrupt that is too quick for their node to be missed.
func (w *world) slowKubelets(d dice, r *rollout) {
	w.Timing.Reboot, w.Timing.PodRun = d.seconds(5, 25), d.seconds(1, 0)
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	if d.oneIn(2) {
		r.reboots()
	}
	length := r.at + d.seconds(420, 150)
	w.then(scenario.Step{FailPods: w.lateMembers(d, "", length)})
	w.longer(length)
}

// servicesTakeMembers has each member fail its probes a while after its node's services restart.
func (w *world) servicesTakeMembers(d dice, r *rollout) {
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartServices, Services: []string{"containerd"}}
	after, length := d.seconds(30, 5, 15), d.seconds(60, 20, 120)
	for _, node := range w.nodes[:min(3, len(w.nodes))] {
		w.then(scenario.Step{When: new(r.podOn(node, v1alpha1.PodStageInterrupt, "Running")), After: after, FailPods: w.unreadyMembers(node, length)})
	}
}

// membersShareNode adds a quorum that nothing spreads, with more members than there may be nodes.
func (w *world) membersShareNode(d dice, r *rollout) {
	r.reboots()
	app, members := named{"data", "kafka"}, pick[int32](d, 3, 3, 5)
	w.Cluster.Quorums = append(w.Cluster.Quorums, scenario.Quorum{
		Name: app.name, Namespace: app.namespace, Members: int(members), Selector: matching("app", app.name),
	})
	w.addWorkload("StatefulSet", app, members, plainPod(app.name))
	if d.oneIn(2) {
		w.addBudget(app, 1)
	}
}

// storageBudget holds a pod on a node until the member there, whose volume it serves, has left.
func (w *world) storageBudget(d dice, r *rollout) {
	r.reboots()
	r.spec.Drain.Force = new(true)
	app, q := named{"storage", "engine"}, w.Cluster.Quorums[0]
	w.addWorkload("Pod", app, 1, pinnedPod(app.name, w.first()))
	w.addBudget(app, 0)
	w.then(scenario.Step{
		When:   &scenario.Check{Kind: "Pod", Namespace: q.Namespace, CEL: noPodOn(w.first())},
		After:  d.seconds(10, 1, 60),
		Delete: &scenario.Delete{Kind: "PodDisruptionBudget", Namespace: app.namespace, Name: app.name},
	})
	w.longer(5 * time.Minute)
}

func pinnedPod(name, node string) corev1.PodSpec {
	spec := plainPod(name)
	spec.NodeName = node
	return spec
}
