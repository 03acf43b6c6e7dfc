// Package controller gives each Widget a Deployment.
package controller

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/api/v1"
)

// Mistakes are planted, for Quorate to find.
type Mistakes struct {
	// StatusFirst records the greeting before it makes the Deployment, and then trusts that record.
	StatusFirst bool
	// ReadSecret looks for a Secret, which its role does not allow, and carries on.
	ReadSecret bool
	// Sicken fails the liveness probe from the first reconcile on.
	Sicken bool
	// Spin waits in a loop that never blocks.
	Spin bool
	// Panic panics in each reconcile, and Quit exits with status 0.
	Panic, Quit bool
	// Fragile exits with an error if the first widget that it sees is already done, as after a restart.
	Fragile bool
}

// Reconciler reconciles Widgets.
type Reconciler struct {
	Mistakes
	// GreetingFile is in a mounted ConfigMap.
	GreetingFile string

	mgr         manager.Manager
	sick, begun atomic.Bool
}

// SetupWithManager adds the controller and its health check.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	r.mgr = mgr
	return errors.Join(mgr.AddHealthzCheck("widgets", r.check), builder.ControllerManagedBy(mgr).For(&v1.Widget{}).Owns(&appsv1.Deployment{}).Complete(r))
}

func (r *Reconciler) check(*http.Request) error {
	if r.sick.Load() {
		return errors.New("a widget made it sick")
	}
	return nil
}

// Reconcile implements reconcile.Reconciler. It comes back now and then, since the greeting may change.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var w v1.Widget
	if err := r.mgr.GetClient().Get(ctx, req.NamespacedName, &w); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	switch first := !r.begun.Swap(true); {
	case r.Panic:
		panic("a planted mistake")
	case r.Quit:
		os.Exit(0)
	case r.Fragile && first && w.Status.Ready > 0:
		os.Exit(1)
	}
	r.sick.Store(r.Sicken)
	for r.Spin && !r.sick.Load() {
		continue
	}
	if r.ReadSecret {
		_ = r.mgr.GetAPIReader().Get(ctx, req.NamespacedName, &corev1.Secret{})
	}
	if err := r.provide(ctx, &w); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: 2 * time.Minute}, nil
}

func (r *Reconciler) provide(ctx context.Context, w *v1.Widget) error {
	text, err := os.ReadFile(r.GreetingFile)
	if err != nil {
		return err
	}
	greeting := string(text)
	if r.StatusFirst {
		if w.Status.Greeting == greeting {
			return nil
		} else if err := r.report(ctx, w, v1.WidgetStatus{Greeting: greeting}); err != nil {
			return err
		}
	}
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	if _, err := controllerutil.CreateOrPatch(ctx, r.mgr.GetClient(), d, func() error {
		if d.Spec.Selector == nil {
			d.Spec.Template.Labels = map[string]string{"widget": w.Name}
			d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "widget", Image: "example.test/widget:v1"}}
		}
		d.Spec.Replicas, d.Spec.Template.Spec.Containers[0].Args = &w.Spec.Size, []string{greeting}
		return controllerutil.SetControllerReference(w, d, r.mgr.GetScheme())
	}); err != nil {
		return err
	}
	return r.report(ctx, w, v1.WidgetStatus{Greeting: greeting, Ready: d.Status.ReadyReplicas})
}

func (r *Reconciler) report(ctx context.Context, w *v1.Widget, status v1.WidgetStatus) error {
	if w.Status == status {
		return nil
	}
	w.Status = status
	return r.mgr.GetClient().Status().Update(ctx, w)
}
