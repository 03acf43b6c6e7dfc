package certmanager

import (
	"cmp"
	"crypto/tls"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// clusterNamespace is where a ClusterIssuer's Secret is, as cert-manager is installed by default.
const clusterNamespace = "cert-manager"

type issuer struct {
	Spec struct {
		SelfSigned *struct{} `json:"selfSigned"`
		CA         *struct {
			SecretName string `json:"secretName"`
		} `json:"ca"`
	} `json:"spec"`
	Status status `json:"status"`
}

// authority signs certificates. With the zero value, each certificate signs itself.
type authority struct {
	pair *tls.Certificate
	// root is the ca.crt of its own Secret, if there is one.
	root []byte
}

func (m *manager) syncIssuer(obj client.Object) error {
	_, r := m.authorityOf(obj, obj)
	// An issuer that does not decode is reported as not ready.
	i, _ := decode[issuer](obj)
	return m.report(obj, i.Status, status{}, r)
}

func (m *manager) authorityOf(reader, obj client.Object) (authority, readiness) {
	i, err := decode[issuer](obj)
	switch {
	case err != nil:
		m.Unmodelled(obj, noValidation)
		return authority{}, readiness{false, "Invalid", err.Error()}
	case i.Spec.SelfSigned != nil:
		return authority{}, readiness{true, "IsReady", ""}
	case i.Spec.CA == nil:
		m.Unmodelled(obj, otherIssuers)
		return authority{}, readiness{false, "NotModelled", otherIssuers}
	}
	namespace := cmp.Or(obj.GetNamespace(), clusterNamespace)
	secret := m.secret(reader, namespace, i.Spec.CA.SecretName)
	if secret == nil {
		return authority{}, readiness{false, "ErrGetKeyPair", fmt.Sprintf("Secret %s/%s does not exist", namespace, i.Spec.CA.SecretName)}
	}
	pair, err := keyPairIn(secret)
	switch {
	case err != nil:
		return authority{}, readiness{false, "ErrGetKeyPair", fmt.Sprintf("%s: %v", kube.KeyOf(secret), err)}
	case !pair.Leaf.IsCA:
		return authority{}, readiness{false, "ErrInvalidKeyPair", fmt.Sprintf("The certificate in %s is not a CA's", kube.KeyOf(secret))}
	}
	return authority{&pair, secret.Data[caKey]}, readiness{true, "KeyPairVerified", "Signing CA verified"}
}

func keyPairIn(secret *corev1.Secret) (tls.Certificate, error) {
	return tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}
