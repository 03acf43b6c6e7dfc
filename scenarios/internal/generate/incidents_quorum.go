package generate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// latePods has another member fail after a pod is ordered and before the pod starts.
func (b *builder) latePods(d drawer, r *rollout) {
	b.Timing.PodStart = d.seconds(18, 12, 45)
	r.spec.Interrupt = b.drawInterrupt(d)
	stage := pick.One(d, v1alpha1.PodStageInterrupt, v1alpha1.PodStageInterrupt, v1alpha1.PodStageInstall)
	b.peerFails(d, scenario.Step{When: new(r.podCheck(stage, "Pending")), After: d.seconds(1, 0, 5)})
	b.extendBy(3 * b.Timing.PodStart * time.Duration(len(b.nodes)))
}

// longInstaller has another member fail while an installer that will restart a member is running.
func (b *builder) longInstaller(d drawer, r *rollout) {
	b.Timing.PodRun = d.seconds(90, 45, 180)
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	b.peerFails(d, scenario.Step{When: new(r.podCheck(v1alpha1.PodStageInstall, "Running")), After: d.seconds(10, 1, 30)})
	b.extendBy(b.Timing.PodRun * time.Duration(len(b.nodes)))
}

// deadPeer starts the rollout while a node that has died still reads Ready.
func (b *builder) deadPeer(d drawer, r *rollout) {
	r.at, r.spec.Interrupt = d.seconds(12, 1, 22, 30), b.drawInterrupt(d)
	b.addStep(scenario.Step{RebootNode: &scenario.RebootNode{Node: b.otherNode(d), Down: d.seconds(150, 60, 420)}})
}

func (b *builder) peerBeingRemoved(d drawer, r *rollout) {
	r.at, r.spec.Interrupt = d.seconds(3, 15), b.drawInterrupt(d)
	b.addStep(scenario.Step{Autoscaler: &scenario.Autoscaler{
		Node: b.otherNode(d), Like: drawAutoscaler(d), Notice: d.seconds(60, 30, 400), ReplaceAfter: d.seconds(30, 120), For: 5 * time.Minute,
	}})
}

// allUnready makes every member unready, so that each looks as if the quorum could spare it.
func (b *builder) allUnready(d drawer, r *rollout) {
	r.useReboot()
	r.at, r.spec.MaxUnavailable = d.seconds(2, 30, 70), new(intstr.FromString("100%"))
	b.addStep(scenario.Step{FailPods: b.unreadyMembers("", r.at+d.seconds(18, 90, 200))})
}

// slowKubelets has members read Ready long after an interrupt that is too quick for their node to become NotReady.
func (b *builder) slowKubelets(d drawer, r *rollout) {
	b.Timing.Reboot, b.Timing.PodRun = d.seconds(5, 25), d.seconds(1, 0)
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	if d.OneIn(2) {
		r.useReboot()
	}
	length := r.at + d.seconds(420, 150)
	b.addStep(scenario.Step{FailPods: b.lateMembers(d, "", length)})
	b.extendBy(length)
}

// serviceRestartBreaksMembers has each member fail its probes a while after its node's services restart.
func (b *builder) serviceRestartBreaksMembers(d drawer, r *rollout) {
	r.spec.Interrupt = &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartServices, Services: []string{"containerd"}}
	after, length := d.seconds(30, 5, 15), d.seconds(60, 20, 120)
	for _, node := range b.nodes[:min(3, len(b.nodes))] {
		b.addStep(scenario.Step{When: new(r.podCheckOn(node, v1alpha1.PodStageInterrupt, "Running")), After: after, FailPods: b.unreadyMembers(node, length)})
	}
}

// membersShareNode adds a quorum with no anti-affinity, which may have more members than there are nodes.
func (b *builder) membersShareNode(d drawer, r *rollout) {
	r.useReboot()
	app, members := namespacedName{"data", "kafka"}, pick.One[int32](d, 3, 3, 5)
	b.Cluster.Quorums = append(b.Cluster.Quorums, scenario.Quorum{
		Name: app.name, Namespace: app.namespace, Members: int(members), Selector: matching("app", app.name),
	})
	b.addWorkload("StatefulSet", app, members, plainPod(app.name))
	if d.OneIn(2) {
		b.addBudget(app, 1)
	}
}

// storageBudget adds a storage pod whose PodDisruptionBudget keeps
// it on a node until the member that uses its volume has left.
func (b *builder) storageBudget(d drawer, r *rollout) {
	r.useReboot()
	r.spec.Drain.Force = new(true)
	app, q := namespacedName{"storage", "engine"}, b.Cluster.Quorums[0]
	b.addWorkload("Pod", app, 1, pinnedPod(app.name, b.firstNode()))
	b.addBudget(app, 0)
	b.addStep(scenario.Step{
		When:   &scenario.Check{Kind: "Pod", Namespace: q.Namespace, CEL: noPodOn(b.firstNode())},
		After:  d.seconds(10, 1, 60),
		Delete: &scenario.Delete{Kind: "PodDisruptionBudget", Namespace: app.namespace, Name: app.name},
	})
	b.extendBy(5 * time.Minute)
}

func pinnedPod(name, node string) corev1.PodSpec {
	spec := plainPod(name)
	spec.NodeName = node
	return spec
}
