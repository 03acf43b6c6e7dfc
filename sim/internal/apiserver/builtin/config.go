package builtin

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func validateConfigMap(cm, old *corev1.ConfigMap) field.ErrorList {
	var c check
	if old == nil {
		old = &corev1.ConfigMap{}
	}
	if ptr.Deref(old.Immutable, false) {
		c.unchangedIfImmutable("immutable", ptr.Deref(cm.Immutable, false))
		c.unchangedIfImmutable("data", maps.Equal(cm.Data, old.Data))
		c.unchangedIfImmutable("binaryData", shape.Equal(&cm.BinaryData, &old.BinaryData))
	}
	size := checkKeys(&c, "data", cm.Data, old.Data) + checkKeys(&c, "binaryData", cm.BinaryData, old.BinaryData)
	for key := range cm.BinaryData {
		if _, ok := cm.Data[key]; ok {
			c.invalid(field.NewPath("data").Key(key), key, "duplicate of key present in binaryData")
		}
	}
	if size > corev1.MaxSecretSize {
		c.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
	return c.errs
}

func (c *check) unchangedIfImmutable(name string, same bool) {
	if !same {
		c.add(field.Forbidden(field.NewPath(name), "field is immutable when `immutable` is set"))
	}
}

// checkKeys checks the keys that are new, and returns the size of all values.
func checkKeys[V string | []byte](c *check, name string, data, old map[string]V) (size int) {
	for key, value := range data {
		size += len(value)
		if _, ok := old[key]; !ok {
			c.invalid(field.NewPath(name).Key(key), key, names.IsConfigMapKey(key)...)
		}
	}
	return size
}

func secretHooks() hooks[corev1.Secret] {
	return hooks[corev1.Secret]{
		defaults: defaultSecret, validate: validateSecret,
		fields: func(s *corev1.Secret) fields.Set { return fields.Set{"type": string(s.Type)} },
	}
}

func defaultSecret(s *corev1.Secret) {
	setIfZero(&s.Type, corev1.SecretTypeOpaque)
	if len(s.StringData) == 0 {
		return
	}
	data := make(map[string][]byte, len(s.Data)+len(s.StringData))
	maps.Copy(data, s.Data)
	for key, value := range s.StringData {
		data[key] = []byte(value)
	}
	s.Data, s.StringData = data, nil
}

func validateSecret(s, old *corev1.Secret) field.ErrorList {
	var c check
	if old == nil {
		old = &corev1.Secret{Type: s.Type}
	}
	immutable(&c, field.NewPath("type"), &s.Type, &old.Type)
	if ptr.Deref(old.Immutable, false) {
		c.unchangedIfImmutable("immutable", ptr.Deref(s.Immutable, false))
		c.unchangedIfImmutable("data", maps.EqualFunc(s.Data, old.Data, slices.Equal))
	}
	if checkKeys(&c, "data", s.Data, old.Data) > corev1.MaxSecretSize {
		c.add(field.TooLong(field.NewPath("data"), "", corev1.MaxSecretSize))
	}
	var needed []string
	switch s.Type {
	case corev1.SecretTypeTLS:
		needed = []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}
	case corev1.SecretTypeDockerConfigJson:
		needed = []string{corev1.DockerConfigJsonKey}
	case corev1.SecretTypeSSHAuth:
		needed = []string{corev1.SSHAuthPrivateKey}
	default:
	}
	for _, key := range needed {
		_, ok := s.Data[key]
		c.required(field.NewPath("data").Key(key), ok)
	}
	return c.errs
}
