package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// briefValue and fullValue are how many characters of a value are shown in a summary and in a detailed view.
const briefValue, fullValue = 60, 400

func (r *Run) line(n int, length int) string {
	e := &r.Events[n]
	tag, text := r.words(n)
	if e.Reconcile != 0 {
		text = fmt.Sprintf("#%d %s", e.Reconcile, text)
	}
	if e.Log == nil || length > 0 {
		text = flat(text)
	}
	if length > 0 {
		text = clip(text, length)
	}
	return Line(e.At, tag, text)
}

func (r *Run) words(n int) (tag, text string) {
	switch e := &r.Events[n]; {
	case e.Change != nil:
		return r.changeWords(e)
	case e.Call != nil:
		return r.callWords(e)
	case e.Read != nil:
		return r.readWords(e.Read)
	case e.Start != nil:
		return r.startWords(e)
	case e.End != nil:
		return "returned", r.returned(e.End)
	case e.Log != nil:
		return LogWords(e.Process, e.Log)
	case e.Controller != nil && e.Controller.Up:
		return "process", "the operator is up"
	case e.Controller != nil:
		return "process", sentence("the operator is down", e.Controller.Panic)
	case e.Effect != nil:
		return "machine", strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Effect.Node, machineWords(e.Effect.Type), e.Effect.Name))
	case e.Fault != nil:
		return r.faultWords(e.Fault)
	case e.Step != nil:
		return "step", cmp.Or(e.Step.Detail, e.Step.Action) + r.editOfStep(n)
	case e.Lane != nil && e.Lane.Group == "quorum":
		return "quorum", fmt.Sprintf("%s is %s, with %d available and %d needed", e.Lane.Name, e.Lane.State, e.Lane.Value, e.Lane.Required)
	case e.Lane != nil:
		return e.Lane.Group, e.Lane.Name + ": " + cmp.Or(e.Lane.State, "idle")
	case e.Replica != nil:
		return "replica", sentence(e.Process+" "+e.Replica.Phase, e.Replica.Detail)
	case e.Workload != nil:
		return "workload", sentence(e.Process+" "+e.Workload.Phase, e.Workload.Detail)
	case e.Denial != nil:
		return "denied", e.Denial.Message
	case e.Operation != nil:
		o, verb := e.Operation, map[bool]string{true: "write", false: "read"}
		return "client", sentence(fmt.Sprintf("%s: %s of %s = %s, %s", e.Process, verb[o.Write], o.Key, ptr.Deref(o.Value, "(nothing)"), o.Outcome), o.Error)
	}
	return "other", "an event that this version cannot show"
}

func sentence(claim, detail string) string { return strings.TrimSuffix(claim+": "+detail, ": ") }

// LogWords gives a log line a tag and a text.
func LogWords(process string, l *trace.Log) (tag, text string) {
	var out strings.Builder
	if process != "" {
		out.WriteString(process + ": ")
	}
	out.WriteString(l.Message)
	for i := 0; i+1 < len(l.Fields); i += 2 {
		value := l.Fields[i+1]
		if value == "" || strings.Contains(value, " ") && !strings.ContainsAny(value, "\n\"") {
			value = strconv.Quote(value)
		}
		out.WriteString(" " + l.Fields[i] + "=" + value)
	}
	if l.IsError {
		return "error log", out.String()
	}
	return "log", out.String()
}

func (r *Run) changeWords(e *trace.Event) (tag, text string) {
	c := e.Change
	switch {
	case c.Actor != kube.ActorController:
		return "cluster", cmp.Or(c.Actor, "someone") + " " + r.describeChange(c)
	case r.key(c.Key).Kind.Kind == "Event":
		tag = "event"
	default:
		tag = "write"
	}
	return tag, strings.TrimSpace(e.Process + " " + r.describeChange(c))
}

// describeChange says what a commit did, as "cordoned Node cp-2".
func (r *Run) describeChange(c *trace.Change) string {
	key, before, after := r.key(c.Key), r.Object(c.Old), r.Object(c.New)
	began := func(path ...string) bool {
		return leadup.ValueAt(before, path...) == nil && leadup.ValueAt(after, path...) != nil
	}
	switch {
	case key.Kind.Kind == "Event" && after != nil:
		return fmt.Sprintf("reported %s %s: %s", leadup.TextAt(after, "type"), leadup.TextAt(after, "reason"), cmp.Or(leadup.TextAt(after, "note"), leadup.TextAt(after, "message")))
	case before == nil:
		return strings.TrimSuffix(fmt.Sprintf("created %s on %s", key, leadup.TextAt(after, "spec", "nodeName")), " on ")
	case c.Subresource == "eviction" && key.Kind == kube.PodKind && (after == nil || began("metadata", "deletionTimestamp")):
		return "evicted " + key.String()
	case after == nil:
		return "removed " + key.String()
	case began("metadata", "deletionTimestamp"):
		return fmt.Sprintf("deleted %s, which began terminating", key)
	case key.Kind == kube.NodeKind && began("spec", "unschedulable"):
		return "cordoned " + key.String()
	case r.Summary(c.Old) != r.Summary(c.New) && r.Summary(c.Old) != "" && r.Summary(c.New) != "":
		return fmt.Sprintf("changed %s: %s → %s", key, r.Summary(c.Old), r.Summary(c.New))
	}
	return "changed " + key.String() + r.edits(c)
}

