package kube

import (
	"context"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Get reads an object, and returns nil if it does not exist. An error calls the object by what.
func Get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, what string, key client.ObjectKey) (P, error) {
	object := P(new(T))
	if err := reader.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", what, path.Join(key.Namespace, key.Name), err)
	}
	return object, nil
}
