package main

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

type reconciler struct {
	client.Client
	live client.Reader
	mistakes
	started time.Time
	owners  map[client.ObjectKey]types.UID
}

func setup(mgr ctrl.Manager, made mistakes) error {
	r := &reconciler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), mistakes: made, started: time.Now(), owners: map[client.ObjectKey]types.UID{}}
	// A relist can show a remade Database as an update with the same generation.
	edited := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.Funcs{UpdateFunc: remade})
	b := ctrl.NewControllerManagedBy(mgr).For(&Database{}, builder.WithPredicates(edited))
	for _, kind := range []client.Object{
		&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &corev1.Pod{},
		&policyv1.PodDisruptionBudget{}, &appsv1.StatefulSet{}, &rbacv1.ClusterRoleBinding{},
	} {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(databaseOf))
	}
	return b.Complete(r)
}

func remade(e event.UpdateEvent) bool { return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() }

func databaseOf(_ context.Context, obj client.Object) []ctrl.Request {
	if labels := obj.GetLabels(); labels[databaseLabel] != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: labels[namespaceLabel], Name: labels[databaseLabel]}}}
	}
	return nil
}

// reader reads from the API server, unless a mistake prefers the cache.
func (r *reconciler) reader(cached bool) client.Reader {
	if cached {
		return r.Client
	}
	return r.live
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	db := &Database{}
	if err := r.reader(r.trustsCachedSpec).Get(ctx, req.NamespacedName, db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	switch {
	case db.DeletionTimestamp != nil:
		return ctrl.Result{}, r.finalize(ctx, db)
	case db.Spec.Paused:
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, r.converge(ctx, db)
}

func (r *reconciler) converge(ctx context.Context, db *Database) error {
	if controllerutil.AddFinalizer(db, finalizer) {
		if err := r.Update(ctx, db); err != nil {
			return err
		}
	}
	for _, ensure := range []func(context.Context, *Database) error{r.ensureBinding, r.ensurePassword, r.ensureConfig, r.ensureService, r.ensureBudget} {
		if err := ensure(ctx, db); err != nil {
			return err
		}
	}
	set, err := r.ensureSet(ctx, db)
	if err != nil {
		if r.swallowsError {
			return nil
		}
		return err
	}
	if err := r.report(ctx, db, set); err != nil {
		return err
	}
	return r.roll(ctx, db, set)
}

func (r *reconciler) report(ctx context.Context, db *Database, set *appsv1.StatefulSet) error {
	status := DatabaseStatus{ObservedGeneration: db.Generation, ReadyReplicas: set.Status.ReadyReplicas, UpdatedReplicas: set.Status.UpdatedReplicas, Bound: true}
	if db.Status == status {
		return nil
	}
	db.Status = status
	return r.Status().Update(ctx, db)
}

func (r *reconciler) finalize(ctx context.Context, db *Database) error {
	if !controllerutil.RemoveFinalizer(db, finalizer) {
		return nil
	}
	if r.releasesFirst {
		if err := r.Update(ctx, db); err != nil {
			return err
		}
		return r.unbind(ctx, db)
	}
	if err := r.unbind(ctx, db); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.Update(ctx, db))
}

func (r *reconciler) unbind(ctx context.Context, db *Database) error {
	err := r.Delete(ctx, bindingFor(db))
	if r.cleansUpOnce {
		return err
	}
	return client.IgnoreNotFound(err)
}
