package differential_test

import (
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// scriptContent adds what the controllers of these scripts write outside a plain status.
func scriptContent(obj client.Object, facts map[string]any) {
	var items []string
	switch o := obj.(type) {
	case *corev1.Namespace:
		for _, c := range o.Status.Conditions {
			items = append(items, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason, " ", c.Message))
		}
	case *corev1.ConfigMap:
		items = slices.Collect(maps.Keys(o.Data))
	case *corev1.Secret:
		items = append(slices.Collect(maps.Keys(o.Data)), "in "+string(o.Data["namespace"]))
	case *rbacv1.ClusterRole:
		facts["rules"] = o.Rules
	case *batchv1.CronJob:
		facts["status"] = map[string]any{"active": len(o.Status.Active), "scheduled": o.Status.LastScheduleTime != nil, "succeeded": o.Status.LastSuccessfulTime != nil}
	case *autoscalingv2.HorizontalPodAutoscaler:
		facts["status"] = map[string]any{"current": o.Status.CurrentReplicas, "desired": o.Status.DesiredReplicas, "scaled": o.Status.LastScaleTime != nil}
		for _, c := range o.Status.Conditions {
			items = append(items, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason))
		}
	case *corev1.Endpoints: //nolint:staticcheck // Still kept by Kubernetes.
		facts["annotations"] = nil
		for _, subset := range o.Subsets {
			var parts []string
			for i, a := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
				parts = append(parts, fmt.Sprint(scriptTarget(a.TargetRef, a.IP), " host:", a.Hostname, " placed:", a.NodeName != nil, " ready:", i < len(subset.Addresses)))
			}
			for _, port := range subset.Ports {
				parts = append(parts, fmt.Sprint(port.Name, ":", port.Port, port.Protocol))
			}
			items = append(items, fmt.Sprint(slices.Sorted(slices.Values(parts))))
		}
	case *discoveryv1.EndpointSlice:
		facts["annotations"], facts["family"], facts["ports"] = nil, o.AddressType, o.Ports
		for _, e := range o.Endpoints {
			target := scriptTarget(e.TargetRef, e.Addresses[0])
			e.Addresses, e.TargetRef = nil, nil
			facts["endpoint "+target] = e
		}
	}
	facts["content"] = slices.Sorted(slices.Values(items))
}

// scriptTarget leaves out a pod's address, which depends on the other scripts.
func scriptTarget(ref *corev1.ObjectReference, address string) string {
	if ref == nil {
		return address
	}
	return ref.Kind + "/" + ref.Name
}

// missTicks makes a suspended CronJob look as if it had not run for years, and lets it go.
func (s *scriptStage) missTicks(cron string) {
	r := s.request(kube.Patch, cron)
	r.Subresource, r.PatchType, r.Patch = "status", types.MergePatchType, []byte(`{"status":{"lastScheduleTime":"1997-07-01T00:00:00Z"}}`)
	s.do(r)
	s.patch(cron, "spec: {suspend: false}")
}

