// Package trace reads and writes what Quorate stores about runs: the trace of one run, and results.json.
// It does not import Kubernetes.
//
// The types are defined, with a comment on each field, in [github.com/quorate-dev/quorate/reports/trace].
// That keeps the reports independent of the harness.
package trace

import (
	"io"

	"github.com/quorate-dev/quorate/reports/trace"
)

// The parts of a trace.
type (
	Trace      = trace.Trace
	KeyRef     = trace.KeyRef
	ObjectRef  = trace.ObjectRef
	Key        = trace.Key
	Object     = trace.Object
	Event      = trace.Event
	Change     = trace.Change
	Answer     = trace.Answer
	Call       = trace.Call
	CacheRead  = trace.CacheRead
	Staleness  = trace.Staleness
	Start      = trace.Start
	Cause      = trace.Cause
	End        = trace.End
	Log        = trace.Log
	Controller = trace.Controller
	Replica    = trace.Replica
	Denial     = trace.Denial
	Operation  = trace.Operation
	Effect     = trace.Effect
	Fault      = trace.Fault
	Step       = trace.Step
	Lane       = trace.Lane
)

// The parts of results.json.
type (
	Results     = trace.Results
	Totals      = trace.Totals
	Tally       = trace.Tally
	Verdict     = trace.Verdict
	Result      = trace.Result
	Violation   = trace.Violation
	Mismatch    = trace.Mismatch
	FaultRecord = trace.FaultRecord
	Coverage    = trace.Coverage
	Code        = trace.Code
	SourceFile  = trace.SourceFile
	Outcome     = trace.Outcome
)

// The version of the format, the invariant name for a missed expectation, the verdicts and the outcomes.
const (
	Version = trace.Version
	Expect  = trace.Expect

	Pass             = trace.Pass
	Fail             = trace.Fail
	Inconclusive     = trace.Inconclusive
	Nondeterministic = trace.Nondeterministic

	Failed    = trace.Failed
	Uncaught  = trace.Uncaught
	Undecided = trace.Undecided
	Caught    = trace.Caught
	Passed    = trace.Passed
)

// Read loads a trace, gzipped or not.
func Read(r io.Reader) (*Trace, error) { return trace.Read(r) }

// Write stores a trace as gzipped JSON.
func Write(w io.Writer, t *Trace) error { return trace.Write(w, t) }

// ReadResults loads a results.json.
func ReadResults(r io.Reader) (*Results, error) { return trace.ReadResults(r) }
