package endstate_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestEndState(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SameEndState")
}

var _ = Describe("two endings", func() {
	const (
		statefulSet = "apiVersion: apps/v1, kind: StatefulSet"
		deployment  = "apiVersion: apps/v1, kind: Deployment"
		job         = "apiVersion: batch/v1, kind: Job"
		pod         = "apiVersion: v1, kind: Pod"
	)
	end := func(kind, status, actor string, events ...kube.Event) *endstate.Ending {
		var (
			history = endstate.NewHistory(&plugin.Operator{}, endstate.Steps{})
			world   kube.Store
			obj     unstructured.Unstructured
		)
		Expect(yaml.Unmarshal([]byte("{"+kind+", metadata: {name: app}, status: {"+status+"}}"), &obj)).To(Succeed())
		world.Put(kube.KeyOf(&obj), &obj)
		for _, e := range append(events, &kube.Change{Origin: kube.Origin{Actor: actor}, Key: kube.KeyOf(&obj), New: &obj}) {
			history.Observe(e)
		}
		return history.End(&world, nil)
	}

	DescribeTable("that differ in the path taken are the same, unless the controller wrote the object in either",
		func(kind, one, other string) {
			for _, actors := range [][2]string{{"others", "others"}, {kube.ActorController, "others"}, {"others", kube.ActorController}} {
				reboot := &kube.Fault{Action: scenario.ActionRebootNode}
				violation := endstate.NewBaseline(end(kind, one, actors[0], reboot)).Compare(end(kind, other, actors[1], reboot))
				Expect(violation == nil).To(Equal(actors[0] == actors[1]), "written by %v", actors)
			}
		},
		Entry("a Deployment's last step", deployment, "conditions: [{type: Progressing, reason: a}]", "conditions: [{type: Progressing, reason: b}]"),
		Entry("a Job's failed tries", job, "succeeded: 1", "succeeded: 1, failed: 1"),
		Entry("a pod's restarts", pod, "containerStatuses: [{restartCount: 0}]", "containerStatuses: [{restartCount: 1}]"),
	)

	DescribeTable("compare a condition that is false", func(earlier, other string, same bool) {
		const widget = "apiVersion: example.test/v1, kind: Widget"
		var before unstructured.Unstructured
		Expect(yaml.Unmarshal([]byte("{"+widget+", metadata: {name: app}, status: {conditions: [{type: Busy, status: '"+earlier+"'}]}}"), &before)).To(Succeed())
		one := end(widget, "conditions: [{type: Busy, status: 'False', reason: a}]", kube.ActorController,
			&kube.Change{Origin: kube.Origin{Actor: kube.ActorController}, Key: kube.KeyOf(&before), Old: &before, New: &before})
		two := end(widget, other, kube.ActorController)
		Expect(endstate.NewBaseline(one).Compare(two) == nil).To(Equal(same))
		Expect(endstate.NewBaseline(two).Compare(one) == nil).To(Equal(same))
	},
		Entry("with none, if it has been true", "True", "conditions: []", true),
		Entry("with none, if it has not", "False", "conditions: []", false),
		Entry("with a true one", "True", "conditions: [{type: Busy, status: 'True', reason: a}]", false),
		Entry("with another reason", "True", "conditions: [{type: Busy, status: 'False', reason: b}]", false),
	)

	It("compare the status of an object unless it is being deleted in both", func() {
		ending := func(metadata, status string) *endstate.Ending {
			var (
				world kube.Store
				obj   unstructured.Unstructured
			)
			Expect(yaml.Unmarshal([]byte("{apiVersion: example.test/v1, kind: Widget, metadata: {name: app"+metadata+"}, status: {"+status+"}}"), &obj)).To(Succeed())
			world.Put(kube.KeyOf(&obj), &obj)
			return endstate.NewHistory(&plugin.Operator{}, endstate.Steps{}).End(&world, nil)
		}
		const deleted = ", deletionTimestamp: '2000-01-01T00:00:00Z'"
		baseline := endstate.NewBaseline(ending(deleted, "ready: 0"))
		Expect(baseline.Compare(ending(deleted, "ready: 1"))).To(BeNil())
		Expect(baseline.Compare(ending("", "ready: 1")).Details).To(ContainElement("+ status.ready: 1"))
		Expect(baseline.Compare(ending(deleted+", finalizers: [kept]", "ready: 0"))).NotTo(BeNil())
	})

	DescribeTable("compare a StatefulSet", func(actor, other string, same bool) {
		one := end(statefulSet, "currentRevision: a, currentReplicas: 2, updatedReplicas: 2", actor)
		Expect(endstate.NewBaseline(one).Compare(end(statefulSet, other, actor)) == nil).To(Equal(same))
	},
		Entry("without its old revision", "others", "currentRevision: b, updatedReplicas: 2", true),
		Entry("without it, though the controller wrote it", kube.ActorController, "currentRevision: b, updatedReplicas: 2", true),
		Entry("by how far the controller's update got", kube.ActorController, "currentRevision: a, currentReplicas: 2, updatedReplicas: 1", false),
	)

	DescribeTable("may differ in when a Job started", func(condition string, same bool) {
		done := "conditions: [{type: " + condition + ", status: 'True'}]"
		violation := endstate.NewBaseline(end(job, done, kube.ActorController)).Compare(end(job, done+", startTime: soon", kube.ActorController))
		Expect(violation == nil).To(Equal(same))
	}, Entry("if it has ended", "Complete", true), Entry("only", "FailureTarget", false))

	It("may differ in the ID of a container that has ended", func() {
		ended := func(id string) *endstate.Ending {
			return end(pod, "initContainerStatuses: [{state: {terminated: {containerID: "+id+"}}}]", kube.ActorController)
		}
		Expect(endstate.NewBaseline(ended("a")).Compare(ended("b"))).To(BeNil())
	})

	DescribeTable("differ in",
		func(kind, one, other, field string) {
			violation := endstate.NewBaseline(end(kind, one, "others")).Compare(end(kind, other, "others"))
			Expect(violation).To(HaveField("Message", ContainSubstring(field)))
		},
		Entry("a StatefulSet's updated pods", statefulSet, "updatedReplicas: 2", "updatedReplicas: 1", "updatedReplicas"),
		Entry("a Deployment's availability", deployment, "conditions: [{type: Available, status: a}]", "conditions: [{type: Available, status: b}]", "Available"),
		Entry("a Job's success", job, "succeeded: 1", "failed: 1", "succeeded"),
		Entry("restarts that no fault explains", pod, "containerStatuses: [{restartCount: 1}]", "containerStatuses: [{restartCount: 2}]", "restartCount"),
	)
})