func scriptsOfUpkeep() []script {
	const background = metav1.DeletePropagationBackground
	return []script{
		{"endpoints", 1, func(s *scriptStage) {
			pod := func(name, image, ports, more string) {
				s.create("v1 Pod "+name, fmt.Sprintf("{metadata: {labels: {app: db}}, spec: {nodeName: $-0, containers: [{name: main, image: %s, ports: [%s]}], %s}}", image, ports, more))
			}
			s.create("v1 Service db", "{metadata: {labels: {tier: data}}, spec: {selector: {app: db}, ports: [{name: a, port: 80}, {name: b, port: 81, targetPort: peer}]}}")
			s.create("v1 Service peers", "spec: {selector: {app: db}, clusterIP: None, publishNotReadyAddresses: true}")
			s.create("v1 Service alias", "spec: {selector: {app: db}, type: ExternalName, externalName: db.example.test}")
			s.create("v1 Service manual", "spec: {ports: [{port: 80}]}")
			s.create("v1 Endpoints manual", "subsets: [{addresses: [{ip: 192.0.2.1}], notReadyAddresses: [{ip: 192.0.2.2}], ports: [{port: 8080}]}]")
			s.pause(`(?s)EndpointSlice db-.*EndpointSlice manual-.*192.0.2.2`)
			s.failImage("slow", kube.FailSlowStop)
			pod("named", "slow", "{name: peer, containerPort: 7000}", "hostname: named, subdomain: peers, terminationGracePeriodSeconds: 3600")
			pod("plain", "one", "", "")
			pod("gated", "one", "", "readinessGates: [{conditionType: example.test/never}]")
			s.pause(`EndpointSlice db-.*Pod/gated=.addresses:null,conditions:.ready:false.*Pod/plain=.addresses:null,conditions:.ready:true`)
			s.remove("v1 Pod named", background)
			s.remove("v1 Endpoints peers", background)
			s.remove("v1 Service manual", background)
			s.pause(`Pod/named=.addresses:null,conditions:.ready:false,serving:true,terminating:true`)
			s.patch("v1 Service db", "spec: {selector: {app: other}}")
			s.remove("v1 Service peers", background)
			s.pause(`^EndpointSlice db-\* family=IPv4 .*\nEndpoints db labels.*\nNamespace`)
		}},
		{"cronjob", 1, func(s *scriptStage) {
			s.failImage("stuck", kube.FailNeverStart)
			for name, image := range map[string]string{"kept": "one", "tidy": "one", "stuck": "stuck", "late": "one"} {
				more := map[string]string{"tidy": "successfulJobsHistoryLimit: 0", "late": "startingDeadlineSeconds: 1"}[name]
				s.create("batch/v1 CronJob "+name, "spec: {schedule: 0 0 1 7 *, timeZone: Asia/Tokyo, suspend: true, jobTemplate: {metadata: {labels: {of: "+name+"}}, "+scriptJob(image, "")+"}, "+more+"}")
				s.missTicks("batch/v1 CronJob " + name)
			}
			s.pause(`(?s)CronJob stuck status=.active:1.*CronJob tidy .*succeeded:true.*Job kept-TICK .*TICK00:00:00\+09:00`)
			s.remove("batch/v1 CronJob kept", background)
			s.pause(`CronJob tidy .*\nJob stuck`)
		}},
		{"replication", 1, func(s *scriptStage) {
			const rc = "v1 ReplicationController old"
			s.create(rc, "spec: {replicas: 3, template: {metadata: {labels: {app: old}}, spec: "+scriptPodSpec("one", "priorityClassName: $-class")+"}}")
			s.pause(`ReplicaFailure=True FailedCreate`)
			s.create("scheduling.k8s.io/v1 PriorityClass $-class", "value: 0")
			s.patch(rc, "spec: {replicas: 2}")
			s.pause(`readyReplicas:2`)
			s.patch(rc, "spec: {replicas: 1}")
			s.pause(`readyReplicas:1`)
			s.patch(rc, "spec: {selector: {app: new}, template: {metadata: {labels: {app: new}}}}")
			s.pause(`Pod old-\* labels=.app:new. owner.*\nPod old-\* labels=.app:old. pod`)
		}},
		{"bounds", 1, func(s *scriptStage) {
			const set = "apps/v1 StatefulSet db"
			s.create("autoscaling/v2 HorizontalPodAutoscaler db", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, minReplicas: 2, maxReplicas: 3}")
			s.pause(`FailedGetScale`)
			s.create(set, scriptWorkload("db", "", ""))
			s.pause(`(?s)FailedGetResourceMetric.*readyReplicas:2`)
			s.patch(set, "spec: {replicas: 4}")
			s.pause(`(?s)current:3,desired:3.*readyReplicas:3`)
			s.patch(set, "spec: {replicas: 0}")
			s.pause(`ScalingDisabled`)
		}},
		{"roles", 0, func(s *scriptStage) {
			const role = "rbac.authorization.k8s.io/v1 ClusterRole $-"
			rule := func(resource string) string { return "{apiGroups: [''], verbs: [get], resources: [" + resource + "]}" }
			s.create(role+"top", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {$: middle}}]}")
			s.create(role+"middle", "{metadata: {labels: {$: middle}}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {$: part}}]}}")
			s.create(role+"b", "{metadata: {labels: {$: part}}, rules: ["+rule("pods")+", "+rule("nodes")+"]}")
			s.create(role+"a", "{metadata: {labels: {$: part}}, rules: ["+rule("nodes")+"]}")
			s.pause(`roles-top .*nodes.*pods`)
			s.remove(role+"b", background)
			s.pause(`roles-top rules=[^\n]*resources:.nodes.}]\n`)
		}},
		{"credentials", 0, func(s *scriptStage) {
			token := func(name string) {
				s.create("v1 Secret "+name, "{type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: "+name+"}}}")
			}
			s.create("v1 ServiceAccount robot", "{}")
			s.pause(`ConfigMap kube-root-ca.crt .*content=.ca.crt.`)
			token("robot")
			token("nobody")
			s.patch("v1 ConfigMap kube-root-ca.crt", "data: {other: x}")
			s.pause(`Namespace.*\nSecret robot .*ca.crt,in credentials,namespace,token`)
			s.remove("v1 ServiceAccount robot", background)
			s.remove("v1 ConfigMap kube-root-ca.crt", background)
			s.pause(`^ConfigMap kube-root-ca.crt.*\nNamespace.*\nServiceAccount default`)
		}},
		{"remains", 0, func(s *scriptStage) {
			s.create("v1 Pod held", "{metadata: {finalizers: [example.test/pod]}, spec: "+scriptPodSpec("one", "")+"}")
			s.createOwned("held", "finalizers: [example.test/a, example.test/b]")
			s.pause(`Unschedulable`)
			s.remove("v1 Namespace $", background)
			s.pause(`ContentRemaining=False.*\nPod held deleting.*Failed`)
			s.patch("v1 Pod held", "metadata: {finalizers: null}")
			s.pause(`example.test/a in 1 resource instances, example.test/b in 1`)
		}},
	}
}
