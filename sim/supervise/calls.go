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
	// burstGap is the longest wait between two calls of one burst. It is longer than client-go's slowest rate limit.
	burstGap = 250 * time.Millisecond
	// After burstSplit, a burst ends when its first call is repeated, so that a loop counts as many reconciles.
	burstSplit = time.Second
	// burstHold is the longest pause or isolation that does not end a burst.
	burstHold = 10 * time.Second
)

var escalation = regexp.MustCompile(`attempting to grant RBAC permissions|privileges to use the aggregationRule`)

// burst is a series of calls in quick succession. It stands in for a reconcile, which a binary does not report.
type burst struct {
	// id is 0 when no burst is in progress.
	id       int64
	began    time.Time
	verb     kube.Verb
	key      kube.Key
	inFlight int
	err      error
	cancel   func()
}

func (b *burst) cancelEnd() {
	if b.cancel != nil {
		b.cancel()
		b.cancel = nil
	}
}

// Calling sets the Origin of a call that has just left the process, except for the call's number. Called
// must follow, unless the process ends first. Lists that fill caches do not count as calls.
func (r *Replica) Calling(req *kube.Request, user string) {
	req.Origin = kube.Origin{Actor: kube.ActorController, Process: r.Name(), User: user}
	if kube.IsEventOrLease(req.Kind.GroupKind()) {
		return
	}
	b, p := &r.burst, r.pods
	now := p.host.Clock.Now()
	if b.inFlight == 0 && b.verb == req.Verb && b.key == req.Key() && now.Sub(b.began) >= burstSplit {
		r.endBurst()
	}
	if b.cancelEnd(); b.id == 0 {
		p.bursts++
		*b = burst{id: p.bursts, began: now, verb: req.Verb, key: req.Key()}
		start := &kube.ReconcileStart{ID: b.id, Controller: r.Name(), Inferred: true}
		start.Request = reconcile.Request{NamespacedName: types.NamespacedName{Namespace: req.Namespace, Name: req.Name}}
		p.host.Emit(start)
	}
	b.inFlight++
	req.Reconcile = b.id
}

// Called must be given a call's event just before the event is emitted.
func (r *Replica) Called(call *kube.Call) {
	if req := &call.Request; apierrors.IsForbidden(call.Err) && !call.Injected && escalation.MatchString(call.Err.Error()) {
		resource, _ := meta.UnsafeGuessKindToResource(req.Kind)
		r.pods.host.Emit(&kube.Denial{Process: r.Name(), Escalation: true, Message: call.Err.Error(), Access: kube.Access{
			User: req.User, Verb: string(req.Verb), Group: resource.Group, Resource: resource.Resource, Namespace: req.Namespace, Name: req.Name,
		}})
	}
	r.followElection(call)
	if b := &r.burst; b.id != 0 && call.Request.Reconcile == b.id {
		// NotFound is an answer, and does not count as a failure.
		if b.err = call.Err; apierrors.IsNotFound(b.err) {
			b.err = nil
		}
		r.callEnded()
	}
}

// Lost takes the place of Called for a call that never reached the server.
func (r *Replica) Lost(req *kube.Request) {
	if b := &r.burst; b.id != 0 && req.Reconcile == b.id {
		b.err = syscall.ETIMEDOUT
		r.callEnded()
	}
}

func (r *Replica) callEnded() {
	b := &r.burst
	if b.inFlight--; b.inFlight == 0 {
		b.cancel = r.pods.host.Clock.After(burstGap, r.endBurst)
	}
}

// suspendBurst keeps the current burst open, as a call in flight would.
func (r *Replica) suspendBurst() (release func()) {
	b, id := &r.burst, r.burst.id
	if id == 0 {
		return func() {}
	}
	b.cancelEnd()
	b.inFlight++
	cancel := r.pods.host.Clock.After(burstHold, func() {
		if b.id == id {
			r.endBurst()
		}
	})
	return func() {
		if cancel(); b.id == id {
			r.callEnded()
		}
	}
}

func (r *Replica) endBurst() {
	if b := r.burst; b.id != 0 {
		b.cancelEnd()
		r.burst = burst{}
		r.pods.host.Emit(&kube.ReconcileEnd{ID: b.id, Err: b.err})
	}
}

// Watching reports that the process has opened a watch.
func (r *Replica) Watching(kind schema.GroupKind) {
	r.emitForOperator(&kube.Watch{Process: r.Name(), Kind: kind})
}

// Denied reports that RBAC refused one of the process's requests.
func (r *Replica) Denied(access kube.Access, message string) {
	if r.Workload {
		r.pods.host.Note(fmt.Sprintf("RBAC did not let the workload's account %s %s %s.", access.User, access.Verb, access.Target()))
	} else {
		r.pods.host.Emit(&kube.Denial{Process: r.Name(), Access: access, Message: message})
	}
}
