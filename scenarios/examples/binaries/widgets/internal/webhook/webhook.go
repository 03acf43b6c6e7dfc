// Package webhook defaults, validates and converts Widgets.
package webhook

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/api/v1"
)

const defaultSize, maxSize = 2, 9

// Setup registers the webhooks. That for conversion follows from the types in the manager's scheme.
func Setup(mgr manager.Manager) error {
	return builder.WebhookManagedBy(mgr, &v1.Widget{}).WithDefaulter(rules{}).WithValidator(rules{}).Complete()
}

type rules struct{}

func (rules) Default(_ context.Context, w *v1.Widget) error {
	w.Spec.Size = cmp.Or(w.Spec.Size, defaultSize)
	return nil
}

func (rules) ValidateCreate(_ context.Context, w *v1.Widget) (admission.Warnings, error) {
	if w.Spec.Size > maxSize {
		return nil, fmt.Errorf("a widget's size is at most %d", maxSize)
	}
	return nil, nil
}

func (r rules) ValidateUpdate(ctx context.Context, _, w *v1.Widget) (admission.Warnings, error) {
	return r.ValidateCreate(ctx, w)
}

func (rules) ValidateDelete(context.Context, *v1.Widget) (admission.Warnings, error) { return nil, nil }
