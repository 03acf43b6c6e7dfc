package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/kube"
)

func (c *call) notFound() error { return apierrors.NewNotFound(c.kind.traits.Resource(), c.key.Name) }

func (c *call) noSuchSubresource() error {
	if c.kind.traits.Custom {
		return c.notFound()
	}
	return noSuchResource()
}

func noSuchResource() error {
	return routerError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
}

func noSuchMethod() error {
	return routerError(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the server does not allow this method on the requested resource")
}

// routerError returns an error as a real server's router does, with details that are present but empty.
func routerError(code int32, reason metav1.StatusReason, message string) error {
	err := failure(code, reason, message)
	err.ErrStatus.Details = &metav1.StatusDetails{}
	return err
}

func (c *call) conflict(format string, args ...any) error {
	return apierrors.NewConflict(c.kind.traits.Resource(), c.key.Name, fmt.Errorf(format, args...))
}

func (c *call) modified() error {
	return c.conflict("the object has been modified; please apply your changes to the latest version and try again")
}

// invalid sorts the errors, since validation ranges over maps.
func (c *call) invalid(errs field.ErrorList) error {
	slices.SortFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Error(), b.Error()))
	})
	return apierrors.NewInvalid(c.key.Kind, c.key.Name, errs)
}

func invalidOptions(kind string, errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}

func failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

// isStatusError reports whether Do can return err unchanged: it has an API status, or is a NotModelledError.
func isStatusError(err error) bool {
	_, ok := errors.AsType[*apierrors.StatusError](err)
	return ok || kube.IsNotModelled(err)
}

// asStatus reports any other error as a real server does: a 500 with no reason.
func asStatus(err error) error {
	if isStatusError(err) {
		return err
	}
	return failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
}
