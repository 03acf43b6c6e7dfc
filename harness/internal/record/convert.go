package record

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A trace must not grow with the product of reads and cluster size, nor keep a
// large body for each retry of a refused write.
const (
	maxItems = 64
	maxBody  = 4096
)

// converter turns events into their stored form. All free text passes through secrets.
type converter struct {
	secrets *secrets
	tables  *tables
	// latest is the last reconcile that began, and dead the last that began in a process which has died.
	latest, dead int64
}

// living drops the reconcile of a log line or an Event if that died earlier. A backend only guesses those, from what ran last.
func (c *converter) living(reconcile int64) int64 {
	if reconcile <= c.dead {
		return 0
	}
	return reconcile
}

func (c *converter) event(event kube.Event) (trace.Event, bool) {
	text := c.secrets.text
	var out trace.Event
	switch e := event.(type) {
	case *kube.Change:
		out.Process, out.User = e.Process, e.User
		out.Reconcile, out.Change = e.Reconcile, &trace.Change{
			Actor: e.Actor, Call: e.Call, Verb: string(e.Verb), Subresource: e.Subresource, Revision: e.Revision,
			Key: c.tables.key(e.Key), Old: c.tables.object(e.Key, e.Old), New: c.tables.object(e.Key, e.New),
		}
		if e.Call == 0 && e.Key.Kind.Kind == "Event" {
			out.Reconcile = c.living(e.Reconcile)
		}
	case *kube.Call:
		out.Process, out.User = e.Request.Process, e.Request.User
		out.Reconcile, out.Call = e.Request.Reconcile, c.call(e)
	case *kube.CacheRead:
		out.Reconcile, out.Read = e.Reconcile, c.read(e)
	case *kube.ReconcileStart:
		out.Reconcile, out.Start = e.ID, c.start(e)
		if e.Inferred {
			out.Process = e.Controller
		} else {
			c.latest = e.ID
		}
	case *kube.ReconcileEnd:
		out.Reconcile, out.End = e.ID, &trace.End{
			Requeue:      e.Result.Requeue, //nolint:staticcheck // operators still return it
			RequeueAfter: e.Result.RequeueAfter.Seconds(), Error: c.error(e.Err), Panic: text(e.Panic), Stack: text(e.Stack),
		}
	case *kube.ProcessState:
		out.Process, out.Replica = e.Process, &trace.Replica{Phase: string(e.Phase), Detail: text(e.Detail), Stack: text(e.Stack)}
	case *kube.Denial:
		a := &e.Access
		out.Process, out.User = e.Process, a.User
		out.Denial = &trace.Denial{Verb: a.Verb, Resource: text(a.Target()), Namespace: a.Namespace, Name: a.Name, Message: text(e.Message)}
	case *kube.Log:
		out.Process = e.Process
		out.Reconcile, out.Log = c.living(e.Reconcile), &trace.Log{IsError: e.IsError, Message: text(e.Message), Fields: c.secrets.texts(e.Fields)}
	case *kube.ControllerState:
		out.Controller = &trace.Controller{Up: e.Up, Panic: text(e.Panic), Stack: text(e.Stack)}
		if !e.Up {
			c.dead = c.latest
		}
	case *kube.Effect:
		out.Effect = c.effect(e)
	case *kube.Fault:
		out.Fault = &trace.Fault{Phase: string(e.Phase), ID: e.ID, Action: e.Action, Detail: text(e.Detail), Node: e.Node}
	case *kube.Step:
		out.Step = &trace.Step{ID: e.ID, Action: e.Action, Detail: text(e.Detail)}
	case *judge.Lane:
		out.Lane = &trace.Lane{Group: e.Group, Name: e.Name, State: text(e.State), Value: e.Value, Required: e.Required, Bad: e.Bad}
		if !e.Since.IsZero() {
			out.Lane.Earlier = seconds(e.At.Sub(e.Since))
		}
	case *kube.WorkloadState:
		out.Process, out.Workload = e.Pod.Name, &trace.Replica{Phase: string(e.Phase), Detail: text(e.Detail)}
	case *kube.Operation:
		out.Process, out.Operation = e.Client.Pod, c.operation(e)
	default:
		return out, false
	}
	return out, true
}

func seconds(d time.Duration) float64 { return d.Round(time.Microsecond).Seconds() }

