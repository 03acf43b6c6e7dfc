package trace

// Event is one thing that happened. Exactly one of its pointers is set.
type Event struct {
	// At is in seconds from time zero, and negative during set-up.
	At float64 `json:"at"`
	// Reconcile is the reconcile that it belongs to, if any.
	Reconcile int64 `json:"reconcile,omitempty"`
	// Process is the pod of the binary that the event comes from. User is the identity with which that binary made a call.
	Process string `json:"process,omitempty"`
	User    string `json:"user,omitempty"`

	Change     *Change     `json:"change,omitempty"`
	Call       *Call       `json:"call,omitempty"`
	Read       *CacheRead  `json:"read,omitempty"`
	Start      *Start      `json:"start,omitempty"`
	End        *End        `json:"end,omitempty"`
	Log        *Log        `json:"log,omitempty"`
	Controller *Controller `json:"controller,omitempty"`
	Effect     *Effect     `json:"effect,omitempty"`
	Fault      *Fault      `json:"fault,omitempty"`
	Step       *Step       `json:"step,omitempty"`
	Lane       *Lane       `json:"lane,omitempty"`
	Replica    *Replica    `json:"replica,omitempty"`
	Denial     *Denial     `json:"denial,omitempty"`
	// Workload is a state change of a process that is not the operator: "started", "stopping" or "exited".
	Workload  *Replica   `json:"workload,omitempty"`
	Operation *Operation `json:"operation,omitempty"`
}

// Change is one write that the API server committed.
type Change struct {
	Actor       string    `json:"actor,omitempty"`
	Call        int64     `json:"call,omitempty"`
	Verb        string    `json:"verb,omitempty"`
	Subresource string    `json:"subresource,omitempty"`
	Key         KeyRef    `json:"key"`
	Old         ObjectRef `json:"old,omitempty"`
	New         ObjectRef `json:"new,omitempty"`
	Revision    uint64    `json:"revision"`
}

// Answer is what a read returned.
type Answer struct {
	Selector string `json:"selector,omitempty"`
	Count    int    `json:"count,omitempty"`
	// Items are the objects. Only the first items of a long list are kept.
	Items []ObjectRef `json:"items,omitempty"`
}

// Call is a finished call of the controller to the API server. It follows its Changes.
type Call struct {
	ID          int64  `json:"id,omitempty"`
	Verb        string `json:"verb"`
	Subresource string `json:"subresource,omitempty"`
	Key         KeyRef `json:"key"`
	Answer
	// Body is what a write sent. It is kept only when no Change shows its outcome.
	Body   string `json:"body,omitempty"`
	DryRun bool   `json:"dryRun,omitempty"`
	// Error and Code, an HTTP status, are what the controller was told.
	Error string `json:"error,omitempty"`
	Code  int32  `json:"code,omitempty"`
	// Committed is set when the call changed something, even with an Error.
	Committed bool `json:"committed,omitempty"`
	// Injected is true if a fault caused the Error. The server carried out the call if LostReply is true, and otherwise
	// never received it.
	Injected  bool `json:"injected,omitempty"`
	LostReply bool `json:"lostReply,omitempty"`
}

// CacheRead is a read that the controller's cache answered.
type CacheRead struct {
	Verb string `json:"verb"`
	Key  KeyRef `json:"key"`
	Answer
	Stale []Staleness `json:"stale,omitempty"`
}

// Staleness is one object that was out of date in a cache.
type Staleness struct {
	Key  KeyRef    `json:"key"`
	Seen ObjectRef `json:"seen,omitempty"`
	True ObjectRef `json:"true,omitempty"`
}

// Start is the beginning of a reconcile.
type Start struct {
	Controller string  `json:"controller"`
	Request    string  `json:"request"`
	Causes     []Cause `json:"causes,omitempty"`
	// Inferred is true for a burst of a binary's calls, which stands in for a reconcile. Request is then the object of the
	// first call.
	Inferred bool `json:"inferred,omitempty"`
}

// Cause is one reason for a reconcile: "watch", "requeue", "backoff" or "other".
type Cause struct {
	Type     string `json:"type"`
	Key      KeyRef `json:"key,omitempty"`
	Revision uint64 `json:"revision,omitempty"`
}

// End is what a reconcile returned. A reconcile that a crash cut short has no End.
type End struct {
	Requeue bool `json:"requeue,omitempty"`
	// RequeueAfter is in seconds.
	RequeueAfter float64 `json:"requeueAfter,omitempty"`
	Error        string  `json:"error,omitempty"`
	Panic        string  `json:"panic,omitempty"`
	Stack        string  `json:"stack,omitempty"`
}

// Log is a line that the controller logged.
type Log struct {
	IsError bool   `json:"isError,omitempty"`
	Message string `json:"message"`
	// Fields alternates keys and values.
	Fields []string `json:"fields,omitempty"`
}

// Controller says that the controller's process started or died.
type Controller struct {
	Up    bool   `json:"up"`
	Panic string `json:"panic,omitempty"`
	Stack string `json:"stack,omitempty"`
}

// Replica is a state change of a binary's process: "started", "leads", "stopping", "panicked", "exited", "paused",
// "resumed", "isolated" or "reconnected".
type Replica struct {
	Phase string `json:"phase"`
	// Detail depends on the phase: the image, the Lease, the reason for stopping, the panic's value, or how the process
	// ended.
	Detail string `json:"detail,omitempty"`
	Stack  string `json:"stack,omitempty"`
}

// Denial is a binary's request that RBAC refused.
type Denial struct {
	Verb string `json:"verb"`
	// Resource is as in "deployments.apps/scale", or the path of a URL.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Message   string `json:"message"`
}

// Operation is a client's read or write that has ended.
type Operation struct {
	Quorum string `json:"quorum"`
	Write  bool   `json:"write,omitempty"`
	Key    string `json:"key"`
	// Value is what was written or read, and is left out for a key that is absent.
	Value *string `json:"value,omitempty"`
	// Outcome is "ok", "failed" or "unknown".
	Outcome string `json:"outcome"`
	// Took is in seconds.
	Took   float64 `json:"took"`
	Server string  `json:"server,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// Effect is something that happened on a machine, unseen by the API server.
type Effect struct {
	Type string            `json:"type"`
	Node string            `json:"node"`
	Pod  KeyRef            `json:"pod,omitempty"`
	Name string            `json:"name,omitempty"`
	Data map[string]string `json:"data,omitempty"`
}

// Fault is a phase of an injected fault: "began", "bit" (it first took effect) or "healed".
type Fault struct {
	Phase string `json:"phase"`
	// ID is the index of the step that injected it.
	ID     int    `json:"id"`
	Action string `json:"action"`
	Detail string `json:"detail"`
	Node   string `json:"node,omitempty"`
}

// Step says that a scenario's step fired.
type Step struct {
	ID     int    `json:"id"`
	Action string `json:"action"`
	Detail string `json:"detail"`
}

// Lane is the state of a row of the timeline, from now until its next Lane.
type Lane struct {
	// Group is "quorum", "member", "config", "stage", "clients" or "leader".
	Group string `json:"group"`
	Name  string `json:"name"`
	State string `json:"state,omitempty"`
	// Value and Required are a quorum's available and needed members.
	Value    int  `json:"value,omitempty"`
	Required int  `json:"required,omitempty"`
	Bad      bool `json:"bad,omitempty"`
	// Earlier is how many seconds before its event the state began.
	Earlier float64 `json:"earlier,omitempty"`
}
