package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// expectations judges a scenario's own `expect` list.
type expectations struct {
	run  *run
	list []*expectation
}

type expectation struct {
	*scenario.Expectation
	number int
	check  *check.Check
	// evaluatedOnObject is set once the check has been evaluated on an object without an error.
	evaluatedOnObject bool
	// existed is set once an object for the check has existed.
	existed bool
	// decided is set when nothing later can change the outcome.
	decided bool
}

func newExpectations(j *Judge) (*expectations, error) {
	all := &expectations{}
	s := j.config.Scenario
	if len(s.Expect) == 0 {
		return all, nil
	}
	all.run = j.newRun(trace.Expect)
	for i := range s.Expect {
		spec := s.Expect[i].Check()
		if spec == nil {
			return nil, fmt.Errorf("expectation %d of scenario %s has no check", i+1, s.Name())
		}
		compiled, err := check.Compile(*spec, j.config.Catalog, j.config.Operator.Packaged)
		if err != nil {
			return nil, fmt.Errorf("compiling expectation %d of scenario %s: %w", i+1, s.Name(), err)
		}
		all.list = append(all.list, &expectation{Expectation: &s.Expect[i], number: i + 1, check: compiled})
	}
	all.run.OnEvent(func(event kube.Event) {
		if _, ok := event.(*kube.TimeZero); ok {
			all.start()
		}
	})
	j.onChange = append(j.onChange, func(c *kube.Change) {
		for _, e := range all.list {
			if j.started && e.check.Concerns(c.Key) {
				all.evaluate(e, c.New != nil)
			}
		}
	})
	return all, nil
}

func (all *expectations) start() {
	all.run.Tested()
	for _, e := range all.list {
		all.evaluate(e, false)
		if e.Eventually != nil && e.Within > 0 {
			all.run.After(e.Within, func() {
				if !e.decided {
					all.fail(e, fmt.Sprintf("did not hold within %s", e.Within))
				}
			})
		}
	}
}

func (all *expectations) holds(e *expectation) bool {
	holds, _ := e.check.Eval(all.run.Reader)
	return holds
}

// evaluate runs a check. It does so even when the answer is not needed yet, until the check has once been evaluated
// without an error.
func (all *expectations) evaluate(e *expectation, hasObject bool) {
	if e.evaluatedOnObject && (e.decided || e.AtEnd != nil) {
		return
	}
	holds, evaluated := e.check.Eval(all.run.Reader)
	e.evaluatedOnObject, e.existed = e.evaluatedOnObject || evaluated && hasObject, e.existed || evaluated || hasObject
	switch {
	case e.decided:
	case e.Always != nil && !holds:
		all.fail(e, "should always hold, and does not")
	case e.Never != nil && holds:
		all.fail(e, "should never hold, and does")
	case e.Eventually != nil && holds:
		e.decided = true
	}
}

func (all *expectations) fail(e *expectation, how string) {
	e.decided = true
	spec := e.Check()
	finding := plugin.Finding{
		Message:    fmt.Sprintf("Expectation %d %s (%s).", e.number, how, e.check),
		Cause:      e.cause(),
		Mismatches: e.check.Mismatches(all.run.Reader, e.Never == nil),
	}
	if e.Pos.File != "" {
		finding.Details = append(finding.Details, "It is written at "+e.Pos.String()+".")
	}
	if err := e.check.Err(); err != nil {
		finding.Details = append(finding.Details, "The check could not be evaluated: "+err.Error())
	}
	if spec.Name != "" {
		key := kube.Key{Kind: e.check.Kind, Namespace: spec.Namespace, Name: spec.Name}
		finding.Objects = []kube.Key{key}
	}
	all.run.Fail(finding)
}

func (e *expectation) cause() string { return fmt.Sprintf("expectation %d", e.number) }

func (all *expectations) met() bool {
	for _, e := range all.list {
		if e.Eventually != nil && !e.decided || e.AtEnd != nil && !all.holds(e) {
			return false
		}
	}
	return true
}

// finish judges the expectations that wait for the end of the run. It returns the reason if there can be no verdict.
func (all *expectations) finish() (inconclusive string) {
	var reasons []string
	for _, e := range all.list {
		j := all.run.judge
		switch {
		case e.AtEnd != nil && !all.holds(e):
			all.fail(e, "does not hold at the end")
		case e.Eventually == nil || e.decided:
		case e.Within > 0:
			reasons = append(reasons, fmt.Sprintf("the run ended after %s, before the %s of expectation %d had passed", j.now.Sub(j.zero), e.Within, e.number))
		default:
			all.fail(e, "never held")
		}
		// The author may intend the object never to exist, or may have misspelt its name.
		if e.Never != nil && !e.existed {
			j.findings.Notes = append(j.findings.Notes, fmt.Sprintf("Expectation %d holds only because its object never existed (%s).", e.number, e.check))
		}
		if err := e.check.Broken(); err != nil {
			all.withdraw(e)
			reasons = append(reasons, fmt.Sprintf("the check of expectation %d (%s) could never be evaluated: %v", e.number, e.check, err))
		}
	}
	return strings.Join(reasons, "; ")
}

// withdraw removes the violation of an expectation whose check could never be evaluated.
func (all *expectations) withdraw(e *expectation) {
	found := &all.run.judge.findings
	found.Violations = slices.DeleteFunc(found.Violations, func(v trace.Violation) bool {
		return v.Invariant == trace.Expect && v.Cause == e.cause()
	})
}