func (c *converter) operation(e *kube.Operation) *trace.Operation {
	text := c.secrets.text
	out := &trace.Operation{
		Quorum: text(e.Client.Quorum), Write: e.Write, Key: text(e.Key), Outcome: string(e.Outcome),
		Took: seconds(e.At.Sub(e.Began)), Server: text(e.Server), Error: text(e.Error),
	}
	if e.Value != nil {
		out.Value = new(c.cut(*e.Value))
	}
	return out
}

func (c *converter) error(err error) string {
	if err == nil {
		return ""
	}
	return c.secrets.text(err.Error())
}

func (c *converter) call(e *kube.Call) *trace.Call {
	req := &e.Request
	out := &trace.Call{
		ID: req.Call, Verb: string(req.Verb), Subresource: req.Subresource, Key: c.tables.key(req.Key()), DryRun: req.DryRun,
		Error: c.error(e.Err), Committed: e.Committed, Injected: e.Injected, LostReply: e.LostReply,
	}
	if status := apierrors.APIStatus(nil); errors.As(e.Err, &status) {
		out.Code = status.Status().Code
	}
	switch {
	case req.Verb.IsWrite() && !e.Committed:
		out.Body = c.body(req)
	case !req.Verb.IsWrite() && e.Err == nil:
		out.Answer = c.answer(req.Key(), e.Response.Object, e.Response.Items)
	}
	var selectors []string
	if req.Labels != nil && !req.Labels.Empty() {
		selectors = append(selectors, req.Labels.String())
	}
	if req.Fields != nil && !req.Fields.Empty() {
		selectors = append(selectors, req.Fields.String())
	}
	out.Selector = c.secrets.text(strings.Join(selectors, ","))
	return out
}

func (c *converter) body(req *kube.Request) string {
	if req.Kind.GroupKind() == kube.SecretKind {
		return ""
	}
	body := req.Patch
	if req.Object != nil && len(body) == 0 {
		body, _ = json.Marshal(c.tables.content(req.Key(), req.Object)) // decoded JSON always encodes
	}
	return c.cut(string(body))
}

// cut redacts first, since a cut could leave half a value that no longer matches.
func (c *converter) cut(text string) string {
	if text = c.secrets.text(text); len(text) > maxBody {
		text = strings.ToValidUTF8(text[:maxBody], "") + "…"
	}
	return text
}

func (c *converter) answer(key kube.Key, one client.Object, many []client.Object) trace.Answer {
	if one != nil {
		many = []client.Object{one}
	}
	out := trace.Answer{Count: len(many)}
	for _, obj := range many[:min(len(many), maxItems)] {
		out.Items = append(out.Items, c.tables.object(kube.Key{Kind: key.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}, obj))
	}
	return out
}

func (c *converter) read(e *kube.CacheRead) *trace.CacheRead {
	out := &trace.CacheRead{Verb: string(e.Verb), Key: c.tables.key(e.Key), Answer: c.answer(e.Key, e.Seen, e.Items)}
	out.Selector, out.Count = c.secrets.text(e.Selector), e.Count
	for _, s := range e.Stale {
		out.Stale = append(out.Stale, trace.Staleness{Key: c.tables.key(s.Key), Seen: c.tables.object(s.Key, s.Seen), True: c.tables.object(s.Key, s.True)})
	}
	return out
}

func (c *converter) start(e *kube.ReconcileStart) *trace.Start {
	out := &trace.Start{Controller: e.Controller, Request: strings.TrimPrefix(e.Request.String(), "/"), Inferred: e.Inferred}
	for _, cause := range e.Causes {
		stored := trace.Cause{Type: string(cause.Type), Revision: cause.Revision}
		if cause.Key != (kube.Key{}) {
			stored.Key = c.tables.key(cause.Key)
		}
		out.Causes = append(out.Causes, stored)
	}
	return out
}

func (c *converter) effect(e *kube.Effect) *trace.Effect {
	out := &trace.Effect{Type: string(e.Type), Node: e.Node, Name: c.secrets.text(e.Name), Data: map[string]string{}}
	if e.Pod != nil {
		out.Pod = c.tables.key(kube.Key{Kind: kube.PodKind, Namespace: e.Pod.GetNamespace(), Name: e.Pod.GetName()})
	}
	for k, v := range e.Data {
		out.Data[k] = c.secrets.text(v)
	}
	return out
}
