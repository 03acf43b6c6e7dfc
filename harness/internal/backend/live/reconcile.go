package live

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/kube"
)

// observedManager is a real manager that wraps the runnables that are added to it.
type observedManager struct {
	manager.Manager
	process *process
}

// Add wraps a controller's reconciler. The controller's type is internal to
// controller-runtime, but its fields are exported.
func (m *observedManager) Add(r manager.Runnable) error {
	if _, startsFirst := r.(interface{ GetCache() cache.Cache }); startsFirst {
		return m.Manager.Add(r)
	}
	if c := reflect.Indirect(reflect.ValueOf(r)); c.Type().PkgPath() == "sigs.k8s.io/controller-runtime/pkg/internal/controller" {
		name := c.FieldByName("Name").String()
		do, ok := reflect.TypeAssert[*reconcile.Reconciler](c.FieldByName("Do").Addr())
		if !ok {
			err := fmt.Errorf("cannot observe the controller %q: its requests are not reconcile.Request", name)
			m.process.cluster.Fail(err)
			return err
		}
		*do = &observedReconciler{m.process, name, *do}
	}
	return m.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		m.process.guard(func() error { return r.Start(ctx) })
		return nil
	}))
}

type observedReconciler struct {
	process *process
	name    string
	inner   reconcile.Reconciler
}

type reconcileKey struct{}

func reconcileOf(ctx context.Context) int64 {
	id, _ := ctx.Value(reconcileKey{}).(int64)
	return id
}

func (o *observedReconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
	p, c := o.process, o.process.cluster
	if p.dead() {
		return result, errDied
	}
	// The judge holds the reconcile responsible for everything that a live read could have shown it from now on.
	if err := c.sample(c.ctx); err != nil {
		c.Fail(fmt.Errorf("sampling the revision at the start of a reconcile: %w", err))
	}
	start := &kube.ReconcileStart{Controller: o.name, Request: req}
	if !p.ask(func() {
		c.reconciles++
		start.ID = c.reconciles
		c.Emit(start)
	}) {
		return result, errDied
	}
	defer func() {
		end := &kube.ReconcileEnd{ID: start.ID}
		if r := recover(); r != nil {
			result, err = reconcile.Result{}, fmt.Errorf("panic: %v [recovered]", r)
			end.Panic, end.Stack = fmt.Sprint(r), string(debug.Stack())
		}
		end.Result, end.Err = result, err
		p.post(func() { c.Emit(end) })
	}()
	return o.inner.Reconcile(logf.IntoContext(context.WithValue(ctx, reconcileKey{}, start.ID), p.logger(start.ID)), req)
}
