package apiserver

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// newUID skips the UIDs of restored objects, which a simulator with the same seed may have drawn.
func (c *call) newUID() types.UID {
	for {
		if uid := c.drawUID(); !c.restored[uid] {
			return uid
		}
	}
}

// drawUID draws from a random stream of the object's own, so that creating other objects does not change the UID.
func (c *call) drawUID() types.UID {
	random := c.Rand(c.stream("uid", c.key.Name))
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:8], random.Uint64())
	binary.BigEndian.PutUint64(raw[8:], random.Uint64())
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	s := hex.EncodeToString(raw[:])
	return types.UID(s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:])
}

func (c *call) stream(purpose, name string) string {
	if c.dryRun {
		purpose = "dry-" + purpose
	}
	return "apiserver/" + purpose + "/" + c.key.Kind.Group + "/" + c.key.Kind.Kind + "/" + c.key.Namespace + "/" + name
}

// generateName sets the call's name to an unused one with this prefix.
func (c *call) generateName(prefix string) {
	const letters, length, longest = "bcdfghjklmnpqrstvwxz2456789", 5, 63
	random := c.Rand(c.stream("name", prefix))
	for c.key.Name == "" || c.stored() != nil {
		name := []byte(prefix[:min(len(prefix), longest-length)])
		for range length {
			name = append(name, letters[random.IntN(len(letters))])
		}
		c.key.Name = string(name)
	}
}

// sameMeta compares the fields that can differ between two versions of an object.
func sameMeta(a, b *metav1.ObjectMeta) bool {
	return a.Generation == b.Generation && a.GenerateName == b.GenerateName &&
		maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) && slices.Equal(a.Finalizers, b.Finalizers) &&
		sameDeletion(a, b) && shape.Equal(&a.OwnerReferences, &b.OwnerReferences) &&
		sameOwners(a.ManagedFields, b.ManagedFields)
}

func sameDeletion(a, b *metav1.ObjectMeta) bool {
	return a.DeletionTimestamp.Equal(b.DeletionTimestamp) && shape.Equal(&a.DeletionGracePeriodSeconds, &b.DeletionGracePeriodSeconds)
}

// sameOwners ignores times, for which alone a real server makes no write, and the order that they give.
func sameOwners(a, b []metav1.ManagedFieldsEntry) bool {
	for _, entry := range a {
		if !slices.ContainsFunc(b, func(other metav1.ManagedFieldsEntry) bool {
			other.Time = entry.Time
			return reflect.DeepEqual(entry, other)
		}) {
			return false
		}
	}
	return len(a) == len(b)
}

// normalizeMeta makes metadata what it would be after storage. It shares equal maps with old, to save memory.
func normalizeMeta(m, old *metav1.ObjectMeta) {
	m.SelfLink = "" //nolint:staticcheck // The real server clears it.
	if len(m.Labels) == 0 {
		m.Labels = nil
	}
	if len(m.Annotations) == 0 {
		m.Annotations = nil
	}
	if len(m.Finalizers) == 0 {
		m.Finalizers = nil
	}
	if len(m.ManagedFields) == 0 {
		m.ManagedFields = nil
	}
	if len(m.OwnerReferences) != 1 {
		m.OwnerReferences = distinctOwners(m.OwnerReferences)
	}
	if old == nil {
		return
	}
	if maps.Equal(m.Labels, old.Labels) {
		m.Labels = old.Labels
	}
	if maps.Equal(m.Annotations, old.Annotations) {
		m.Annotations = old.Annotations
	}
}

func distinctOwners(owners []metav1.OwnerReference) (out []metav1.OwnerReference) {
	for i := range owners {
		if !slices.ContainsFunc(out, func(o metav1.OwnerReference) bool { return shape.Equal(&o, &owners[i]) }) {
			out = append(out, owners[i])
		}
	}
	return out
}

// validateMeta runs the library's checks on what differs from old, since their
// regular expressions would otherwise be most of the cost of a write.
func (c *call) validateMeta(m, old *metav1.ObjectMeta) (errs field.ErrorList) {
	path, traits := field.NewPath("metadata"), c.kind.traits
	if old == nil {
		errs = validation.ValidateObjectMeta(m, traits.Namespaced, traits.ValidName, path)
		return append(errs, c.validateFinalizerNames(m.Finalizers)...)
	}
	if m.UID != old.UID || m.GenerateName != old.GenerateName || !sameDeletion(m, old) || !slices.Equal(m.Finalizers, old.Finalizers) ||
		!shape.Equal(&m.OwnerReferences, &old.OwnerReferences) || len(m.ManagedFields) > 0 {
		errs = validation.ValidateObjectMetaUpdate(m, old, path)
		errs = append(errs, validation.ValidateFinalizers(m.Finalizers, path.Child("finalizers"))...)
		return append(errs, c.validateFinalizerNames(m.Finalizers)...)
	}
	errs = metavalidation.ValidateLabels(differing(m.Labels, old.Labels, true), path.Child("labels"))
	if added := differing(m.Annotations, old.Annotations, false); len(added) > 0 {
		errs = append(errs, validation.ValidateAnnotations(added, path.Child("annotations"))...)
	}
	if validation.ValidateAnnotationsSize(m.Annotations) != nil {
		errs = append(errs, field.TooLong(path.Child("annotations"), "", validation.TotalAnnotationSizeLimitB))
	}
	return errs
}

// differing returns the entries of m whose key is new, or whose value is if that counts.
func differing(m, old map[string]string, values bool) (out map[string]string) {
	for key, value := range m {
		if before, ok := old[key]; !ok || values && before != value {
			if out == nil {
				out = map[string]string{}
			}
			out[key] = value
		}
	}
	return out
}

// validateFinalizerNames requires qualified finalizer names, as a real server does for most built-in kinds.
func (c *call) validateFinalizerNames(finalizers []string) (errs field.ErrorList) {
	if group := c.key.Kind.Group; c.kind.traits.Custom || group == "policy" || group == "coordination.k8s.io" || c.key.Kind == kube.DefinitionKind {
		return nil
	}
	for i, name := range finalizers {
		if !strings.Contains(name, "/") && name != string(corev1.FinalizerKubernetes) && !isPropagation(name) {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "finalizers").Index(i), name,
				"name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	return errs
}
