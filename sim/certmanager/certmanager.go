// Package certmanager stands in for cert-manager: it issues Certificates and injects their authorities.
// It sees only kube.API and kube.Clock, so it serves a simulated API server and a real one alike.
package certmanager

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

type manager struct {
	model.Actor
	queue *model.Queue[kube.Key]
	// readers holds, for each key, the objects whose last sync looked it up. The key's object need not exist.
	readers map[kube.Key][]kube.Key
}

// Start runs the model for the objects that exist and those to come. Call it on the cluster's loop.
// The fail function gets errors that leave the run without a verdict, and
// note gets a sentence for each thing that is not modelled.
func Start(api kube.API, clock kube.Clock, fail func(error), note func(string)) {
	env := model.NewEnv(api, clock, fail)
	env.Notes = note
	m := &manager{Actor: env.As("cert-manager"), readers: map[kube.Key][]kube.Key{}}
	m.queue = model.NewQueue(m.Actor, m.sync)
	kinds := []schema.GroupKind{issuerKind, clusterIssuerKind, certificateKind, kube.MutatingWebhooksKind, kube.ValidatingWebhooksKind, kube.DefinitionKind, apiServiceKind}
	for _, kind := range kinds {
		for _, obj := range m.List(kind, "", nil) {
			m.consider(obj)
		}
	}
	m.WatchAll(func(c *kube.Change) {
		if c.New != nil && slices.Contains(kinds, c.Key.Kind) {
			m.consider(c.New)
		}
		for _, reader := range m.readers[c.Key] {
			m.queue.Add(reader)
		}
		delete(m.readers, c.Key)
	})
}

func (m *manager) consider(obj client.Object) {
	if key := kube.KeyOf(obj); key.Kind.Group == Group || wantsInjection(obj) {
		m.queue.Add(key)
	}
}

func (m *manager) sync(key kube.Key) error {
	switch obj := m.Get(key); {
	case obj == nil || obj.GetDeletionTimestamp() != nil:
		return nil
	case key.Kind == certificateKind:
		return m.syncCertificate(obj)
	case key.Kind.Group == Group:
		return m.syncIssuer(obj)
	default:
		return m.inject(obj)
	}
}

// read returns an object, or nil, and syncs the reader again when it changes.
func (m *manager) read(reader client.Object, key kube.Key) client.Object {
	if by := kube.KeyOf(reader); !slices.Contains(m.readers[key], by) {
		m.readers[key] = append(m.readers[key], by)
	}
	return m.Get(key)
}

func (m *manager) secret(reader client.Object, namespace, name string) *corev1.Secret {
	secret, _ := m.read(reader, kube.Key{Kind: kube.SecretKind, Namespace: namespace, Name: name}).(*corev1.Secret)
	return secret
}

// decode reads an object whether it is typed or unstructured, which depends on the operator's scheme.
func decode[T any](obj client.Object) (*T, error) {
	into := new(T)
	data, err := json.Marshal(obj)
	if err != nil {
		return into, err
	}
	return into, json.Unmarshal(data, into)
}

// status is the status of all three kinds. An issuer's has only conditions.
type status struct {
	Conditions  []metav1.Condition `json:"conditions,omitempty"`
	NotBefore   *metav1.Time       `json:"notBefore,omitempty"`
	NotAfter    *metav1.Time       `json:"notAfter,omitempty"`
	RenewalTime *metav1.Time       `json:"renewalTime,omitempty"`
	Revision    int                `json:"revision,omitempty"`
}

// readiness is a Ready condition.
type readiness struct {
	ready           bool
	reason, message string
}

// report writes a status if it has changed.
func (m *manager) report(obj client.Object, old, next status, r readiness) error {
	condition := metav1.Condition{
		Type: "Ready", Status: metav1.ConditionFalse, Reason: r.reason, Message: r.message,
		ObservedGeneration: obj.GetGeneration(), LastTransitionTime: m.Timestamp(),
	}
	if r.ready {
		condition.Status = metav1.ConditionTrue
	}
	next.Conditions = slices.Clone(old.Conditions)
	if meta.SetStatusCondition(&next.Conditions, condition); equality.Semantic.DeepEqual(old, next) {
		return nil
	}
	value, err := json.Marshal(next)
	if err != nil {
		return err
	}
	_, err = m.Send(&kube.Request{
		Verb: kube.Patch, Kind: obj.GetObjectKind().GroupVersionKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), Subresource: "status",
		PatchType: types.JSONPatchType, Patch: fmt.Appendf(nil, `[{"op":"add","path":"/status","value":%s}]`, value),
	})
	return client.IgnoreNotFound(err)
}
