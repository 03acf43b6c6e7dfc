package reports_test

import "github.com/quorate-dev/quorate/reports/trace"

// failoverTrace has a leader that is paused, and writes after another has taken over.
func failoverTrace(text string) *trace.Trace {
	replica := func(at float64, process, phase, detail string) trace.Event {
		return trace.Event{At: at, Process: process, Replica: &trace.Replica{Phase: phase, Detail: detail}}
	}
	return &trace.Trace{
		Result: trace.Result{Scenario: "failover", Controller: "binary", Verdict: trace.Pass, SimulatedSeconds: 60, Bursts: true},
		Keys:   []trace.Key{{Kind: "Pod", Name: "db-0"}},
		Events: []trace.Event{
			replica(0, "a", "started", "image"), replica(0, "b", "started", "image"), replica(1, "a", "leads", "Lease lock"),
			replica(5, "a", "paused", ""), replica(20, "b", "leads", "Lease lock"), replica(45, "a", "resumed", ""),
			{At: 45, Process: "a", Log: &trace.Log{Message: "logged " + text}},
			{At: 45, Process: "a", Reconcile: 1, Start: &trace.Start{Controller: "a", Inferred: true}},
			{At: 45, Process: "a", Reconcile: 1, Call: &trace.Call{Verb: "delete", Key: 1}},
			{At: 46, Reconcile: 1, End: &trace.End{}},
			{At: 50, Process: "a", User: text, Denial: &trace.Denial{Verb: "list", Resource: "pods"}},
			replica(55, "a", "exited", "with status 1"),
		},
	}
}
