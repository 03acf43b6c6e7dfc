package apiserver

import (
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// answerReview fills in the status of a kind that asks a question and is never stored.
func (c *call) answerReview() (res kube.Response, err error) {
	switch verb := c.req.Verb; {
	case c.subresource != "", verb != kube.Create && verb != kube.List && verb != kube.DeleteCollection:
		return res, noSuchResource()
	case verb != kube.Create:
		return res, noSuchMethod()
	}
	obj, err := c.body()
	if err == nil {
		err = c.callAllWebhooks(admissionv1.Create, obj, nil)
	}
	if err != nil {
		return res, err
	}
	switch r := obj.(type) {
	case *authorizationv1.SubjectAccessReview:
		r.Status, err = c.reviewAccess(r, &r.Spec)
	case *authorizationv1.LocalSubjectAccessReview:
		r.Status, err = c.reviewAccess(r, &r.Spec)
	case *authorizationv1.SelfSubjectAccessReview:
		self := c.caller()
		r.Status, err = c.reviewAccess(r, &authorizationv1.SubjectAccessReviewSpec{
			User: self.Username, Groups: self.Groups, ResourceAttributes: r.Spec.ResourceAttributes, NonResourceAttributes: r.Spec.NonResourceAttributes,
		})
	case *authorizationv1.SelfSubjectRulesReview:
		if r.Spec.Namespace == "" {
			return res, apierrors.NewBadRequest("no namespace on request")
		}
		self := c.caller()
		*r = authorizationv1.SelfSubjectRulesReview{TypeMeta: r.TypeMeta, Status: c.rbac().Rules(self.Username, self.Groups, r.Spec.Namespace)}
	case *authenticationv1.SelfSubjectReview:
		r.ObjectMeta, r.Status.UserInfo = metav1.ObjectMeta{CreationTimestamp: shape.Stamp(c.Now())}, c.caller()
	case *authenticationv1.TokenReview:
		if r.Spec.Token == "" {
			return res, apierrors.NewBadRequest("token is required for TokenReview in authentication")
		}
		r.Status = c.reviewToken(&r.Spec)
	}
	return kube.Response{Object: obj, Created: true}, err
}

// caller returns the user who made the call. A call without a user is an administrator's, as on envtest.
func (c *call) caller() authenticationv1.UserInfo {
	if c.req.User == "" {
		return authenticationv1.UserInfo{Username: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	}
	return c.userInfo(c.req.User)
}

func (c *call) reviewAccess(review rules.Object, spec *authorizationv1.SubjectAccessReviewSpec) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	if errs := c.validateAccessReview(*rules.Meta(review), spec); len(errs) > 0 {
		return status, apierrors.NewInvalid(schema.GroupKind{Group: authorizationv1.GroupName}, "", errs)
	}
	access := kube.Access{User: spec.User}
	if r := spec.ResourceAttributes; r != nil {
		access.Verb, access.Group, access.Resource, access.Subresource = r.Verb, r.Group, r.Resource, r.Subresource
		access.Namespace, access.Name = r.Namespace, r.Name
	} else {
		access.Verb, access.Path = spec.NonResourceAttributes.Verb, spec.NonResourceAttributes.Path
	}
	status.Allowed, status.Reason = c.rbac().Decide(access, spec.Groups)
	return status, nil
}

func (c *call) validateAccessReview(m metav1.ObjectMeta, spec *authorizationv1.SubjectAccessReviewSpec) (errs field.ErrorList) {
	path, resource, url := field.NewPath("spec"), spec.ResourceAttributes, spec.NonResourceAttributes
	switch {
	case resource != nil && url != nil:
		errs = append(errs, field.Invalid(path.Child("nonResourceAttributes"), url, "cannot be specified in combination with resourceAttributes"))
	case resource == nil && url == nil:
		errs = append(errs, field.Invalid(path.Child("resourceAttributes"), resource, "exactly one of nonResourceAttributes or resourceAttributes must be specified"))
	}
	if spec.User == "" && len(spec.Groups) == 0 {
		errs = append(errs, field.Invalid(path.Child("user"), spec.User, "at least one of user or group must be specified"))
	}
	if m.Namespace, m.ManagedFields = "", nil; !equality.Semantic.DeepEqual(m, metav1.ObjectMeta{}) {
		errs = append(errs, field.Invalid(field.NewPath("metadata"), m, "must be empty"))
	}
	if c.kind.traits.Namespaced && resource != nil && resource.Namespace != c.key.Namespace {
		errs = append(errs, field.Invalid(path.Child("resourceAttributes", "namespace"), resource.Namespace, "must match metadata.namespace"))
	}
	if c.kind.traits.Namespaced && url != nil {
		errs = append(errs, field.Invalid(path.Child("nonResourceAttributes"), url, "disallowed on this kind of request"))
	}
	return errs
}
