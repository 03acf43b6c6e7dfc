package fault

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) restoreVolumes(r *scenario.RestoreVolumes) error {
	pod := kube.Key{Kind: kube.PodKind, Namespace: cmp.Or(r.Namespace, corev1.NamespaceDefault), Name: r.Name}
	f := a.begin(kube.Fault{}, "the volumes of %s are copied, and %s later the copy is put back", pod, formatDuration(r.Age))
	restore, err := a.cluster.Fabric().CopyVolumes(pod.Namespace, pod.Name)
	if restore == nil {
		return cmp.Or(err, fmt.Errorf("no program that has a claim, a hostPath or an emptyDir mounted runs in %s", pod))
	}
	f.undoAfter(r.Age, func() {
		f.takeEffect()
		a.check(restore())
	})
	return nil
}
