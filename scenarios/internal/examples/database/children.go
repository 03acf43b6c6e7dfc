package main

import (
	"context"
	"crypto/rand"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func (r *reconciler) ownerFor(db *Database) metav1.OwnerReference {
	owner := *metav1.NewControllerRef(db, groupVersion.WithKind("Database"))
	if key := client.ObjectKeyFromObject(db); r.remembersOwner {
		if r.owners[key] == "" {
			r.owners[key] = db.UID
		}
		owner.UID = r.owners[key]
	}
	return owner
}

// ensure may read an old copy, which is safe: the write then fails, or the newer copy's event brings another pass.
func (r *reconciler) ensure(ctx context.Context, db *Database, obj client.Object, mutate func()) error {
	owner := r.ownerFor(db)
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, obj, func() error {
		// An earlier Database's objects are on their way out, and must not be adopted.
		if old := metav1.GetControllerOf(obj); old != nil && old.UID != owner.UID {
			return fmt.Errorf("%T %s still belongs to another owner", obj, obj.GetName())
		}
		obj.SetOwnerReferences([]metav1.OwnerReference{owner})
		mutate()
		return nil
	})
	return err
}

func (r *reconciler) ensureBinding(ctx context.Context, db *Database) error {
	binding := bindingFor(db)
	if r.bindsOnce {
		if db.Status.Bound {
			return nil
		}
		return r.Create(ctx, binding)
	}
	if err := r.Get(ctx, client.ObjectKeyFromObject(binding), &rbacv1.ClusterRoleBinding{}); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, binding))
}

func (r *reconciler) ensurePassword(ctx context.Context, db *Database) error {
	secret := &corev1.Secret{ObjectMeta: metaFor(db)}
	err := r.ensure(ctx, db, secret, func() {
		if len(secret.Data["PASSWORD"]) == 0 {
			secret.Data = map[string][]byte{"PASSWORD": []byte(rand.Text())}
		}
	})
	if r.regeneratesPassword && apierrors.IsAlreadyExists(err) {
		return r.Update(ctx, secret)
	}
	return err
}

func (r *reconciler) ensureConfig(ctx context.Context, db *Database) error {
	config := &corev1.ConfigMap{ObjectMeta: metaFor(db)}
	return r.ensure(ctx, db, config, func() { config.Data = map[string]string{"CONFIG": db.Spec.Config} })
}

func (r *reconciler) ensureService(ctx context.Context, db *Database) error {
	service := &corev1.Service{ObjectMeta: metaFor(db)}
	return r.ensure(ctx, db, service, func() {
		service.Spec.ClusterIP, service.Spec.Selector = corev1.ClusterIPNone, labelsFor(db)
		service.Spec.Ports = []corev1.ServicePort{{Name: "sql", Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(port)}}
	})
}

func (r *reconciler) ensureBudget(ctx context.Context, db *Database) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metaFor(db)}
	return r.ensure(ctx, db, budget, func() {
		budget.Spec.Selector, budget.Spec.MaxUnavailable = &metav1.LabelSelector{MatchLabels: labelsFor(db)}, new(intstr.FromInt32(1))
	})
}

func (r *reconciler) ensureSet(ctx context.Context, db *Database) (*appsv1.StatefulSet, error) {
	var salt string
	if r.hashesStartTime {
		salt = r.started.String()
	}
	set, template := &appsv1.StatefulSet{ObjectMeta: metaFor(db)}, templateFor(db, salt)
	return set, r.ensure(ctx, db, set, func() {
		if set.ResourceVersion == "" {
			set.Spec = setSpecFor(db)
		}
		set.Spec.Replicas = new(db.Spec.Replicas)
		// The server fills in defaults, so only the hash tells whether the template changed.
		if set.Spec.Template.Annotations[hashAnnotation] != template.Annotations[hashAnnotation] {
			set.Spec.Template = template
		}
	})
}
