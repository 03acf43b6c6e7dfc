package endstate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// fields maps paths such as spec.containers[0].image to their values. A list of
// conditions is indexed by type, as in status.conditions[Ready].reason.
type fields map[string]string

// builtIn lists the fields and kinds that record how a run reached its final state, and are no part of that state.
func builtIn() []scenario.Ignore {
	return []scenario.Ignore{
		{Fields: []string{
			"metadata.resourceVersion", "metadata.generation", "metadata.managedFields", "metadata.deletionGracePeriodSeconds",
			"*.observedGeneration", "metadata.annotations.deployment.kubernetes.io/*", "metadata.annotations.deprecated.daemonset.*",
			"metadata.labels.pod-template-generation", "metadata.annotations.volume.kubernetes.io/selected-node",
		}},
		{Kind: "Pod", Fields: []string{"status.*ontainerStatuses[*]*.containerID", "status.conditions[*].message"}},
		{Kind: "Node", Fields: []string{"status.nodeInfo.bootID", "status.images"}},
		{Kind: "Service", Fields: []string{"spec.ports[*].nodePort", "spec.healthCheckNodePort"}},
		{Kind: "Deployment.apps", Fields: []string{"status.conditions[*].message"}},
		{Kind: "ReplicaSet.apps", Fields: []string{"status.conditions[*].message"}},
		{Kind: "ReplicationController", Fields: []string{"status.conditions[*].message"}},
		{Kind: "CronJob.batch", Fields: []string{"status"}},
		{Kind: "HorizontalPodAutoscaler.autoscaling", Fields: []string{"status"}},
		{Kind: "ResourceQuota", Fields: []string{"status.used"}},
		{Kind: "PodDisruptionBudget.policy", Fields: []string{"status.disruptedPods"}},
		{Kind: "ControllerRevision.apps"},
		{Kind: "Endpoints"},
		{Kind: "EndpointSlice.discovery.k8s.io"},
	}
}

// isOldRevision reports whether an object is a ReplicaSet that a Deployment keeps only as history.
func isOldRevision(obj client.Object) bool {
	set, ok := obj.(*appsv1.ReplicaSet)
	return ok && set.Spec.Replicas != nil && *set.Spec.Replicas == 0 && len(set.OwnerReferences) > 0
}

type rule struct {
	scenario.Ignore
	paths *regexp.Regexp
}

type rules []rule

var quotedKey = regexp.MustCompile(`\.?\[["']([^"']*)["']\]`)

func compile(ignores []scenario.Ignore) rules {
	compiled := make(rules, len(ignores))
	for i, ignore := range ignores {
		var patterns []string
		for _, field := range ignore.Fields {
			field = strings.TrimPrefix(quotedKey.ReplaceAllString(strings.ToValidUTF8(field, ""), ".$1"), ".")
			patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(field), `\*`, ".*"))
		}
		if compiled[i].Ignore = ignore; len(patterns) > 0 {
			compiled[i].paths = regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
		}
	}
	return compiled
}

func (rs rules) cover(key kube.Key) bool {
	_, whole := rs.of(key)
	return whole
}

// coverField reports whether a field of the second level, such as data.password, is left out.
func (rs rules) coverField(key kube.Key, at string) bool {
	skip, whole := rs.of(key)
	parent, _, _ := strings.Cut(at, ".")
	return whole || slices.ContainsFunc(skip, func(pattern *regexp.Regexp) bool { return pattern.MatchString(at) || pattern.MatchString(parent) })
}

// of returns the patterns of the fields to leave out of an object. Whole is true if the entire object is left out.
func (rs rules) of(key kube.Key) (skip []*regexp.Regexp, whole bool) {
	for _, r := range rs {
		named, _ := path.Match(r.Name, key.Name)
		if r.Kind != "" && r.Kind != key.Kind.Kind && r.Kind != key.Kind.String() || r.Namespace != "" && r.Namespace != key.Namespace || r.Name != "" && !named {
			continue
		}
		if r.paths == nil {
			return nil, true
		}
		skip = append(skip, r.paths)
	}
	return skip, false
}

func (h *History) flatten(obj client.Object, skip []*regexp.Regexp) fields {
	out := fields{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		if slices.ContainsFunc(skip, func(pattern *regexp.Regexp) bool { return pattern.MatchString(at) }) {
			return
		}
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for name, inner := range value {
				walk(strings.TrimPrefix(at+"."+h.normalise(name), "."), inner)
			}
		case []any:
			for i, item := range value {
				index := strconv.Itoa(i)
				if condition, ok := item.(map[string]any); ok && strings.HasSuffix(at, "conditions") && condition["type"] != nil {
					index = fmt.Sprint(condition["type"])
				}
				walk(at+"["+index+"]", item)
			}
		case string:
			out[at] = strconv.Quote(h.normalise(value))
		default:
			out[at] = fmt.Sprint(value)
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return fields{"error": err.Error()}
	}
	walk("", content)
	h.own.maskCertificates(obj, out)
	if h.scheduled[obj.GetUID()] && out["spec.nodeName"] != "" {
		out["spec.nodeName"] = "<scheduled>"
	}
	return out
}
