package trace

// Outcome is a run's verdict compared with what was expected of the run. Worse outcomes sort first.
type Outcome int

const (
	// Failed means that a controller which should pass violated something.
	Failed Outcome = iota
	// Uncaught means that a known-bad controller did not violate the invariant that it should.
	Uncaught
	// Undecided means that the run was inconclusive or nondeterministic.
	Undecided
	// Caught means that a known-bad controller violated the invariant that it should.
	Caught
	// Passed means that a controller which should pass violated nothing.
	Passed
)

// Outcome classifies the run.
func (r *Result) Outcome() Outcome {
	switch {
	case r.Verdict != Pass && r.Verdict != Fail:
		return Undecided
	case r.Catches != "" && r.Verdict == Fail && r.Violates(r.Catches):
		return Caught
	case r.Catches != "":
		return Uncaught
	case r.Verdict == Fail:
		return Failed
	}
	return Passed
}

// AsExpected reports whether the run passed, or caught a known-bad controller.
func (r *Result) AsExpected() bool { return r.Outcome() >= Caught }