func (r *Run) edits(c *trace.Change) string {
	found := differences(r.Object(c.Old), r.Object(c.New))
	if len(found) == 0 {
		return ""
	}
	return ": " + found[0].text(briefValue) + andMore(len(found)-1)
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", n)
}

// editOfStep describes what a step changed in an existing object.
func (r *Run) editOfStep(n int) string {
	step := &r.Events[n]
	for _, e := range r.Events[n+1 : min(n+50, len(r.Events))] {
		if e.Step != nil || e.At > step.At+1 || step.Step.Action == "delete" {
			break
		}
		// A fault's changes have the same actor as a step's, and may come just after the step.
		if c := e.Change; c != nil && c.Actor == kube.ActorScenario && step.Step.Detail == step.Step.Action+" "+r.name(c.Key) {
			if c.Old == 0 || c.New == 0 {
				break
			}
			return r.edits(c)
		}
	}
	return ""
}

func (r *Run) callWords(e *trace.Event) (tag, text string) {
	c := e.Call
	text = strings.TrimSpace(e.Process + " " + r.request(c.Verb, c.Key, c.Selector))
	if c.Subresource != "" {
		text += " (" + c.Subresource + ")"
	}
	switch {
	case c.LostReply:
		return "lost reply", fmt.Sprintf("%s was carried out, but the caller was told: %s", text, c.Error)
	case leadup.IsFailure(c) && c.Injected:
		return "injected", sentence(text, c.Error)
	case leadup.IsFailure(c):
		return "refused", sentence(text, c.Error)
	case !kube.Verb(c.Verb).IsWrite():
		return "live read", fmt.Sprintf("%s: %d found", text, c.Count)
	case c.Committed:
		return "call", text
	}
	return "no-op", text + " changed nothing"
}

func (r *Run) request(verb string, key trace.KeyRef, selector string) string {
	return strings.TrimSuffix(verb+" "+r.name(key)+" where "+selector, " where ")
}

func (r *Run) readWords(read *trace.CacheRead) (tag, text string) {
	text = r.request(read.Verb, read.Key, read.Selector)
	if len(read.Stale) == 0 {
		return "cache read", fmt.Sprintf("%s: %d found", text, read.Count)
	}
	return "stale read", fmt.Sprintf("%s: out of date on %s%s", text, r.name(read.Stale[0].Key), andMore(len(read.Stale)-1))
}

func (r *Run) startWords(e *trace.Event) (tag, text string) {
	if e.Start.Inferred {
		return "burst", sentence("calls by "+e.Process, e.Start.Request)
	}
	var causes []string
	for _, c := range e.Start.Causes {
		if cause := strings.TrimSpace(c.Type + " " + r.name(c.Key)); len(causes) < 4 && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return "reconcile", strings.TrimSuffix(fmt.Sprintf("%s %s, woken by %s", e.Start.Controller, e.Start.Request, strings.Join(causes, ", ")), ", woken by ")
}

func (r *Run) returned(end *trace.End) string {
	switch {
	case end.Panic != "":
		return "panicked: " + end.Panic
	case end.Error != "":
		return "failed: " + end.Error
	case r.Result.Bursts:
		return "its last call succeeded"
	case end.RequeueAfter > 0:
		return "requeue after " + time.Duration(end.RequeueAfter*float64(time.Second)).Round(time.Millisecond).String()
	case end.Requeue:
		return "requeue with backoff"
	}
	return "done, with no requeue"
}

func machineWords(effect string) string {
	return cmp.Or(map[kube.EffectType]string{
		kube.EffectPowerOff: "went down", kube.EffectPowerOn: "came back up", kube.EffectPause: "was paused", kube.EffectResume: "was resumed",
		kube.EffectReboot: "was rebooted", kube.EffectRestartService: "restarted the service", kube.EffectRestartStaticPod: "restarted the static pod",
	}[kube.EffectType(effect)], "reported "+effect)
}

func (r *Run) faultWords(f *trace.Fault) (tag, text string) {
	text = cmp.Or(f.Detail, f.Action)
	switch {
	case f.Phase == string(kube.FaultTookEffect):
		return "fault", "took effect: " + text
	case f.Phase == string(kube.FaultHealed):
		return "healed", text
	case !r.TookEffect[f.ID]:
		text += " (had no effect)"
	}
	return "fault", text
}
