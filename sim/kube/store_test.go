package kube_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Whatever indexes it has built along the way, a store answers as a scan would.
func TestStoreAgreesWithAScan(t *testing.T) {
	few := rapid.SampledFrom([]string{"a", "b", "c"})
	keys := rapid.Custom(func(t *rapid.T) kube.Key {
		return kube.Key{Kind: kube.PodKind, Namespace: few.Draw(t, "namespace"), Name: rapid.StringMatching("[a-z]").Draw(t, "name")}
	})
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		var store kube.Store
		model := map[kube.Key]*corev1.Pod{}
		scan := func(keep func(*corev1.Pod) bool) (pods []*corev1.Pod) {
			for _, key := range slices.SortedFunc(maps.Keys(model), kube.Key.Compare) {
				if keep(model[key]) {
					pods = append(pods, model[key])
				}
			}
			return pods
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for _, key := range rapid.SliceOfN(keys, 1, 20).Draw(t, "keys") {
					model[key] = &corev1.Pod{
						ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: rapid.MapOf(few, few).Draw(t, "labels")},
						Spec:       corev1.PodSpec{NodeName: few.Draw(t, "node")},
					}
					store.Put(key, model[key])
				}
			},
			"remove": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				delete(model, key)
				store.Put(key, nil)
				g.Expect(store.Get(key)).To(BeNil())
			},
			"list": func(t *rapid.T) {
				namespace := rapid.OneOf(few, rapid.Just("")).Draw(t, "namespace")
				selector := labels.SelectorFromSet(rapid.MapOfN(few, few, 0, 2).Draw(t, "selector"))
				want := scan(func(p *corev1.Pod) bool {
					return (namespace == "" || p.Namespace == namespace) && selector.Matches(labels.Set(p.Labels))
				})
				same := func(got client.Object, want *corev1.Pod) bool { return got == client.Object(want) }
				g.Expect(slices.EqualFunc(store.List(kube.PodKind, namespace, selector), want, same)).To(BeTrue())
			},
			"pods on": func(t *rapid.T) {
				node := few.Draw(t, "node")
				g.Expect(slices.Equal(store.PodsOn(node), scan(func(p *corev1.Pod) bool { return p.Spec.NodeName == node }))).To(BeTrue())
			},
		})
	})
}

func TestAnIndexedListLeavesOutThePodsOfAnotherSet(t *testing.T) {
	var store kube.Store
	for _, set := range []struct{ name, app string }{{"db", "db"}, {"db-backup", "db"}, {"web", "web"}} {
		for i := range 10 {
			name := fmt.Sprint(set.name, "-", i)
			store.Put(kube.Key{Kind: kube.PodKind, Namespace: "n", Name: name}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "n", Name: name, Labels: map[string]string{"app": set.app, appsv1.StatefulSetPodNameLabel: name},
			}})
		}
	}
	db := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec:       appsv1.StatefulSetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}},
	}
	NewWithT(t).Expect(store.List(kube.PodKind, "n", kube.PodsOfSet(db))).To(HaveLen(10))
}
