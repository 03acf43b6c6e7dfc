package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/custom"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/webhook"
	"github.com/quorate-dev/quorate/sim/kube"
)

// SetWebhooks makes every later write pass these webhooks. Handler serves their
// paths, and returns nil while the operator is down. It is called within Do and
// on its goroutine, and may call Do for reads.
func (s *Server) SetWebhooks(mutating []*registrationv1.MutatingWebhookConfiguration, validating []*registrationv1.ValidatingWebhookConfiguration, handler func() http.Handler) {
	s.webhooks = webhook.New(mutating, validating, func(*registrationv1.WebhookClientConfig) bool { return true }, webhook.InMemory(handler), &s.conditions)
}

// FollowWebhooks makes the server call the admission webhooks that its stored configurations name and that serves
// accepts, and the conversion webhooks of its CRDs. No other server of the same catalog may run until stop is called.
func (s *Server) FollowWebhooks(serves func(*registrationv1.WebhookClientConfig) bool, call webhook.Caller) (stop func()) {
	s.Subscribe(func(c *kube.Change) {
		if c.Key.Kind == kube.MutatingWebhooksKind || c.Key.Kind == kube.ValidatingWebhooksKind {
			s.webhooks = webhook.New(all[*registrationv1.MutatingWebhookConfiguration](s, kube.MutatingWebhooksKind),
				all[*registrationv1.ValidatingWebhookConfiguration](s, kube.ValidatingWebhooksKind), serves, call, &s.conditions)
		}
	})
	s.converter.Store(new(custom.Converter(func(crd string, obj *unstructured.Unstructured, to string) (*unstructured.Unstructured, error) {
		converted, err := s.convertBy(call, crd, obj, to)
		if err != nil && !kube.IsNotModelled(err) {
			err = apierrors.NewInternalError(fmt.Errorf("conversion webhook for %s failed: %w", obj.GroupVersionKind(), err))
		}
		return converted, err
	})))
	return func() { s.converter.Store(nil) }
}

func all[T runtime.Object](s *Server, kind schema.GroupKind) (objects []T) {
	for _, obj := range s.store.List(kind, "", nil) {
		objects = append(objects, obj.(T))
	}
	return objects
}

func (s *Server) convertBy(call webhook.Caller, name string, obj *unstructured.Unstructured, to string) (*unstructured.Unstructured, error) {
	crd, _ := s.store.Get(kube.Key{Kind: kube.DefinitionKind, Name: name}).(*apiextensionsv1.CustomResourceDefinition)
	if crd == nil || crd.Spec.Conversion == nil || crd.Spec.Conversion.Webhook == nil || crd.Spec.Conversion.Webhook.ClientConfig == nil {
		return nil, kube.NotModelled("converting %s by a webhook that its CRD no longer names", kube.KeyOf(obj))
	}
	hook := crd.Spec.Conversion.Webhook
	if !slices.Contains(hook.ConversionReviewVersions, "v1") {
		return nil, kube.NotModelled("the conversion webhook of %s, which does not take version v1 of a ConversionReview", name)
	}
	config := &registrationv1.WebhookClientConfig{URL: hook.ClientConfig.URL, CABundle: hook.ClientConfig.CABundle, Service: (*registrationv1.ServiceReference)(hook.ClientConfig.Service)}
	review := apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "ConversionReview"},
		Request:  &apiextensionsv1.ConversionRequest{UID: "conversion", DesiredAPIVersion: to, Objects: []runtime.RawExtension{{Object: obj}}},
	}
	body, err := json.Marshal(&review)
	if err == nil {
		body, err = call(config, 30*time.Second, body)
	}
	if err == nil {
		err = json.Unmarshal(body, &review)
	}
	switch answer := review.Response; {
	case err != nil:
		return nil, err
	case answer == nil || answer.UID != "conversion":
		return nil, errors.New("the response does not answer this request")
	case answer.Result.Status != metav1.StatusSuccess:
		return nil, errors.New(answer.Result.Message)
	case len(answer.ConvertedObjects) != 1:
		return nil, fmt.Errorf("returned %d objects, expected 1", len(answer.ConvertedObjects))
	}
	converted := &unstructured.Unstructured{}
	if err := converted.UnmarshalJSON(review.Response.ConvertedObjects[0].Raw); err != nil {
		return nil, err
	}
	if converted.GetAPIVersion() != to || converted.GetKind() != obj.GetKind() || converted.GetName() != obj.GetName() {
		return nil, fmt.Errorf("returned %s at %s, expected %s at %s", kube.KeyOf(converted), converted.GetAPIVersion(), kube.KeyOf(obj), to)
	}
	return converted, nil
}
