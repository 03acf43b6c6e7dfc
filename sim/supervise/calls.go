package supervise

import (
	"fmt"
	"regexp"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// burstGap is the longest wait between two calls of one burst: more than client-go's slowest rate limit imposes.
	burstGap = 250 * time.Millisecond
	// A burst that is this old ends when its first call comes round again, so that a loop counts as many.
	burstLap = time.Second
	// burstHold is the longest pause or isolation that a burst outlasts.
	burstHold = 10 * time.Second
)

var escalation = regexp.MustCompile(`attempting to grant RBAC permissions|privileges to use the aggregationRule`)

// burst is a run of calls, which is all that shows of a binary's reconciles.
type burst struct {
	// id is 0 between two.
	id       int64
	began    time.Time
	verb     kube.Verb
	key      kube.Key
	inFlight int
	err      error
	cancel   func()
}

func (b *burst) abandon() {
	if b.cancel != nil {
		b.cancel()
		b.cancel = nil
	}
}

// Calling sets the Origin of a call that has just left the process, but for its number.
// Called must follow, unless the process ends first. Lists that fill caches are not calls.
func (r *Replica) Calling(req *kube.Request, user string) {
	req.Origin = kube.Origin{Actor: kube.ActorController, Process: r.Name(), User: user}
	if kube.IsEventOrLease(req.Kind.GroupKind()) {
		return
	}
	b, p := &r.burst, r.pods
	now := p.host.Clock.Now()
	if b.inFlight == 0 && b.verb == req.Verb && b.key == req.Key() && now.Sub(b.began) >= burstLap {
		r.endBurst()
	}
	if b.abandon(); b.id == 0 {
		p.bursts++
		*b = burst{id: p.bursts, began: now, verb: req.Verb, key: req.Key()}
		start := &kube.ReconcileStart{ID: b.id, Controller: r.Name(), Inferred: true}
		start.Request = reconcile.Request{NamespacedName: types.NamespacedName{Namespace: req.Namespace, Name: req.Name}}
		p.host.Emit(start)
	}
	b.inFlight++
	req.Reconcile = b.id
}

// Called takes a call's event, just before that is emitted.
func (r *Replica) Called(call *kube.Call) {
	if req := &call.Request; apierrors.IsForbidden(call.Err) && !call.Injected && escalation.MatchString(call.Err.Error()) {
		resource, _ := meta.UnsafeGuessKindToResource(req.Kind)
		r.pods.host.Emit(&kube.Denial{Process: r.Name(), Escalation: true, Message: call.Err.Error(), Access: kube.Access{
			User: req.User, Verb: string(req.Verb), Group: resource.Group, Resource: resource.Resource, Namespace: req.Namespace, Name: req.Name,
		}})
	}
	r.follow(call)
	if b := &r.burst; b.id != 0 && call.Request.Reconcile == b.id {
		// Looking for what is not there is no failure.
		if b.err = call.Err; apierrors.IsNotFound(b.err) {
			b.err = nil
		}
		r.landed()
	}
}

// Lost takes the place of Called for a call that never reached the server.
func (r *Replica) Lost(req *kube.Request) {
	if b := &r.burst; b.id != 0 && req.Reconcile == b.id {
		b.err = syscall.ETIMEDOUT
		r.landed()
	}
}

func (r *Replica) landed() {
	b := &r.burst
	if b.inFlight--; b.inFlight == 0 {
		b.cancel = r.pods.host.Clock.After(burstGap, r.endBurst)
	}
}

// suspendBurst keeps the burst under way, if any, as a call in flight would.
func (r *Replica) suspendBurst() (release func()) {
	b, id := &r.burst, r.burst.id
	if id == 0 {
		return func() {}
	}
	b.abandon()
	b.inFlight++
	cancel := r.pods.host.Clock.After(burstHold, func() {
		if b.id == id {
			r.endBurst()
		}
	})
	return func() {
		if cancel(); b.id == id {
			r.landed()
		}
	}
}

func (r *Replica) endBurst() {
	if b := r.burst; b.id != 0 {
		b.abandon()
		r.burst = burst{}
		r.pods.host.Emit(&kube.ReconcileEnd{ID: b.id, Err: b.err})
	}
}

// Watching says that it has opened a watch.
func (r *Replica) Watching(kind schema.GroupKind) {
	if !r.Workload {
		r.pods.host.Emit(&kube.Watch{Process: r.Name(), Kind: kind})
	}
}

// Denied says that RBAC refused one of its requests.
func (r *Replica) Denied(access kube.Access, message string) {
	if r.Workload {
		r.pods.host.Note(fmt.Sprintf("RBAC did not let the workload's account %s %s %s.", access.User, access.Verb, access.Target()))
	} else {
		r.pods.host.Emit(&kube.Denial{Process: r.Name(), Access: access, Message: message})
	}
}
