package manager

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

type (
	limiter  = workqueue.TypedRateLimiter[reconcile.Request]
	newQueue = func(string, limiter) workqueue.TypedRateLimitingInterface[reconcile.Request]
)

const controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"

func isController(r manager.Runnable) bool {
	t := reflect.TypeOf(r)
	return t.Kind() == reflect.Pointer && t.Elem().PkgPath() == controllerRuntime+"internal/controller"
}

// instrument gives a controller the simulator's queue and wraps its reconciler.
// Its type is internal to controller-runtime, but the fields are exported.
func (p *process) instrument(r manager.Runnable) error {
	if !isController(r) {
		return nil
	}
	c := reflect.ValueOf(r).Elem()
	name := c.FieldByName("Name").String()
	do, ok := reflect.TypeAssert[*reconcile.Reconciler](c.FieldByName("Do").Addr())
	if !ok {
		return kube.NotModelled("the controller %q, whose requests are not reconcile.Request; leave it out of Setup to test the others", name)
	}
	w := &reportingReconciler{p: p, name: name, inner: *do}
	*do = w

	slot, _ := reflect.TypeAssert[*newQueue](c.FieldByName("NewQueue").Addr())
	defaultQueue := *slot
	// An operator that builds its own queue may keep a reference to it, so such a queue is not replaced.
	if !strings.HasPrefix(runtime.FuncForPC(reflect.ValueOf(defaultQueue).Pointer()).Name(), controllerRuntime) {
		return nil
	}
	*slot = func(name string, l limiter) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		// Only the type of the default queue shows whether the operator asked for a priority queue.
		probe := defaultQueue(name, l)
		probe.ShutDown()
		_, prioritised := probe.(priorityqueue.PriorityQueue[reconcile.Request])
		w.queue = p.newQueue(name, l, prioritised)
		return w.queue
	}
	return nil
}

// reportingReconciler reports the start and end of each reconcile.
type reportingReconciler struct {
	p     *process
	name  string
	inner reconcile.Reconciler
	queue *queue
}

type reconcileKey struct{}

func reconcileOf(ctx context.Context) int64 {
	id, _ := ctx.Value(reconcileKey{}).(int64)
	return id
}

func (w *reportingReconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
	p := w.p
	id := w.begin(req)
	if id == 0 {
		return result, gate.ErrProcessDead
	}
	ctx = context.WithValue(ctx, reconcileKey{}, id)
	if p.gate.Detailed {
		ctx = logf.IntoContext(ctx, p.logger(id))
	}
	defer func() {
		end := &kube.ReconcileEnd{ID: id}
		if r := recover(); r != nil {
			end.Panic, end.Stack = fmt.Sprint(r), string(debug.Stack())
			result, err = reconcile.Result{}, fmt.Errorf("panic: %v [recovered]", r)
		}
		end.Result, end.Err = result, err
		p.k.Lock()
		defer p.k.Unlock()
		p.k.Post(kernel.Post{Class: kernel.ClassReconcile, Key: func() string { return fmt.Sprintf("%020d", id) }, Run: func() {
			if !p.dead {
				p.gate.Emit(end)
				p.lastReconcile.CompareAndSwap(id, 0)
			}
		}})
	}()
	return w.inner.Reconcile(ctx, req)
}

// begin returns 0 if the process has died.
func (w *reportingReconciler) begin(req reconcile.Request) int64 {
	p := w.p
	p.k.Lock()
	defer p.k.Unlock()
	if p.dead {
		return 0
	}
	p.reconciles++
	p.lastReconcile.Store(p.reconciles)
	start := &kube.ReconcileStart{ID: p.reconciles, Controller: w.name, Request: req}
	if w.queue != nil {
		start.Causes = w.queue.causesOf(req)
	}
	p.gate.Emit(start)
	return start.ID
}
