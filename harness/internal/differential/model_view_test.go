package differential_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

var (
	scriptKinds = []string{
		"Namespace", "Node", "Pod", "ConfigMap", "ServiceAccount", "PersistentVolumeClaim", "PersistentVolume", "PodDisruptionBudget.policy",
		"StatefulSet.apps", "Deployment.apps", "ReplicaSet.apps", "DaemonSet.apps", "ControllerRevision.apps", "Job.batch",
		"ReplicationController", "CronJob.batch", "HorizontalPodAutoscaler.autoscaling", "Secret", "Endpoints", "EndpointSlice.discovery.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
	}
	scriptUID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// scriptTick is the minute in the name of a CronJob's Job, or the year in its annotation.
	scriptTick = regexp.MustCompile(`\b[123]\d{7}\b|\b\d{4}-07-01T`)
	// scriptRefused finds the generated name of a pod that admission refused.
	scriptRefused = regexp.MustCompile(`(-)[a-z0-9]{5}(" is forbidden)`)
)

// view describes the script's objects, one to a line, without what must differ:
// times, UIDs, hashes, generated names and the scheduler's choice among equals.
func (s *scriptStage) view() string {
	var lines, hashes []string
	for _, kind := range scriptKinds {
		for _, obj := range s.List(schema.ParseGroupKind(kind), "", nil) {
			own := obj.GetNamespace() == s.name || obj.GetName() == s.name || obj.GetNamespace() == "" && strings.HasPrefix(obj.GetName(), s.name+"-")
			if !own || obj.GetName() == "kube-root-ca.crt" && s.name != "credentials" {
				continue
			}
			lines = append(lines, scriptLine(obj))
			hash := obj.GetName()[strings.LastIndex(obj.GetName(), "-")+1:]
			switch o := obj.(type) {
			case *appsv1.ControllerRevision:
				hashes = append(hashes, hash, fmt.Sprint("rev", o.Revision))
			case *appsv1.ReplicaSet:
				if o.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != "" {
					hashes = append(hashes, hash, o.Spec.Template.Spec.Containers[0].Image)
				}
			}
		}
	}
	replacer := strings.NewReplacer(hashes...)
	for i, line := range lines {
		lines[i] = replacer.Replace(scriptTick.ReplaceAllString(scriptUID.ReplaceAllString(line, "UID"), "TICK"))
	}
	slices.Sort(lines)
	return strings.Join(append(lines, "order: "+strings.Join(s.order, " ")), "\n")
}

func scriptLine(obj client.Object) string {
	name := obj.GetName()
	if prefix := obj.GetGenerateName(); prefix != "" && len(name) == len(prefix)+5 {
		name = prefix + "*"
	}
	facts := map[string]any{"labels": obj.GetLabels(), "annotations": obj.GetAnnotations(), "finalizers": obj.GetFinalizers()}
	if obj.GetDeletionTimestamp() != nil {
		facts["deleting"] = true
	}
	for _, ref := range obj.GetOwnerReferences() {
		facts["owner "+ref.Kind+" "+ref.Name] = ref.Controller != nil && *ref.Controller
	}
	switch o := obj.(type) {
	case *corev1.Pod:
		facts["pod"] = scriptPod(o)
	case *corev1.Node:
		facts = map[string]any{"node": scriptNode(o)}
	case *corev1.Namespace:
		facts["phase"] = o.Status.Phase
	default:
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			panic(err)
		}
		status, _ := fields["status"].(map[string]any)
		facts["status"] = scriptStatus(status, obj.GetGeneration())
		if spec, ok := fields["spec"].(map[string]any); ok {
			facts["replicas"], facts["volume"] = spec["replicas"], spec["volumeName"]
		}
	}
	scriptContent(obj, facts)
	var parts []string
	for key, value := range facts {
		if text, _ := json.Marshal(value); !slices.Contains([]string{"null", "{}", "[]"}, string(text)) {
			parts = append(parts, key+"="+strings.ReplaceAll(string(text), `"`, ""))
		}
	}
	slices.Sort(parts)
	return fmt.Sprint(kube.KeyOf(obj).Kind.Kind, " ", name, " ", strings.Join(parts, " "))
}

func scriptStatus(status map[string]any, generation int64) map[string]any {
	for key, value := range status {
		switch {
		case key == "observedGeneration":
			status[key] = value == generation
		case strings.HasSuffix(key, "Time"):
			status[key] = "set"
		case key == "conditions":
			var conditions []string
			for _, c := range value.([]any) {
				c := c.(map[string]any)
				conditions = append(conditions, fmt.Sprint(c["type"], "=", c["status"], " ", c["reason"], " ", scriptRefused.ReplaceAllString(fmt.Sprint(cmp.Or(c["message"], "")), "${1}*${2}")))
			}
			status[key] = slices.Sorted(slices.Values(conditions))
		}
	}
	return status
}

func scriptPod(pod *corev1.Pod) []string {
	facts := []string{string(pod.Status.Phase), pod.Spec.Containers[0].Image, "host " + pod.Spec.Hostname + "." + pod.Spec.Subdomain}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady || c.Type == corev1.PodScheduled || c.Type == corev1.DisruptionTarget {
			facts = append(facts, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason))
		}
	}
	for _, t := range pod.Spec.Tolerations {
		facts = append(facts, fmt.Sprint("tolerates ", strings.TrimPrefix(t.Key, "node.kubernetes.io/"), " ", t.Effect, " ", t.TolerationSeconds == nil))
	}
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			facts = append(facts, "claim "+v.PersistentVolumeClaim.ClaimName)
		}
	}
	for _, v := range pod.Spec.Containers[0].Env {
		facts = append(facts, "env "+v.Name)
	}
	if pod.Labels["placed"] != "" {
		facts = append(facts, "on "+pod.Spec.NodeName)
	}
	slices.Sort(facts)
	return facts
}

func scriptNode(node *corev1.Node) (facts []string) {
	for _, c := range node.Status.Conditions {
		facts = append(facts, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason))
	}
	for _, t := range node.Spec.Taints {
		facts = append(facts, t.ToString())
	}
	slices.Sort(facts)
	return facts
}