var _ = DescribeTable("a Job that a CronJob owns, and its pod, are compared", func(maker string, compared bool) {
	end := func(jobs int) *endstate.Ending {
		var (
			history = endstate.NewHistory(&plugin.Operator{}, endstate.Steps{})
			world   kube.Store
		)
		create := func(actor, kind, name, owner string) {
			var obj unstructured.Unstructured
			Expect(yaml.Unmarshal([]byte("{"+kind+", metadata: {name: "+name+", uid: "+name+", ownerReferences: [{uid: "+owner+", controller: true}]}}"), &obj)).To(Succeed())
			world.Put(kube.KeyOf(&obj), &obj)
			history.Observe(&kube.Change{Origin: kube.Origin{Actor: actor}, Key: kube.KeyOf(&obj), New: &obj})
		}
		create(kube.ActorController, "apiVersion: batch/v1, kind: CronJob", "cron", "app")
		for range jobs {
			create(maker, "apiVersion: batch/v1, kind: Job", "job", "cron")
			create("job-controller", "apiVersion: v1, kind: Pod", "pod", "job")
		}
		return history.End(&world, nil)
	}
	Expect(endstate.NewBaseline(end(0)).Compare(end(1)) != nil).To(Equal(compared))
},
	Entry("if the controller made it", kube.ActorController, true),
	Entry("and not if a tick did", "cronjob-controller", false),
)
