package still

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	none = "<none>"
	// templateColumns end the table of a workload.
	templateColumns = ",+Containers,+Images,+Selector"
)

// builtinLayout has the main columns of a real server for the kinds that operators mostly deal with, and a name and an age for the rest.
func builtinLayout(t *rules.Traits) layout {
	switch t.Resource().String() {
	case "pods":
		return columns("po", true, "Name,Ready,Status,Restarts,Age,+IP,+Node", podCells)
	case "nodes":
		return columns("no", false, "Name,Status,Roles,Age,Version,+Internal-IP", nodeCells)
	case "events":
		return columns("ev", false, "Last Seen,Type,Reason,Object,+Subobject,+Source,Message,+First Seen,+Count,+Name", eventCells)
	case "services":
		return columns("svc", true, "Name,Type,Cluster-IP,External-IP,Port(s),Age,+Selector", serviceCells)
	case "namespaces":
		return columns("ns", false, "Name,Status,Age", func(o *corev1.Namespace, now clock) []any { return []any{o.Name, o.Status.Phase, now.age(o)} })
	case "configmaps":
		return columns("cm", false, "Name,Data,Age", func(o *corev1.ConfigMap, now clock) []any {
			return []any{o.Name, len(o.Data) + len(o.BinaryData), now.age(o)}
		})
	case "secrets":
		return columns("", false, "Name,Type,Data,Age", func(o *corev1.Secret, now clock) []any { return []any{o.Name, o.Type, len(o.Data), now.age(o)} })
	case "persistentvolumeclaims":
		return columns("pvc", false, "Name,Status,Volume,Capacity,StorageClass,Age", func(o *corev1.PersistentVolumeClaim, now clock) []any {
			return []any{o.Name, unlessDeleted(o, string(o.Status.Phase)), o.Spec.VolumeName, storage(o.Status.Capacity), ptr.Deref(o.Spec.StorageClassName, ""), now.age(o)}
		})
	case "persistentvolumes":
		return columns("pv", false, "Name,Capacity,Reclaim Policy,Status,Claim,StorageClass,Age", func(o *corev1.PersistentVolume, now clock) []any {
			claim := ptr.Deref(o.Spec.ClaimRef, corev1.ObjectReference{})
			return []any{
				o.Name, storage(o.Spec.Capacity), o.Spec.PersistentVolumeReclaimPolicy, unlessDeleted(o, string(o.Status.Phase)),
				strings.TrimPrefix(claim.Namespace+"/"+claim.Name, "/"), o.Spec.StorageClassName, now.age(o),
			}
		})
	case "leases.coordination.k8s.io":
		return columns("", false, "Name,Holder,Age", func(o *coordinationv1.Lease, now clock) []any {
			return []any{o.Name, ptr.Deref(o.Spec.HolderIdentity, ""), now.age(o)}
		})
	case "poddisruptionbudgets.policy":
		return columns("pdb", false, "Name,Min Available,Max Unavailable,Allowed Disruptions,Age", func(o *policyv1.PodDisruptionBudget, now clock) []any {
			bound := func(v *intstr.IntOrString) string { return new(ptr.Deref(v, intstr.FromString("N/A"))).String() }
			return []any{o.Name, bound(o.Spec.MinAvailable), bound(o.Spec.MaxUnavailable), o.Status.DisruptionsAllowed, now.age(o)}
		})
	}
	return workloadLayout(t)
}

