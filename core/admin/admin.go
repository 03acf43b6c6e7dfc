// Package admin holds what kubectl quorate does: it reports on rollouts,
// pauses, resumes, archives and resets them, and dumps a cluster for a plan.
package admin

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// Connect returns a client that knows the types that this package reads and writes.
func Connect(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, fmt.Errorf("building the scheme: %w", err)
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return c, nil
}

// SetPaused pauses or resumes a rollout, and reports whether that changed it.
func SetPaused(ctx context.Context, c client.Client, name string, paused bool) (changed bool, err error) {
	var rollout v1alpha1.NodeRollout
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &rollout); err != nil {
		return false, fmt.Errorf("reading rollout %s: %w", name, err)
	}
	if rollout.Spec.Paused == paused {
		return false, nil
	}
	patch := fmt.Appendf(nil, `{"spec":{"paused":%t}}`, paused)
	if err := c.Patch(ctx, &rollout, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return false, fmt.Errorf("patching rollout %s: %w", name, err)
	}
	return true, nil
}

// Archive archives a revision for good, and reports whether that changed it.
func Archive(ctx context.Context, c client.Client, name string) (changed bool, err error) {
	var revision v1alpha1.NodeRolloutRevision
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &revision); err != nil {
		var rollout v1alpha1.NodeRollout
		if apierrors.IsNotFound(err) && c.Get(ctx, client.ObjectKey{Name: name}, &rollout) == nil {
			return false, fmt.Errorf("%s is a rollout, not a revision: its latest is %s",
				name, v1alpha1.RevisionName(name, rollout.Status.Revision))
		}
		return false, fmt.Errorf("reading revision %s: %w", name, err)
	}
	if revision.Spec.LifecycleState == v1alpha1.LifecycleArchived {
		return false, nil
	}
	patch := client.MergeFrom(revision.DeepCopy())
	revision.Spec.LifecycleState = v1alpha1.LifecycleArchived
	if err := c.Patch(ctx, &revision, patch); err != nil {
		return false, fmt.Errorf("archiving revision %s: %w", name, err)
	}
	return true, nil
}
