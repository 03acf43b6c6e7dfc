package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// history keeps the ControllerRevisions of StatefulSets or DaemonSets.
type history[O client.Object] struct {
	*controller[O, *corev1.Pod]
	// hashLabel is the label of a revision that holds its hash.
	hashLabel string
	// latest caches the revision that has the template, until the owner's generation changes.
	latest map[types.UID]latestRevision
}

type latestRevision struct {
	generation int64
	name       string
}

// revisionData is a revision's patch, which restores a template.
type revisionData struct {
	Spec struct {
		Template struct {
			Patch string `json:"$patch"`
			corev1.PodTemplateSpec
		} `json:"template"`
	} `json:"spec"`
}

func templateOf(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var data revisionData
	if err := json.Unmarshal(revision.Data.Raw, &data); err != nil {
		return nil, fmt.Errorf("reading ControllerRevision %s: %w", model.NameOf(revision), err)
	}
	return &data.Spec.Template.PodTemplateSpec, nil
}

// hashOf looks like a real controller's hash, but does not equal it.
func hashOf(template *corev1.PodTemplateSpec, collisions int32) string {
	// The protobuf encoding is canonical, and cannot fail.
	encoded, _ := template.Marshal()
	h := fnv.New32a()
	_, _ = h.Write(encoded)
	return rand.SafeEncodeString(strconv.FormatUint(uint64(h.Sum32()+uint32(collisions)), 10))
}

func (h *history[O]) revisions(owner O) []*appsv1.ControllerRevision {
	revisions := model.Controlled[*appsv1.ControllerRevision](h.Env, owner)
	slices.SortFunc(revisions, func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Name, b.Name))
	})
	return revisions
}

func (h *history[O]) revision(owner O, name string) *appsv1.ControllerRevision {
	return model.Get[*appsv1.ControllerRevision](h.Env, model.ControllerRevision, owner.GetNamespace(), name)
}

// current returns the revision that holds the owner's template, and makes it the newest. An owner from a dump comes
// without its history, and its pods carry a hash from the original cluster. known is that hash, or "".
func (h *history[O]) current(owner O, template *corev1.PodTemplateSpec, known string) (*appsv1.ControllerRevision, error) {
	latest, seen := h.latest[owner.GetUID()]
	if revision := h.revision(owner, latest.name); revision != nil && latest.generation == owner.GetGeneration() {
		return revision, nil
	}
	if seen {
		known = ""
	}
	if err := h.adopt(owner, model.ControllerRevision); err != nil {
		return nil, err
	}
	revision, err := h.findOrCreate(owner, template, known)
	if err != nil {
		return nil, err
	}
	if h.latest == nil {
		h.latest = map[types.UID]latestRevision{}
	}
	h.latest[owner.GetUID()] = latestRevision{owner.GetGeneration(), revision.Name}
	return revision, nil
}

func (h *history[O]) findOrCreate(owner O, template *corev1.PodTemplateSpec, known string) (*appsv1.ControllerRevision, error) {
	revisions, next := h.revisions(owner), int64(1)
	if len(revisions) > 0 {
		next = revisions[len(revisions)-1].Revision + 1
	}
	for _, revision := range slices.Backward(revisions) {
		stored, err := templateOf(revision)
		if err != nil || !equality.Semantic.DeepEqual(stored, template) && revision.Name != owner.GetName()+"-"+known {
			continue
		}
		if revision.Revision == next-1 {
			return revision, nil
		}
		return model.Edit(h.Actor, revision, func(r *appsv1.ControllerRevision) { r.Revision = next })
	}
	hash := cmp.Or(known, hashOf(template, 0))
	for collisions := int32(1); h.revision(owner, owner.GetName()+"-"+hash) != nil; collisions++ {
		hash = hashOf(template, collisions)
	}
	var data revisionData
	data.Spec.Template.Patch, data.Spec.Template.PodTemplateSpec = "replace", *template
	raw, err := json.Marshal(&data)
	if err != nil {
		return nil, fmt.Errorf("encoding the template of %s: %w", model.NameOf(owner), err)
	}
	created, err := h.Create(model.ControllerRevision, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), Name: owner.GetName() + "-" + hash,
			Labels: labels.Merge(template.Labels, labels.Set{h.hashLabel: hash}), Annotations: maps.Clone(owner.GetAnnotations()),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, h.kind)},
		},
		Data: runtime.RawExtension{Raw: raw}, Revision: next,
	})
	if err != nil {
		return nil, err
	}
	return created.(*appsv1.ControllerRevision), nil
}

// trim deletes the oldest revisions that neither a pod nor the status refers to.
func (h *history[O]) trim(owner O, pods []*corev1.Pod, limit *int32, keep ...string) error {
	revisions := h.revisions(owner)
	if limit == nil || len(revisions) <= int(*limit) {
		return nil
	}
	unused := slices.DeleteFunc(revisions, func(r *appsv1.ControllerRevision) bool {
		return slices.Contains(keep, r.Name) || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			hash := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
			return hash == r.Name || hash == r.Labels[h.hashLabel]
		})
	})
	for _, revision := range unused[:max(0, len(unused)-int(*limit))] {
		if err := h.Delete(revision); err != nil {
			return err
		}
	}
	return nil
}
