package trace

// Verdict is the outcome of a run.
type Verdict string

// The verdicts.
const (
	Pass             Verdict = "pass"
	Fail             Verdict = "fail"
	Inconclusive     Verdict = "inconclusive"
	Nondeterministic Verdict = "nondeterministic"
)

// Result is one run, as results.json lists it.
type Result struct {
	Scenario   string      `json:"scenario"`
	Controller string      `json:"controller"`
	Backend    string      `json:"backend"`
	Seed       int64       `json:"seed"`
	Verdict    Verdict     `json:"verdict"`
	Violations []Violation `json:"violations"`
	// Reason says why there is no verdict.
	Reason string `json:"reason,omitempty"`
	// Catches is the invariant that this known-bad controller is meant to violate.
	Catches          string         `json:"catches,omitempty"`
	Digest           string         `json:"digest"`
	SimulatedSeconds float64        `json:"simulatedSeconds"`
	WallSeconds      float64        `json:"wallSeconds"`
	Reconciles       int            `json:"reconciles"`
	Writes           int            `json:"writes"`
	Reboots          map[string]int `json:"reboots"`
	Faults           []FaultRecord  `json:"faults,omitempty"`
	Invariants       []Coverage     `json:"invariants,omitempty"`
	// Bursts is set when Reconciles counts the bursts of a binary's calls.
	Bursts bool `json:"bursts,omitempty"`
	// Losses are harm that was not the controller's doing. They do not fail the run.
	Losses []Violation `json:"losses,omitempty"`
	Notes  []string    `json:"notes,omitempty"`
	// Replay is the shell command that repeats the run.
	Replay string `json:"replay,omitempty"`
	// Unlisted counts the campaign's other runs that failed in the same way. They are not listed separately.
	Unlisted int `json:"unlisted,omitempty"`
	// Report, Trace, Reproducer and Plan are paths under the output folder. Plan is the page of a rehearsal.
	Report     string `json:"report,omitempty"`
	Trace      string `json:"trace,omitempty"`
	Reproducer string `json:"reproducer,omitempty"`
	Plan       string `json:"plan,omitempty"`
}

// Expect takes the place of an invariant's name when one of the scenario's own expectations was missed.
const Expect = "Expect"

// Violation is one breach of an invariant, or of a scenario's own expectation.
type Violation struct {
	Invariant string  `json:"invariant"`
	AtSeconds float64 `json:"atSeconds"`
	// Message is a plain sentence that names the objects.
	Message string `json:"message"`
	// Cause is a short phrase without names or times. Violations with the same invariant and cause are grouped.
	Cause string `json:"cause,omitempty"`
	// Subject names the one thing that the violation is about, such as a quorum, if its invariant says so.
	Subject string `json:"subject,omitempty"`
	// Revision is the write that caused the violation, and Reconcile is the reconcile that made the write, if known.
	Revision  uint64 `json:"revision,omitempty"`
	Reconcile int64  `json:"reconcile,omitempty"`
	// Objects are the objects concerned, as "Pod data/zk-0".
	Objects []string `json:"objects,omitempty"`
	// Details are further lines, such as a stack or a difference.
	Details []string `json:"details,omitempty"`
	// Mismatches are the values that were not as they should have been.
	Mismatches []Mismatch `json:"mismatches,omitempty"`
	// Chief marks the violation under which a campaign counted the run.
	Chief bool `json:"chief,omitempty"`
}

// Mismatch pairs a value that was found with the value that was wanted.
type Mismatch struct {
	// Object is as in Violation.Objects, and is empty if Field is about a whole list.
	Object string `json:"object,omitempty"`
	Field  string `json:"field"`
	// Found is a value in JSON, or words in brackets such as "(unset)". Wanted may also be a bound, as "at least 3".
	Found  string `json:"found"`
	Wanted string `json:"wanted"`
}

// String gives the mismatch as a line of text.
func (m Mismatch) String() string {
	if m.Object != "" {
		m.Field = m.Object + ": " + m.Field
	}
	return m.Field + ": found " + m.Found + ", wanted " + m.Wanted
}

// FaultRecord says whether an injected fault changed anything.
type FaultRecord struct {
	Action     string `json:"action"`
	Detail     string `json:"detail"`
	TookEffect bool   `json:"bit"`
}

// Coverage says whether a run put an invariant to the test.
type Coverage struct {
	Name   string `json:"name"`
	Tested bool   `json:"tested"`
}

// Violates reports whether the run violated the named invariant.
func (r *Result) Violates(invariant string) bool {
	for i := range r.Violations {
		if r.Violations[i].Invariant == invariant {
			return true
		}
	}
	return false
}
