package control

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

const (
	rootCAName     = "kube-root-ca.crt"
	descriptionKey = "kubernetes.io/description"
	// rootCADescription is the value that a real cluster gives that annotation.
	rootCADescription = "Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as " +
		"the internal service IP or kubernetes.default.svc. No other usage is guaranteed across distributions of Kubernetes clusters."
)

// publisher keeps the cluster's certificate in a ConfigMap in each namespace.
type publisher struct{ model.Actor }

func startRootCA(env *model.Env) {
	p := publisher{env.As("root-ca-cert-publisher")}
	queue := model.NewQueue(p.Actor, p.sync)
	for _, ns := range env.List(kube.NamespaceKind, "", nil) {
		queue.After(ns.GetName(), model.Latency/2)
	}
	// The ConfigMap must exist before pods that were created with the namespace look for it.
	env.WatchKind(model.Namespace, func(c *kube.Change) {
		if c.Old == nil {
			queue.After(c.Key.Name, model.Latency/2)
		}
	})
	env.WatchKind(model.ConfigMap, func(c *kube.Change) {
		if c.Key.Name == rootCAName && c.Actor != p.Name {
			queue.Add(c.Key.Namespace)
		}
	})
}

func (p publisher) sync(namespace string) (err error) {
	if ns := model.Get[*corev1.Namespace](p.Env, model.Namespace, "", namespace); ns == nil || ns.DeletionTimestamp != nil {
		return nil
	}
	data := map[string]string{corev1.ServiceAccountRootCAKey: pki.Root()}
	fill := func(cm *corev1.ConfigMap) {
		cm.Data = data
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, descriptionKey, rootCADescription)
	}
	switch cm := model.Get[*corev1.ConfigMap](p.Env, model.ConfigMap, namespace, rootCAName); {
	case cm == nil:
		cm = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: rootCAName}}
		fill(cm)
		_, err = p.Create(model.ConfigMap, cm)
	case !maps.Equal(cm.Data, data) || cm.Annotations[descriptionKey] == "":
		_, err = model.Edit(p.Actor, cm, fill)
	}
	return err
}
