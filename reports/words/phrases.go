package words

// phrases has a phrase for each type of event, named as in the trace's JSON, and the phrases that those use.
//
// An event's facts are its own fields, and those of these that apply:
//
//	object, kind, isEvent   the object's name, its kind with its group, and whether it is a Kubernetes Event
//	before, after           the two states of a change
//	oldState, newState      the "state" phrase for each, if the two differ
//	edits                   the fields that a change or a step edited
//	request                 the call or the read
//	failed, isWrite         what sort of call it is
//	stale, moreStale        the first object that was out of date, and how many others were
//	duration                the delay of a requeue, or how long a client's operation took
//	hasValue                whether a client's key exists
//	fields                  a log line's keys and values
//	tookEffect              whether a fault took effect at any time
//	bursts                  whether the operator is a binary
//	controllerName          what to call an operator that has no process name, if anything
var phrases = map[string][]Rule{
	"change": {
		{When: "!change.actor=controller", Tag: "cluster", Text: "[{change.actor}|someone] {@commit}"},
		{When: "isEvent", Tag: "event", Text: "[{process} |{controllerName} ]{@commit}"},
		{Tag: "write", Tone: "info", Text: "[{process} |{controllerName} ]{@commit}"},
	},
	"commit": {
		{When: "isEvent after", Text: "reported {after.type} {after.reason}: [{after.note}|{after.message}]"},
		{When: "!before", Text: "created {object}[ on {after.spec.nodeName}]"},
		{When: "kind=Pod change.subresource=eviction !after", Text: "evicted {object}"},
		{When: "!after", Text: "removed {object}"},
		{When: "kind=Pod change.subresource=eviction after.metadata.deletionTimestamp !before.metadata.deletionTimestamp", Text: "evicted {object}"},
		{When: "after.metadata.deletionTimestamp !before.metadata.deletionTimestamp", Text: "deleted {object}, which began terminating"},
		{When: "kind=Node after.spec.unschedulable !before.spec.unschedulable", Text: "cordoned {object}"},
		{When: "kind=Node before.spec.unschedulable !after.spec.unschedulable", Text: "uncordoned {object}"},
		{Text: "changed {object}[: {oldState} → {newState}|: {edits}]"},
	},
	"call": {
		{When: "call.lostReply", Tag: "lost reply", Tone: "fault.lost", Text: "{@request} was carried out, but the caller was told: {call.error}"},
		{When: "failed call.injected", Tag: "injected", Tone: "bad", Text: "{@request}: {call.error}"},
		{When: "failed", Tag: "refused", Tone: "bad", Text: "{@request}: {call.error}"},
		{When: "!isWrite", Tag: "live read", Text: "{@found}"},
		{When: "call.committed", Tag: "write", Tone: "info", Text: "{@request}"},
		{Tag: "no-op", Text: "{@request} changed nothing"},
	},
	"read": {
		{When: "stale", Tag: "stale read", Tone: "warn", Text: "{@request}: out of date on {stale}[, and {moreStale} more]"},
		{Tag: "cache read", Text: "{@found}"},
	},
	"found":   {{Text: "{@request}: [{request.count}|0] found"}},
	"request": {{When: "request.dryRun", Text: "[{process} ]{@verb} (dry run)"}, {Text: "[{process} ]{@verb}"}},
	"verb": {
		{When: "request.subresource=eviction", Text: "evict {object}"},
		{Text: "{request.verb} {object}[ ({request.subresource})][ where {request.selector}]"},
	},
	"start": {
		{When: "start.inferred", Tag: "burst", Text: "calls by {process}[, first about {start.request}]"},
		{Tag: "reconcile", Text: "{start.controller} {start.request}"},
	},
	"end": {
		{When: "end.panic", Tag: "returned", Tone: "bad", Text: "panicked: {end.panic}"},
		{When: "end.error", Tag: "returned", Tone: "bad", Text: "failed: {end.error}"},
		{When: "bursts", Tag: "returned", Text: "its last call succeeded"},
		{When: "end.requeueAfter", Tag: "returned", Text: "requeue after {duration}"},
		{When: "end.requeue", Tag: "returned", Text: "requeue with backoff"},
		{Tag: "returned", Text: "done, with no requeue"},
	},
	"log": {
		{When: "log.isError", Tag: "error log", Tone: "bad", Text: "[{process}: ]{log.message}{fields}"},
		{Tag: "log", Text: "[{process}: ]{log.message}{fields}"},
	},
	"controller": {
		{When: "controller.up", Tag: "process", Text: "the operator is up"},
		{When: "bursts", Tag: "process", Tone: "bad", Text: "no replica of the operator can act[: {controller.panic}]"},
		{Tag: "process", Tone: "bad", Text: "the operator is down[: {controller.panic}]"},
	},
	"replica":  phases("replica"),
	"workload": phases("workload"),
	"denial": {
		{Tag: "denied", Tone: "bad", Text: "RBAC did not let {user} {denial.verb} {denial.resource}[ {denial.name}][ in {denial.namespace}]"},
	},
	"operation": {
		{When: "operation.outcome=ok operation.write", Tag: "client", Text: "{process} wrote {@value} to {@key}, in {duration}"},
		{When: "operation.outcome=ok", Tag: "client", Text: "{process} read {@value} from {@key}, in {duration}"},
		{When: "!operation.write", Tag: "client", Tone: "bad", Text: "{process} could not read {@key}[: {operation.error}]"},
		{When: "operation.outcome=unknown", Tag: "client", Tone: "bad", Text: "{process} could not write {@value} to {@key}, and it may yet take effect[: {operation.error}]"},
		{Tag: "client", Tone: "bad", Text: "{process} could not write {@value} to {@key}[: {operation.error}]"},
	},
	"value": {{When: "hasValue", Text: "“{operation.value}”"}, {Text: "nothing"}},
	"key":   {{Text: "{operation.key}[ on {operation.server}]"}},
	"effect": {
		{When: "@disruption", Tag: "machine", Tone: "warn", Text: "{effect.node} {@disruption}[ {effect.name}]"},
		{Tag: "machine", Text: "{effect.node} reported {effect.type}[ {effect.name}]"},
	},
	"disruption": {
		{When: "effect.type=PowerOff", Text: "went down"},
		{When: "effect.type=PowerOn", Text: "came back up"},
		{When: "effect.type=Pause", Text: "was paused"},
		{When: "effect.type=Resume", Text: "was resumed"},
		{When: "effect.type=Reboot", Text: "was rebooted"},
		{When: "effect.type=RestartService", Text: "restarted the service"},
		{When: "effect.type=RestartStaticPod", Text: "restarted the static pod"},
	},
	"fault": {
		{When: "fault.phase=bit", Tag: "fault", Tone: "fault", Text: "took effect: [{fault.detail}|{fault.action}]"},
		{When: "fault.phase=healed", Tag: "healed", Tone: "good", Text: "[{fault.detail}|{fault.action}]"},
		{When: "tookEffect", Tag: "fault", Tone: "fault", Text: "[{fault.detail}|{fault.action}]"},
		{Tag: "fault", Tone: "fault", Text: "[{fault.detail}|{fault.action}] (had no effect)"},
	},
	"step": {{Tag: "step", Text: "[{step.detail}|{step.action}][: {edits}]"}},
	"lane": {{When: "lane.bad", Tag: "{lane.group}", Tone: "bad", Text: "{@laneState}"}, {Tag: "{lane.group}", Text: "{@laneState}"}},
	"laneState": {
		{When: "lane.group=quorum", Text: "{lane.name} is {lane.state}, with [{lane.value}|0] available and [{lane.required}|0] needed"},
		{When: "lane.group=config lane.state=differs", Text: "ConfigMap {lane.name} differs from its spec"},
		{When: "lane.group=config", Text: "ConfigMap {lane.name}: [{lane.state}|idle]"},
		{When: "lane.group=clients lane.earlier", Text: "clients of {lane.name} have had [{lane.state}|no store]"},
		{When: "lane.group=clients lane.state", Text: "clients of {lane.name} are served"},
		{When: "lane.group=clients", Text: "clients of {lane.name} have no store"},
		{When: "lane.group=leader", Text: "[{lane.state} leads|no client knew who led] {lane.name}"},
		{Text: "{lane.name}: [{lane.state}|idle]"},
	},
	"violation": {{Tag: "violation", Tone: "bad", Text: "{finding.invariant}[: {finding.message}]"}},
	"loss":      {{Tag: "loss", Tone: "warn", Text: "not the controller's doing: {finding.message}"}},
	"unknown":   {{Tag: "other", Text: "an event that this version cannot show"}},

	// The facts of a state are the object, its kind, and whether it has a Ready condition (hasReady) that is true (ready).
	// Where the page sets two states side by side, it adds inFull, and the object's data or conditions as content.
	"state": {
		{When: "!object", Text: "does not exist"},
		{When: "object.metadata.deletionTimestamp", Text: "[{@status}, ]terminating"},
		{Text: "{@status}"},
	},
	"status": {
		{When: "kind=Node object.spec.unschedulable", Text: "{@ready}, cordoned"},
		{When: "kind=Node inFull", Text: "{@ready}, not cordoned"},
		{When: "kind=Node", Text: "{@ready}"},
		{When: "kind=Pod object.status.phase=Running", Text: "Running, {@ready}"},
		{When: "kind=PodDisruptionBudget.policy", Text: "disruptions allowed: [{object.status.disruptionsAllowed}|(unset)]"},
		{When: "object.status.phase", Text: "{object.status.phase}"},
		{When: "content", Text: "{content}"},
		{When: "hasReady", Text: "{@ready}"},
	},
	"ready": {{When: "ready", Text: "ready"}, {Text: "not ready"}},
}

// phases words the life of a process, for the event's field of that name.
func phases(field string) []Rule {
	detail := "{" + field + ".detail}"
	rule := func(phase, tone, text string) Rule {
		return Rule{When: field + ".phase=" + phase, Tag: field, Tone: tone, Text: "{process} " + text}
	}
	return []Rule{
		rule("started", "", "started[ from "+detail+"]"),
		rule("leads", "good", "took "+detail+", and leads"),
		rule("stopping", "warn", "was told to stop[, because "+detail+"]"),
		rule("panicked", "bad", "panicked: "+detail),
		rule("exited", "bad", "ended[: "+detail+"]"),
		rule("paused", "fault", "was paused"),
		rule("resumed", "", "was resumed"),
		rule("isolated", "fault", "was cut off from the API server"),
		rule("reconnected", "", "can reach the API server again"),
		{Tag: field, Text: "{process} {" + field + ".phase}[: " + detail + "]"},
	}
}
