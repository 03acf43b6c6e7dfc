package apiserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

// A token's lifetime is in seconds. The token is still accepted for tokenLeeway after it expires.
const (
	shortestToken, usualToken, longestToken = 600, 3600, 1 << 32
	tokenLeeway                             = time.Minute
)

// issueToken answers a TokenRequest.
func (c *call) issueToken() (res kube.Response, err error) {
	if c.req.Verb != kube.Create {
		return res, noSuchMethod()
	}
	r, err := bodyAs[authenticationv1.TokenRequest](c)
	if err == nil {
		err = c.admitToNamespace(c.key.Name)
	}
	if err == nil {
		err = c.callAllWebhooks(admissionv1.Create, r, nil)
	}
	if err != nil {
		return res, err
	}
	kind := authenticationv1.SchemeGroupVersion.WithKind("TokenRequest")
	invalid := func(name string, problem *field.Error) (kube.Response, error) {
		return res, apierrors.NewInvalid(kind.GroupKind(), name, field.ErrorList{problem})
	}
	account, seconds := c.stored(), ptr.Deref(r.Spec.ExpirationSeconds, usualToken)
	switch life := field.NewPath("spec", "expirationSeconds"); {
	case r.Name != "" && r.Name != c.key.Name:
		return invalid(c.key.Name, field.Invalid(field.NewPath("metadata", "name"), r.Name, "must match the service account name if specified"))
	case account == nil:
		return res, c.notFound()
	case seconds < shortestToken:
		return invalid("", field.Invalid(life, seconds, "may not specify a duration less than 10 minutes"))
	case seconds > longestToken:
		return invalid("", field.Invalid(life, seconds, "may not specify a duration larger than 2^32 seconds"))
	}
	if len(r.Spec.Audiences) == 0 {
		r.Spec.Audiences = []string{pki.Issuer}
	}
	now := shape.Stamp(c.Now())
	unix := func(later int64) json.Number { return json.Number(strconv.FormatInt(now.Unix()+later, 10)) }
	claims := pki.Claims{
		Issuer: pki.Issuer, Subject: kube.UserOf(c.key.Namespace, c.key.Name), Audiences: r.Spec.Audiences, IssuedAt: unix(0), Expires: unix(seconds),
		Bound: pki.Bound{Namespace: c.key.Namespace, Account: pki.Ref{Name: c.key.Name, UID: account.GetUID()}},
	}
	if err := c.bindToken(&claims.Bound, r.Spec.BoundObjectRef); err != nil {
		return res, err
	}
	r.SetGroupVersionKind(kind)
	r.Name, r.Namespace, r.UID, r.CreationTimestamp = c.key.Name, c.key.Namespace, account.GetUID(), now
	r.Spec.ExpirationSeconds, r.Status.ExpirationTimestamp = &seconds, metav1.NewTime(now.Add(time.Duration(seconds)*time.Second))
	r.Status.Token, err = claims.Token()
	return kube.Response{Object: r}, err
}

// boundObject is an object that a token may be bound to.
type boundObject struct {
	kind, plural, namespace string
	ref                     *pki.Ref
}

func boundObjectsOf(b *pki.Bound) []boundObject {
	return []boundObject{{"Pod", "pods", b.Namespace, &b.Pod}, {"Secret", "secrets", b.Namespace, &b.Secret}, {"Node", "nodes", "", &b.Node}}
}

func (c *call) getBound(a boundObject, name string) client.Object {
	return c.store.Get(kube.Key{Kind: schema.GroupKind{Kind: a.kind}, Namespace: a.namespace, Name: name})
}

func (c *call) bindToken(bound *pki.Bound, to *authenticationv1.BoundObjectReference) error {
	if to == nil {
		return nil
	}
	kind := schema.FromAPIVersionAndKind(to.APIVersion, to.Kind)
	for _, a := range boundObjectsOf(bound) {
		if kind.Group != "" || kind.Kind != a.kind {
			continue
		}
		obj := c.getBound(a, to.Name)
		if obj == nil {
			return apierrors.NewNotFound(corev1.Resource(a.plural), to.Name)
		}
		if pod, ok := obj.(*corev1.Pod); ok && pod.Spec.ServiceAccountName != c.key.Name {
			return apierrors.NewBadRequest(fmt.Sprintf("cannot bind token for serviceaccount %q to pod running with different serviceaccount name.", c.key.Name))
		}
		if to.UID != "" && to.UID != obj.GetUID() {
			return apierrors.NewConflict(schema.GroupResource{Resource: a.kind}, to.Name, fmt.Errorf(
				"the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", to.UID))
		}
		*a.ref = pki.Ref{Name: to.Name, UID: obj.GetUID()}
		return nil
	}
	return apierrors.NewBadRequest("cannot bind token to object of type " + kind.String())
}

func (c *call) reviewToken(spec *authenticationv1.TokenReviewSpec) (status authenticationv1.TokenReviewStatus) {
	claims := pki.ClaimsOf(spec.Token)
	if claims == nil {
		status.Error = "invalid bearer token"
		return status
	}
	orOwn := func(audiences []string) []string {
		if len(audiences) == 0 {
			return []string{pki.Issuer}
		}
		return audiences
	}
	has, wanted := orOwn(claims.Audiences), orOwn(spec.Audiences)
	shared := slices.DeleteFunc(slices.Clone(has), func(a string) bool { return !slices.Contains(wanted, a) })
	problem := c.whyTokenInvalid(claims)
	if len(shared) == 0 {
		problem = fmt.Sprintf("token audiences %q is invalid for the target audiences %q", has, wanted)
	}
	if problem != "" {
		status.Error = "[invalid bearer token, " + problem + "]"
		return status
	}
	return authenticationv1.TokenReviewStatus{Authenticated: true, User: c.userInfo(claims.Subject), Audiences: shared}
}

// whyTokenInvalid says why a token is no longer valid, or returns "".
func (c *call) whyTokenInvalid(claims *pki.Claims) string {
	const invalidated = "service account token has been invalidated"
	if end, err := claims.Expires.Int64(); err == nil && c.Now().After(time.Unix(end, 0).Add(tokenLeeway)) {
		return "service account token has expired"
	}
	if account := c.accountOf(claims.Subject); account == nil || cmp.Or(claims.Bound.Account.UID, account.GetUID()) != account.GetUID() {
		return invalidated
	}
	for _, a := range boundObjectsOf(&claims.Bound) {
		if obj := c.getBound(a, a.ref.Name); a.ref.Name != "" && (obj == nil || obj.GetUID() != a.ref.UID) {
			return invalidated
		}
	}
	return ""
}

func (c *call) accountOf(user string) client.Object {
	namespace, name, err := serviceaccount.SplitUsername(user)
	if err != nil {
		return nil
	}
	return c.store.Get(kube.Key{Kind: rules.AccountKind, Namespace: namespace, Name: name})
}

func (c *call) userInfo(user string) authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{Username: user, Groups: kube.GroupsOf(user)}
	if account := c.accountOf(user); account != nil {
		info.UID = string(account.GetUID())
	}
	return info
}
