package differential_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim/kube"
)

// apply is a server-side apply.
func (s *scriptStage) apply(object, body string, dryRun bool) {
	r, obj := s.request(kube.Patch, object), &unstructured.Unstructured{}
	s.check(yaml.Unmarshal([]byte(s.expand(body)), &obj.Object))
	obj.SetGroupVersionKind(r.Kind)
	obj.SetName(r.Name)
	r.PatchType, r.Patch, r.FieldManager, r.Force, r.DryRun = types.ApplyPatchType, must(obj.MarshalJSON()), "story", true, dryRun
	s.do(r)
}

func scriptsOfKinds() []script {
	const crd, tea = "apiextensions.k8s.io/v1 CustomResourceDefinition $.example.test", "example.test/v1 Kettle tea"
	version := func(name string, stored bool, properties string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}},",
			name, stored, properties)
	}
	define := func(versions string) string {
		return "spec: {group: example.test, scope: Namespaced, names: {kind: Kettle, plural: $}, versions: [" + versions + "]}"
	}
	return []script{
		{"kettles", 0, func(s *scriptStage) {
			const first, second = "litres: {type: integer, default: 2}, lid: {type: string}", "litres: {type: integer, maximum: 3}, whistles: {type: boolean, default: true}"
			s.tryCreate(crd+".misnamed", define(version("v1", true, first)))
			s.create(crd, define(version("v1", true, first)))
			s.create(tea, "{metadata: {finalizers: [example.test/cool]}, spec: {lid: tin, unknown: 1}}")
			s.show(tea, "spec")
			s.apply(crd, define(version("v1", true, second)), false)
			s.show(tea, "spec", "metadata.generation")
			s.attempt(func() { s.patch(tea, "spec: {litres: 4}") })
			s.attempt(func() { s.patch(crd, "spec: {scope: Cluster}") })
			s.attempt(func() { s.patch(crd, define(version("v2", true, second))) })
			s.patch(crd, define(version("v1", false, second)+version("v2", true, second+", cord: {type: integer, default: 1}")))
			s.show(tea, "apiVersion", "spec")
			s.show(crd, "status.storedVersions", "status.acceptedNames", "metadata.generation")
			s.remove(crd, metav1.DeletePropagationBackground)
			s.pause(`422 metadata.name(?s:.*){lid:tin,litres:2}(?s:.*){litres:2,whistles:true}(?s:.*)422 spec.litres(?s:.*)\[v1,v2\]`)
			s.show(crd, "metadata.finalizers")
			s.tryCreate("example.test/v2 Kettle late", "spec: {}")
			s.pause(`customresourcecleanup(?s:.*)403 .*is terminating`)
			s.patch(tea, "metadata: {finalizers: null}")
			s.awaitRemoval(crd)
			s.tryCreate(tea, "spec: {}")
			s.pause(`\n404`)
		}},
		{"versions", 0, func(s *scriptStage) {
			const old, current = "autoscaling/v1 HorizontalPodAutoscaler ", "autoscaling/v2 HorizontalPodAutoscaler "
			const target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}, maxReplicas: 4"
			s.create(old+"cpu", "spec: {"+target+", targetCPUUtilizationPercentage: 65}")
			s.apply(old+"cpu", "spec: {"+target+", minReplicas: 2}", false)
			s.create(old+"plain", "spec: {"+target+"}")
			s.create(current+"rich", "spec: {"+target+`, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
				{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}},
				{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: 3}}},
				{type: Object, object: {describedObject: {kind: Service, name: web}, metric: {name: hits}, target: {type: Value, value: 9}}},
				{type: External, external: {metric: {name: queue, selector: {matchLabels: {a: b}}}, target: {type: Value, value: 7}}}]}`)
			s.patch(old+"rich", "spec: {targetCPUUtilizationPercentage: 40}")
			for _, name := range []string{"cpu", "plain", "rich"} {
				s.show(current+name, "spec", "metadata.annotations")
			}
			// One that is stored and not served would stop the deletion of every script's namespace.
			const service = "spec: {group: $.example.test, version: v1, service: {namespace: $, name: absent}, versionPriority: 10, groupPriorityMinimum: %d}"
			for _, priority := range []int{0, 500} {
				s.attempt(func() {
					s.apply("apiregistration.k8s.io/v1 APIService v1.$.example.test", fmt.Sprintf(service, priority), true)
				})
			}
			s.pause(`averageUtilization:65(?s:.*)averageUtilization:80(?s:.*)name:queue.*averageUtilization:40(?s:.*)422 spec.groupPriorityMinimum \naccepted`)
		}},
	}
}

// awaitRemoval stops at a checkpoint whose view says whether an object is still there.
func (s *scriptStage) awaitRemoval(object string) {
	key := s.request(kube.Get, object).Key()
	s.Subscribe(func(c *kube.Change) {
		if c.Key == key && c.New == nil {
			s.order = append(s.order, "\nremoved "+key.Name)
		}
	})
	s.pause(`removed ` + key.Name)
}
