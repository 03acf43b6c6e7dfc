package certmanager

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	injectFromCertificate = Group + "/inject-ca-from"
	injectFromSecret      = Group + "/inject-ca-from-secret"
	injectFromServer      = Group + "/inject-apiserver-ca"
	allowInjection        = Group + "/allow-direct-injection"
)

var apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

func wantsInjection(obj client.Object) bool {
	annotations := obj.GetAnnotations()
	return annotations[injectFromCertificate] != "" || annotations[injectFromSecret] != "" || annotations[injectFromServer] == "true"
}

// injectable has every field in which one of the four kinds keeps a CA bundle.
type injectable struct {
	Webhooks []webhook `json:"webhooks"`
	Spec     struct {
		CABundle   []byte `json:"caBundle"`
		Conversion struct {
			Webhook *webhook `json:"webhook"`
		} `json:"conversion"`
	} `json:"spec"`
}

type webhook struct {
	ClientConfig struct {
		CABundle []byte `json:"caBundle"`
	} `json:"clientConfig"`
}

func (m *manager) inject(obj client.Object) error {
	bundle := m.bundleFor(obj)
	if len(bundle) == 0 {
		return nil
	}
	target, err := decode[injectable](obj)
	if err != nil {
		return err
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value []byte `json:"value"`
	}
	var patch []operation
	set := func(path string, has []byte) {
		if !bytes.Equal(has, bundle) {
			patch = append(patch, operation{"add", path + "/caBundle", bundle})
		}
	}
	for i, hook := range target.Webhooks {
		set(fmt.Sprintf("/webhooks/%d/clientConfig", i), hook.ClientConfig.CABundle)
	}
	if hook := target.Spec.Conversion.Webhook; hook != nil {
		set("/spec/conversion/webhook/clientConfig", hook.ClientConfig.CABundle)
	}
	if kube.KeyOf(obj).Kind == apiServiceKind {
		set("/spec", target.Spec.CABundle)
	}
	if len(patch) == 0 {
		return nil
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = m.Send(&kube.Request{Verb: kube.Patch, Kind: obj.GetObjectKind().GroupVersionKind(), Name: obj.GetName(), PatchType: types.JSONPatchType, Patch: body})
	return client.IgnoreNotFound(err)
}

// bundleFor returns nil until the source exists. A Secret is a source only if it allows direct injection.
func (m *manager) bundleFor(obj client.Object) []byte {
	switch annotations := obj.GetAnnotations(); {
	case annotations[injectFromCertificate] != "":
		namespace, name, _ := strings.Cut(annotations[injectFromCertificate], "/")
		source := m.read(obj, kube.Key{Kind: certificateKind, Namespace: namespace, Name: name})
		if source == nil {
			return nil
		}
		// A Certificate that does not decode has no Secret either.
		c, _ := decode[certificate](source)
		if secret := m.secret(obj, namespace, c.Spec.SecretName); secret != nil && secret.Annotations[certificateName] == name {
			return secret.Data[caKey]
		}
	case annotations[injectFromSecret] != "":
		namespace, name, _ := strings.Cut(annotations[injectFromSecret], "/")
		if secret := m.secret(obj, namespace, name); secret != nil && secret.Annotations[allowInjection] == "true" {
			return secret.Data[caKey]
		}
	case annotations[injectFromServer] == "true":
		m.Unmodelled(obj, "the API server's own authority is not injected")
	}
	return nil
}
