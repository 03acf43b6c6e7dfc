package dump

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/sim/kube"
)

func kindOf(ref *metav1.OwnerReference) string {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String()
}

func isSimulated(ref *metav1.OwnerReference) bool {
	return slices.Contains([]string{"ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "ReplicationController", "Node"}, kindOf(ref))
}

// hasUnsimulatedController reports whether a pod has a controller that the simulator does not run.
func hasUnsimulatedController(pod client.Object) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	return ref != nil && !isSimulated(ref) && pod.GetAnnotations()[corev1.MirrorPodAnnotationKey] == ""
}

// podSpecOf returns the spec of a pod or of a workload's template, or nil.
func podSpecOf(obj client.Object) *corev1.PodSpec {
	if pod, ok := obj.(*corev1.Pod); ok {
		return &pod.Spec
	}
	if template := kubeobj.PodTemplate(obj); template != nil {
		return &template.Spec
	}
	return nil
}

func (d *Dump) ownerOf(obj client.Object, ref *metav1.OwnerReference) client.Object {
	return kubeobj.NamedOwner(&d.store, obj, ref)
}

// completeUIDs links objects to their owners by name, for a dump whose UIDs were removed.
func (d *Dump) completeUIDs() {
	for _, kind := range d.store.Kinds() {
		for _, obj := range d.store.List(kind, "", nil) {
			refs := obj.GetOwnerReferences()
			for i := range refs {
				ref := &refs[i]
				if ref.UID != "" {
					continue
				}
				ref.UID = types.UID(obj.GetNamespace() + "/" + kindOf(ref) + "/" + ref.Name)
				if owner := d.ownerOf(obj, ref); owner != nil {
					ref.UID = cmp.Or(owner.GetUID(), ref.UID)
					owner.SetUID(ref.UID)
				}
				obj.SetOwnerReferences(refs)
			}
		}
	}
}

func (d *Dump) completeOwners() {
	d.completeUIDs()
	var missing []types.UID
	pods := map[types.UID][]*corev1.Pod{}
	for _, pod := range all[*corev1.Pod](d, "Pod") {
		if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && isSimulated(ref) && d.ownerOf(pod, ref) == nil {
			if pods[ref.UID] == nil {
				missing = append(missing, ref.UID)
			}
			pods[ref.UID] = append(pods[ref.UID], pod)
		}
	}
	// The ReplicaSet with the most pods is taken to be its Deployment's current one.
	slices.SortStableFunc(missing, func(a, b types.UID) int { return len(pods[b]) - len(pods[a]) })
	hasCurrentSet := map[string]bool{}
	for _, uid := range missing {
		d.inventOwner(pods[uid], hasCurrentSet)
	}
	for _, kind := range d.store.Kinds() {
		for _, obj := range d.store.List(kind, "", nil) {
			refs := obj.GetOwnerReferences()
			if kept := slices.DeleteFunc(slices.Clone(refs), func(ref metav1.OwnerReference) bool { return d.dangles(obj, &ref) }); len(kept) < len(refs) {
				obj.SetOwnerReferences(kept)
			}
		}
	}
}

// dangles reports whether an owner is missing from the dump although its kind
// is served. The garbage collector would then delete obj.
func (d *Dump) dangles(obj client.Object, ref *metav1.OwnerReference) bool {
	if owner := d.ownerOf(obj, ref); owner != nil {
		if owner.GetUID() == "" {
			owner.SetUID(ref.UID)
		}
		return false
	}
	_, err := d.catalog.Mapper().RESTMapping(schema.ParseGroupKind(kindOf(ref)))
	return err == nil
}

// inventOwner creates a workload that wants exactly the pods that it has. HasCurrentSet
// holds the Deployments that have been given their current ReplicaSet.
func (d *Dump) inventOwner(pods []*corev1.Pod, hasCurrentSet map[string]bool) {
	first := pods[0]
	ref := metav1.GetControllerOfNoCopy(first)
	meta := metav1.ObjectMeta{Namespace: first.Namespace, Name: ref.Name, UID: ref.UID, CreationTimestamp: first.CreationTimestamp}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(first.Labels)}, Spec: templateSpecOf(first)}
	var live int32
	for _, pod := range pods {
		maps.DeleteFunc(template.Labels, func(key, value string) bool {
			return pod.Labels[key] != value || key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel || key == appsv1.ControllerRevisionHashLabelKey
		})
		if pod.DeletionTimestamp == nil && !kube.HasEnded(pod) {
			live++
		}
	}
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	var owner client.Object
	switch ref.Kind {
	case "ReplicaSet":
		set := &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &live, Selector: selector, Template: template}}
		d.joinDeployment(set, hasCurrentSet)
		owner = set
	case "ReplicationController":
		owner = &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: &live, Selector: template.Labels, Template: &template}}
	case "StatefulSet":
		owner = inventStatefulSet(meta, selector, &template, pods)
	case "DaemonSet":
		template.Spec.Affinity = onlyOn(pods)
		owner = &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
			Selector: selector, Template: template, UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
		}}
	case "Job":
		owner = &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
			Parallelism: &live, Completions: &live, Selector: selector, ManualSelector: new(true), Template: template,
		}}
	default:
		return
	}
	d.invent(kindOf(ref), owner)
	d.assume("Controllers that the dump lacks are rebuilt from their pods", owner)
}

// joinDeployment makes a ReplicaSet belong to the Deployment that it is named after, which would otherwise create another.
func (d *Dump) joinDeployment(set *appsv1.ReplicaSet, hasCurrentSet map[string]bool) {
	name := set.Name[:max(0, strings.LastIndex(set.Name, "-"))]
	deployment, ok := d.get("Deployment.apps", set.Namespace, name).(*appsv1.Deployment)
	if !ok {
		return
	}
	set.Labels = set.Spec.Template.Labels
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, deployment.GroupVersionKind())}
	if key := kube.KeyOf(deployment).String(); !hasCurrentSet[key] {
		hasCurrentSet[key] = true
		unique := labels.Set{}
		if hash, ok := set.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ok {
			unique[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		}
		set.Spec.Template = *deployment.Spec.Template.DeepCopy()
		set.Spec.Template.Labels = labels.Merge(set.Spec.Template.Labels, unique)
		set.Spec.Selector = &metav1.LabelSelector{MatchLabels: set.Spec.Template.Labels}
	}
}

func inventStatefulSet(meta metav1.ObjectMeta, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, pods []*corev1.Pod) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(0)), Selector: selector, Template: *template, ServiceName: template.Spec.Subdomain,
		PodManagementPolicy: appsv1.ParallelPodManagement,
		UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
	}}
	for _, pod := range pods {
		ordinal, _ := strconv.ParseInt(strings.TrimPrefix(pod.Name, meta.Name+"-"), 10, 16)
		*set.Spec.Replicas = max(*set.Spec.Replicas, int32(ordinal)+1)
	}
	for _, v := range template.Spec.Volumes {
		if v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == v.Name+"-"+pods[0].Name {
			set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates,
				corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: v.Name}, Spec: anyClaim()})
		}
	}
	return set
}

func onlyOn(pods []*corev1.Pod) *corev1.Affinity {
	nodes := &corev1.NodeSelector{}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			nodes.NodeSelectorTerms = append(nodes.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}},
			}})
		}
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodes}}
}

// templateSpecOf returns a pod's spec without the fields that were set after its controller created it.
func templateSpecOf(pod *corev1.Pod) corev1.PodSpec {
	spec := *pod.Spec.DeepCopy()
	spec.NodeName, spec.Priority, spec.PreemptionPolicy, spec.EphemeralContainers = "", nil, nil, nil
	return spec
}
