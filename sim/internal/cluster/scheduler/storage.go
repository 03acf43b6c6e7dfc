package scheduler

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// storage is what a pod's claims ask of a node.
type storage struct {
	// volumes are its bound volumes that only some nodes can reach.
	volumes []*corev1.PersistentVolume
	unbound []unboundClaim
	// free are the volumes that its unbound claims might take.
	free []*corev1.PersistentVolume
	// exclusive names the pod's ReadWriteOncePod claims, and inUse is set if another pod uses one of them.
	exclusive []string
	inUse     bool
}

type unboundClaim struct {
	*corev1.PersistentVolumeClaim
	class *storagev1.StorageClass
}

// findStorage looks up the pod's claims. It returns a reason if they rule out every node.
func (s *scheduler) findStorage(p *placement) string {
	for _, name := range model.ClaimsOf(p.pod) {
		claim := model.Get[*corev1.PersistentVolumeClaim](s.Env, model.Claim, p.pod.Namespace, name)
		switch {
		case claim == nil:
			return fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.DeletionTimestamp != nil:
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase == corev1.ClaimBound || claim.Status.Phase == corev1.ClaimLost:
			pv := model.Get[*corev1.PersistentVolume](s.Env, model.Volume, "", claim.Spec.VolumeName)
			if pv == nil {
				return fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", name, claim.Spec.VolumeName)
			}
			if pv.Spec.NodeAffinity != nil {
				p.volumes = append(p.volumes, pv)
			}
		case claim.Spec.VolumeName == "" && model.WaitsForPod(s.ClassOf(claim)):
			p.unbound = append(p.unbound, unboundClaim{claim, s.ClassOf(claim)})
		default:
			return "pod has unbound immediate PersistentVolumeClaims"
		}
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			p.exclusive = append(p.exclusive, name)
		}
	}
	if len(p.exclusive) > 0 {
		p.inUse = slices.ContainsFunc(s.reserved, p.sharesExclusive)
		for _, obj := range s.List(kube.PodKind, p.pod.Namespace, nil) {
			pod := obj.(*corev1.Pod)
			p.inUse = p.inUse || s.present(pod) && p.sharesExclusive(pod)
		}
	}
	if len(p.unbound) > 0 {
		for _, obj := range s.List(model.Volume.GroupKind(), "", nil) {
			if pv := obj.(*corev1.PersistentVolume); pv.Status.Phase == corev1.VolumeAvailable {
				p.free = append(p.free, pv)
			}
		}
	}
	return ""
}

func (p *placement) sharesExclusive(other *corev1.Pod) bool {
	return len(p.exclusive) > 0 && other.Namespace == p.pod.Namespace &&
		slices.ContainsFunc(model.ClaimsOf(other), func(name string) bool { return slices.Contains(p.exclusive, name) })
}

func (st *storage) refusal(n *node) string {
	for _, pv := range st.volumes {
		if volume.CheckNodeAffinity(pv, n.object.Labels) != nil {
			return "node(s) didn't match PersistentVolume's node affinity"
		}
	}
	if _, ok := st.match(n); !ok {
		return "node(s) didn't find available persistent volumes to bind"
	}
	return ""
}

// match finds a volume on a node for each unbound claim, or nil for one that will be provisioned.
func (st *storage) match(n *node) (matches []*corev1.PersistentVolume, ok bool) {
	if len(st.unbound) == 0 {
		return nil, true
	}
	taken := map[string]*corev1.PersistentVolume{}
	for _, claim := range st.unbound {
		if chosen := claim.Annotations[volume.AnnSelectedNode]; chosen != "" && chosen != n.object.Name {
			return nil, false
		}
		pv, _ := volume.FindMatchingVolume(claim.PersistentVolumeClaim, st.free, n.object, taken, true, true)
		if pv != nil {
			taken[pv.Name] = pv
		} else if !model.Provisions(claim.class) || !allows(claim.class, n.object) {
			return nil, false
		}
		matches = append(matches, pv)
	}
	return matches, true
}

func allows(class *storagev1.StorageClass, node *corev1.Node) bool {
	for _, term := range class.AllowedTopologies {
		selector := &metav1.LabelSelector{}
		for _, r := range term.MatchLabelExpressions {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOpIn, Values: r.Values})
		}
		if kube.Selector(selector).Matches(labels.Set(node.Labels)) {
			return true
		}
	}
	return len(class.AllowedTopologies) == 0
}

func (s *scheduler) bindClaims(p *placement, n *node) error {
	matches, _ := p.match(n)
	for i, pv := range matches {
		claim := p.unbound[i].PersistentVolumeClaim
		var err error
		if pv != nil {
			_, err = s.Reserve(pv, claim)
		} else {
			_, err = model.Edit(s.Actor, claim, func(c *corev1.PersistentVolumeClaim) {
				metav1.SetMetaDataAnnotation(&c.ObjectMeta, volume.AnnSelectedNode, n.object.Name)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