func workloadLayout(t *rules.Traits) layout {
	switch t.Resource().String() {
	case "deployments.apps":
		return columns("deploy", true, "Name,Ready,Up-to-date,Available,Age"+templateColumns, func(o *appsv1.Deployment, now clock) []any {
			return withTemplate(&o.Spec.Template, o.Spec.Selector, o.Name, outOf(o.Status.ReadyReplicas, o.Spec.Replicas), o.Status.UpdatedReplicas, o.Status.AvailableReplicas, now.age(o))
		})
	case "statefulsets.apps":
		return columns("sts", true, "Name,Ready,Age"+templateColumns, func(o *appsv1.StatefulSet, now clock) []any {
			return withTemplate(&o.Spec.Template, o.Spec.Selector, o.Name, outOf(o.Status.ReadyReplicas, o.Spec.Replicas), now.age(o))
		})
	case "replicasets.apps":
		return columns("rs", true, "Name,Desired,Current,Ready,Age"+templateColumns, func(o *appsv1.ReplicaSet, now clock) []any {
			return withTemplate(&o.Spec.Template, o.Spec.Selector, o.Name, ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas, o.Status.ReadyReplicas, now.age(o))
		})
	case "daemonsets.apps":
		return columns("ds", true, "Name,Desired,Current,Ready,Up-to-date,Available,Node Selector,Age"+templateColumns, func(o *appsv1.DaemonSet, now clock) []any {
			s := &o.Status
			return withTemplate(&o.Spec.Template, o.Spec.Selector, o.Name, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.NumberReady,
				s.UpdatedNumberScheduled, s.NumberAvailable, labels.FormatLabels(o.Spec.Template.Spec.NodeSelector), now.age(o))
		})
	case "jobs.batch":
		return columns("", true, "Name,Status,Completions,Age"+templateColumns, func(o *batchv1.Job, now clock) []any {
			status := unlessDeleted(o, "Running")
			for _, c := range o.Status.Conditions {
				if c.Status == corev1.ConditionTrue {
					status = string(c.Type)
				}
			}
			completions := outOf(o.Status.Succeeded, o.Spec.Completions)
			if workers := ptr.Deref(o.Spec.Parallelism, 1); o.Spec.Completions == nil && workers > 1 {
				completions += fmt.Sprintf(" of %d", workers)
			}
			return withTemplate(&o.Spec.Template, o.Spec.Selector, o.Name, status, completions, now.age(o))
		})
	case "cronjobs.batch":
		return columns("cj", true, "Name,Schedule,Suspend,Active,Last Schedule,Age", func(o *batchv1.CronJob, now clock) []any {
			last := none
			if o.Status.LastScheduleTime != nil {
				last = now.since(o.Status.LastScheduleTime.Time)
			}
			return []any{o.Name, o.Spec.Schedule, ptr.Deref(o.Spec.Suspend, false), len(o.Status.Active), last, now.age(o)}
		})
	}
	return plain(map[string]string{
		"CustomResourceDefinition": "crd crds", "Endpoints": "ep", "HorizontalPodAutoscaler": "hpa", "Ingress": "ing", "LimitRange": "limits", "NetworkPolicy": "netpol",
		"PriorityClass": "pc", "ReplicationController": "rc", "ResourceQuota": "quota", "ServiceAccount": "sa", "StorageClass": "sc",
	}[t.Kind.Kind])
}

func withTemplate(template *corev1.PodTemplateSpec, selector *metav1.LabelSelector, cells ...any) []any {
	var names, images []string
	for _, c := range template.Spec.Containers {
		names, images = append(names, c.Name), append(images, c.Image)
	}
	return append(cells, strings.Join(names, ","), strings.Join(images, ","), metav1.FormatLabelSelector(selector))
}

func outOf(have int32, want *int32) string { return fmt.Sprintf("%d/%d", have, ptr.Deref(want, 1)) }

func unlessDeleted(obj metav1.Object, status string) string {
	if obj.GetDeletionTimestamp() != nil {
		return "Terminating"
	}
	return status
}

func storage(capacity corev1.ResourceList) string {
	if capacity.Storage().IsZero() {
		return ""
	}
	return capacity.Storage().String()
}

func nodeCells(node *corev1.Node, now clock) []any {
	status, address := "Unknown", none
	if kube.NodeReady(node) {
		status = "Ready"
	} else if kube.NodeCondition(node, corev1.NodeReady) != nil {
		status = "NotReady"
	}
	if node.Spec.Unschedulable {
		status += ",SchedulingDisabled"
	}
	var roles []string
	for label, value := range node.Labels {
		if role, ok := strings.CutPrefix(label, "node-role.kubernetes.io/"); ok {
			roles = append(roles, role)
		} else if label == "kubernetes.io/role" && value != "" {
			roles = append(roles, value)
		}
	}
	slices.Sort(roles)
	roles = slices.Compact(roles)
	for _, a := range slices.Backward(node.Status.Addresses) {
		if a.Type == corev1.NodeInternalIP {
			address = a.Address
		}
	}
	return []any{node.Name, status, cmp.Or(strings.Join(roles, ","), none), now.age(node), node.Status.NodeInfo.KubeletVersion, address}
}

func serviceCells(service *corev1.Service, now clock) []any {
	spec := &service.Spec
	var ports []string
	for _, p := range spec.Ports {
		ports = append(ports, strings.TrimSuffix(fmt.Sprintf("%d:%d", p.Port, p.NodePort), ":0")+"/"+string(p.Protocol))
	}
	external, unset := slices.Clone(spec.ExternalIPs), none
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		external = append(external, cmp.Or(ingress.IP, ingress.Hostname))
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		unset = "<pending>"
	}
	return []any{
		service.Name, spec.Type, cmp.Or(spec.ClusterIP, none), cmp.Or(spec.ExternalName, strings.Join(external, ","), unset),
		cmp.Or(strings.Join(ports, ","), none), now.age(service), labels.FormatLabels(spec.Selector),
	}
}
