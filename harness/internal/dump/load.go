package dump

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// standIn is the actor that replaces the pods of controllers that are not simulated.
const standIn = "stand-in-controller"

// Load restores every object before any time passes, so no model sees a part of the dump.
func (d *Dump) Load(api kube.API, clock kube.Clock) error {
	kinds := d.store.Kinds()
	// Namespaces hold the rest, and a pod looks for its node and its owner as it arrives.
	rank := map[schema.GroupKind]int{kube.NamespaceKind: -2, kube.NodeKind: -1, kube.PodKind: 1}
	slices.SortStableFunc(kinds, func(a, b schema.GroupKind) int { return rank[a] - rank[b] })
	foreign := map[types.UID]bool{}
	for _, kind := range kinds {
		for _, obj := range d.store.List(kind, "", nil) {
			req := create(kube.ActorScenario, toRestore(obj))
			req.Restore = true
			// A new cluster has some namespaces, accounts and classes already.
			if _, err := api.Do(req); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("loading %s: %w", req.Key(), err)
			}
			// The operator under test looks after the pods of its own kinds.
			if ref := metav1.GetControllerOfNoCopy(obj); kind == kube.PodKind && hasUnsimulatedController(obj) && d.ownerOf(obj, ref) == nil {
				foreign[ref.UID] = true
			}
		}
	}
	if len(foreign) > 0 {
		api.Subscribe(func(c *kube.Change) {
			if pod, ok := c.Old.(*corev1.Pod); ok && c.New == nil {
				if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && foreign[ref.UID] {
					clock.After(time.Second, func() { replace(api, pod) })
				}
			}
		})
	}
	return nil
}

// toRestore copies an object for the server to keep. Pods take most of the memory, so their copies are shallow. The server
// fills in defaults and rounds times in the shared parts, which gives the same pod at each load, and then never edits them.
func toRestore(obj client.Object) client.Object {
	if pod, ok := obj.(*corev1.Pod); ok {
		return new(*pod)
	}
	return obj.DeepCopyObject().(client.Object)
}

func replace(api kube.API, pod *corev1.Pod) {
	// This fails only if the name is taken or the namespace is being deleted, and then no replacement is needed.
	_, _ = api.Do(create(standIn, &corev1.Pod{
		TypeMeta: pod.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, Labels: maps.Clone(pod.Labels), Annotations: maps.Clone(pod.Annotations),
			OwnerReferences: slices.Clone(pod.OwnerReferences),
		},
		Spec: templateSpecOf(pod),
	}))
}

func create(actor string, obj client.Object) *kube.Request {
	obj.SetResourceVersion("")
	return &kube.Request{
		Origin: kube.Origin{Actor: actor}, Verb: kube.Create, Kind: obj.GetObjectKind().GroupVersionKind(),
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj,
	}
}
