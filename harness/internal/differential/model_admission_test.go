package differential_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
)

var scriptToken = regexp.MustCompile(`kube-api-access-\w+`)

// attempt makes the answer to a call that may be refused part of the view: the words of a 403, and the fields of a 422.
func (s *scriptStage) attempt(call func()) {
	if s.err != nil {
		return
	}
	call()
	answer := "accepted"
	if refusal, ok := errors.AsType[*apierrors.StatusError](s.err); ok {
		s.err, answer = nil, fmt.Sprint(refusal.ErrStatus.Code)
		if apierrors.IsForbidden(refusal) {
			answer += " " + refusal.Error()
		} else if apierrors.IsInvalid(refusal) {
			var fields []string
			for _, cause := range refusal.ErrStatus.Details.Causes {
				fields = append(fields, cause.Field)
			}
			answer += " " + strings.Join(slices.Compact(slices.Sorted(slices.Values(fields))), ",")
		}
	}
	s.order = append(s.order, "\n"+answer)
}

func (s *scriptStage) tryCreate(object, body string) { s.attempt(func() { s.create(object, body) }) }

// show makes parts of an object, as it is stored now, part of the view.
func (s *scriptStage) show(object string, paths ...string) {
	content := map[string]any{}
	if obj := s.Get(s.request(kube.Get, object).Key()); obj != nil {
		content = must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj))
	}
	for _, path := range paths {
		value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		text := scriptToken.ReplaceAllString(strings.ReplaceAll(string(must(json.Marshal(value))), `"`, ""), "TOKEN")
		s.order = append(s.order, fmt.Sprintf("\n%s %s=%s", strings.Fields(object)[2], path, text))
	}
}

// scriptBare is a pod whose one container has these fields too.
func scriptBare(container, spec string) string {
	return fmt.Sprintf("spec: {nodeSelector: {topology.kubernetes.io/zone: $}, containers: [{name: main, image: one, %s}], %s}", container, spec)
}

