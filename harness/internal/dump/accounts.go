package dump

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// completeAccounts creates the ServiceAccounts that pods and templates name, since no pod could be replaced without them. If the
// dump has a namespace's default account, accounts were listed, so one that is missing really does not exist.
func (d *Dump) completeAccounts() {
	const kind, usual = "ServiceAccount", "default"
	for _, held := range d.store.Kinds() {
		for _, obj := range d.store.List(held, "", nil) {
			spec, namespace := podSpecOf(obj), obj.GetNamespace()
			if spec == nil || spec.ServiceAccountName == "" || spec.ServiceAccountName == usual {
				continue
			}
			if d.get(kind, namespace, usual) == nil && d.get(kind, namespace, spec.ServiceAccountName) == nil {
				d.invent(kind, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: spec.ServiceAccountName}})
			}
		}
	}
}
