package certmanager

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	certificateName = Group + "/certificate-name"

	noValidation = "cert-manager's webhook refuses nothing, so an invalid Certificate or issuer is stored and is never ready"
	otherIssuers = "only selfSigned and ca issuers issue Certificates"
)

// issuance is one sync of a Certificate.
type issuance struct {
	*manager
	*spec
	obj    client.Object
	wanted *x509.Certificate
	// stored is its Secret, or nil.
	stored *corev1.Secret
	status status
}

func (m *manager) syncCertificate(obj client.Object) error {
	c, err := decode[certificate](obj)
	i := &issuance{manager: m, spec: &c.Spec, obj: obj, status: status{Revision: c.Status.Revision}}
	if err == nil {
		i.wanted, err = c.Spec.template()
	}
	if err != nil {
		return m.report(obj, c.Status, i.status, i.invalid(err))
	}
	for _, gap := range i.gaps() {
		m.Unmodelled(obj, gap)
	}
	i.stored = m.secret(obj, obj.GetNamespace(), i.SecretName)
	r, err := i.ensure()
	if err != nil {
		return model.IgnoreTerminating(err)
	}
	return m.report(obj, c.Status, i.status, r)
}

func (i *issuance) invalid(err error) readiness {
	i.Unmodelled(i.obj, noValidation)
	return readiness{false, "Invalid", err.Error()}
}

func (i *issuance) ensure() (readiness, error) {
	if otherOwner := i.otherOwner(); otherOwner != "" {
		return readiness{false, "IncorrectCertificate", fmt.Sprintf("Secret %s belongs to Certificate %s", i.SecretName, otherOwner)}, nil
	}
	leaf, r := i.inspect()
	var data map[string][]byte
	if !r.ready || !i.Now().Before(i.renewal(leaf)) {
		var obstacle readiness
		if data, obstacle = i.issue(); data == nil && !r.ready {
			return readiness{false, cmp.Or(obstacle.reason, r.reason), obstacle.message}, nil
		}
	}
	if err := i.store(data); err != nil {
		return r, err
	}
	if data != nil {
		i.status.Revision++
		leaf, r = i.wanted, upToDate()
	}
	renewal := i.renewal(leaf)
	i.status.NotBefore, i.status.NotAfter, i.status.RenewalTime = new(metav1.NewTime(leaf.NotBefore)), new(metav1.NewTime(leaf.NotAfter)), new(metav1.NewTime(renewal))
	if !renewal.After(i.Now()) {
		renewal = leaf.NotAfter
	}
	i.queue.At(kube.KeyOf(i.obj), renewal)
	return r, nil
}

func upToDate() readiness {
	return readiness{true, "Ready", "Certificate is up to date and has not expired"}
}

// otherOwner names another Certificate that already keeps the Secret. The two would otherwise overwrite each other for ever.
func (i *issuance) otherOwner() string {
	if i.stored == nil || i.stored.Annotations[certificateName] == i.obj.GetName() {
		return ""
	}
	if other := i.read(i.obj, kube.Key{Kind: certificateKind, Namespace: i.stored.Namespace, Name: i.stored.Annotations[certificateName]}); other != nil {
		if c, err := decode[certificate](other); err == nil && c.Spec.SecretName == i.SecretName {
			return other.GetName()
		}
	}
	return ""
}

// inspect returns the Secret's certificate if it is still valid for the spec, and otherwise the reason why not.
func (i *issuance) inspect() (*x509.Certificate, readiness) {
	if i.stored == nil {
		return nil, readiness{reason: "DoesNotExist"}
	}
	switch pair, err := keyPairIn(i.stored); {
	case err != nil:
		return nil, readiness{reason: "InvalidKeyPair"}
	case !maps.Equal(labels.Merge(i.stored.Annotations, i.issuerAnnotations()), i.stored.Annotations):
		return nil, readiness{reason: "IncorrectIssuer"}
	case !describes(i.wanted, pair.Leaf) || pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore) != i.lifetime():
		return nil, readiness{reason: "SecretMismatch"}
	case !i.Now().Before(pair.Leaf.NotAfter):
		return nil, readiness{reason: "Expired"}
	default:
		return pair.Leaf, upToDate()
	}
}

func (i *issuance) issuerAnnotations() labels.Set {
	ref := &i.IssuerRef
	return labels.Set{Group + "/issuer-name": ref.Name, Group + "/issuer-kind": cmp.Or(ref.Kind, issuerKind.Kind), Group + "/issuer-group": ref.Group}
}

// issue returns the Secret's new data, or the reason why none can be issued.
func (i *issuance) issue() (data map[string][]byte, obstacle readiness) {
	key := kube.Key{Kind: issuerKind, Namespace: i.obj.GetNamespace(), Name: i.IssuerRef.Name}
	switch ref := &i.IssuerRef; {
	case cmp.Or(ref.Group, Group) != Group:
		i.Unmodelled(i.obj, otherIssuers)
		return nil, readiness{message: otherIssuers}
	case ref.Kind == clusterIssuerKind.Kind:
		key.Kind, key.Namespace = clusterIssuerKind, ""
	case ref.Kind != "" && ref.Kind != issuerKind.Kind:
		return nil, i.invalid(fmt.Errorf("issuerRef.kind must be Issuer or ClusterIssuer, not %q", ref.Kind))
	}
	issuer := i.read(i.obj, key)
	if issuer == nil {
		return nil, readiness{message: key.String() + " does not exist"}
	}
	signer, r := i.authorityOf(i.obj, issuer)
	if !r.ready {
		return nil, readiness{message: key.String() + " is not ready: " + r.message}
	}
	// Each Certificate has its own random stream, so its key does not depend on the order of syncs.
	stream := i.Rand("cert-manager " + kube.KeyOf(i.obj).String())
	private := newKey(stream)
	if i.stored != nil && i.PrivateKey.RotationPolicy == "Never" {
		if pair, err := keyPairIn(i.stored); err == nil {
			private = pair.PrivateKey.(crypto.Signer)
		}
	}
	i.wanted.NotBefore = i.Timestamp().Time
	i.wanted.NotAfter = i.wanted.NotBefore.Add(i.lifetime())
	data, err := signer.sign(i.wanted, private, stream)
	if err != nil {
		return nil, i.invalid(err)
	}
	return data, readiness{}
}

// store brings the Secret's metadata up to date, with any new data. The Secret has no owner, and outlives its Certificate.
func (i *issuance) store(data map[string][]byte) error {
	secret := i.stored.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: i.obj.GetNamespace(), Name: i.SecretName}, Type: corev1.SecretTypeTLS}
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	maps.Copy(secret.Data, data)
	secret.Labels = labels.Merge(labels.Merge(secret.Labels, i.SecretTemplate.Labels), labels.Set{"controller." + Group + "/fao": "true"})
	secret.Annotations = labels.Merge(labels.Merge(secret.Annotations, i.SecretTemplate.Annotations), labels.Merge(i.issuerAnnotations(), labels.Set{
		certificateName: i.obj.GetName(), Group + "/common-name": i.CommonName, Group + "/alt-names": strings.Join(i.DNSNames, ","),
		Group + "/ip-sans": joined(i.IPAddresses), Group + "/uri-sans": strings.Join(i.URIs, ","),
	}))
	var err error
	if i.stored == nil {
		_, err = i.Create(corev1.SchemeGroupVersion.WithKind(kube.SecretKind.Kind), secret)
	} else if !equality.Semantic.DeepEqual(secret, i.stored) {
		_, err = i.Update(secret, "")
	}
	return err
}