func scriptsOfAdmission() []script {
	return []script{
		{"security", 1, func(s *scriptStage) {
			const level, safe = "metadata: {labels: {pod-security.kubernetes.io/enforce: %s}}", "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
			s.pause(`ServiceAccount default`)
			s.createPod("early", "")
			s.attempt(func() { s.patch("v1 Namespace $", fmt.Sprintf(level, "strict")) })
			s.patch("v1 Namespace $", fmt.Sprintf(level, "restricted"))
			s.pause(`Pod early .*Running(?s:.*)422 metadata.labels`)
			s.tryCreate("v1 Pod plain", scriptBare("", "hostNetwork: true"))
			s.tryCreate("v1 Pod safe", scriptBare(safe, "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"))
			s.attempt(func() { s.patch("v1 Pod early", "metadata: {labels: {more: labels}}") })
			s.create("apps/v1 Deployment web", scriptWorkload("web", "replicas: 1", ""))
			s.pause(`ReplicaFailure=True(?s:.*)Pod safe .*Running(?s:.*)403 .*restricted:latest.*host namespaces`)
		}},
		{"quotas", 1, func(s *scriptStage) {
			s.create("v1 ResourceQuota cap", `spec: {hard: {pods: 2, count/deployments.apps: 1, services.nodeports: 1, requests.storage: 3Gi, secrets: 1}}`)
			s.create("v1 ResourceQuota timed", `spec: {scopes: [Terminating], hard: {limits.cpu: 1, requests.memory: 1Gi}}`)
			s.pause(`ServiceAccount default`)
			s.create("apps/v1 Deployment web", scriptWorkload("web", "replicas: 3", ""))
			s.tryCreate("apps/v1 Deployment other", scriptWorkload("other", "replicas: 0", ""))
			s.tryCreate("v1 Service open", "spec: {type: NodePort, ports: [{name: a, port: 1}, {name: b, port: 2}]}")
			s.tryCreate("v1 PersistentVolumeClaim large", "spec: {storageClassName: $, accessModes: [ReadWriteOnce], resources: {requests: {storage: 4Gi}}}")
			s.tryCreate("v1 Secret twice", "{}")
			s.tryCreate("v1 Secret twice", "{}")
			s.pause(`Deployment web .*exceeded quota: cap, requested: pods=1.*readyReplicas:2`)
			s.show("v1 ResourceQuota cap", "status")
			s.patch("apps/v1 Deployment web", "spec: {replicas: 0}")
			s.pause(`cap status=.*used:.*pods:2`)
			s.tryCreate("v1 Pod vague", scriptBare("", "activeDeadlineSeconds: 3600"))
			s.tryCreate("v1 Pod large", scriptBare("resources: {limits: {cpu: 2, memory: 2Gi}}", "activeDeadlineSeconds: 3600"))
			s.tryCreate("v1 Pod small", scriptBare("resources: {limits: {cpu: 250m, memory: 64Mi}}", "activeDeadlineSeconds: 3600"))
			s.pause(`must specify limits.cpu for: main`)
			s.show("v1 ResourceQuota cap", "status.used")
			s.show("v1 ResourceQuota timed", "status.used")
			s.pause(`timed status.used={limits.cpu:250m,requests.memory:64Mi}`)
		}},
		{"limits", 1, func(s *scriptStage) {
			s.create("v1 LimitRange usual", `spec: {limits: [{type: Container, max: {cpu: 1}, min: {memory: 8Mi}, maxLimitRequestRatio: {cpu: 2}},
				{type: Pod, max: {cpu: 1500m}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}]}`)
			s.pause(`ServiceAccount default`)
			s.tryCreate("v1 Pod plain", scriptBare("", "initContainers: [{name: first, image: one}]"))
			s.tryCreate("v1 Pod large", scriptBare("resources: {limits: {cpu: 2}, requests: {memory: 1Mi}}", ""))
			s.tryCreate("v1 Pod uneven", scriptBare("resources: {requests: {cpu: 100m}}", ""))
			s.tryCreate("v1 PersistentVolumeClaim large", "spec: "+scriptClaim)
			s.show("v1 LimitRange usual", "spec")
			s.pause(`Pod plain .*LimitRanger plugin set(?s:.*)maximum cpu usage per Pod(?s:.*)provided ratio is 10(?s:.*)per PersistentVolumeClaim`)
		}},
		{"accounts", 1, func(s *scriptStage) {
			s.create("node.k8s.io/v1 RuntimeClass $", "{handler: sandbox, overhead: {podFixed: {cpu: 10m}}, scheduling: {tolerations: [{key: sandbox, operator: Exists}]}}")
			s.create("apps/v1 Deployment web", scriptWorkload("web", "replicas: 1", "serviceAccountName: clerk"))
			s.pause(`Deployment web .*ReplicaFailure=True.*error looking up service account`)
			s.create("v1 ServiceAccount clerk", "{automountServiceAccountToken: false, imagePullSecrets: [{name: registry}]}")
			s.createPod("plain", "")
			s.createPod("named", "serviceAccountName: clerk, runtimeClassName: $")
			s.attempt(func() { s.createPod("odd", "runtimeClassName: missing") })
			s.show("v1 Pod plain", "spec.serviceAccountName", "spec.serviceAccount", "spec.volumes", "spec.containers")
			s.show("v1 Pod named", "spec.imagePullSecrets", "spec.volumes", "spec.overhead")
			s.pause(`Deployment web .*readyReplicas:1(?s:.*)name:TOKEN(?s:.*)name:registry`)
		}},
		{"labelkeys", 2, func(s *scriptStage) {
			const term = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {tier: none}}, "
			s.pause(`ServiceAccount default`)
			s.create("v1 Pod keyed", "{metadata: {labels: {app: keyed, team: red}}, "+scriptBare("", `affinity: {
				podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [`+term+`matchLabelKeys: [app, absent], mismatchLabelKeys: [team]}]},
				podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: `+term+`matchLabelKeys: [team]}}]}},
				topologySpreadConstraints: [`+term+`maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [app]}]`)+"}")
			s.show("v1 Pod keyed", "spec.affinity", "spec.topologySpreadConstraints")
			s.pause(`key:team,operator:NotIn,values:\[red\]`)
		}},
		{"events", 0, func(s *scriptStage) {
			const timed = `eventTime: "2000-01-01T00:00:00.000000Z", reportingInstance: one, type: Normal, reason: Tested, `
			const modern = "{" + timed + "regarding: {namespace: $}, reportingController: example.test/tests, "
			s.tryCreate("v1 Event elsewhere", "involvedObject: {namespace: other}")
			s.tryCreate("v1 Event long", "{involvedObject: {namespace: $}, message: "+strings.Repeat("a", 2000)+"}")
			s.tryCreate("v1 Event vague", "{"+timed+"involvedObject: {namespace: $}}")
			s.tryCreate("events.k8s.io/v1 Event empty", "{deprecatedCount: 1, series: {count: 1}}")
			s.tryCreate("events.k8s.io/v1 Event wordy", modern+"action: Test, note: "+strings.Repeat("a", 1025)+"}")
			s.tryCreate("events.k8s.io/v1 Event sound", modern+"action: Test}")
			s.attempt(func() { s.patch("events.k8s.io/v1 Event sound", "note: changed") })
			s.remove("events.k8s.io/v1 Event sound", metav1.DeletePropagationBackground)
			s.pause(`422 involvedObject.namespace \naccepted \n422 action,(?s:.*)422 message \naccepted \n422 message`)
		}},
	}
}
