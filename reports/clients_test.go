package reports_test

import "github.com/quorate-dev/quorate/reports/trace"

// outageTrace has a store whose clients wait from 10 s to 30 s.
func outageTrace(text string) *trace.Trace {
	lane := func(at float64, group, state string, earlier float64) trace.Event {
		return trace.Event{At: at, Lane: &trace.Lane{Group: group, Name: "db/db", State: state, Earlier: earlier, Bad: group == "clients" && earlier > 0}}
	}
	write := func(at float64, outcome string) trace.Event {
		return trace.Event{At: at, Process: "client", Operation: &trace.Operation{Quorum: "db/db", Write: true, Key: "k", Value: &text, Outcome: outcome, Error: text}}
	}
	return &trace.Trace{
		Result: trace.Result{Scenario: "outage", Controller: "core", Verdict: trace.Fail, SimulatedSeconds: 60, Violations: []trace.Violation{
			{Invariant: "ClientsServed", AtSeconds: 10, Message: "Clients could not write.", Objects: []string{"Pod db/db-0"}},
		}},
		Events: []trace.Event{
			lane(0, "clients", "served", 0), lane(0, "leader", "a", 0), write(5, "ok"),
			{At: 9, Process: "db-0", Workload: &trace.Replica{Phase: "exited", Detail: "with status 0"}}, write(11, "unknown"), write(30, "ok"),
			lane(30, "clients", "an outage of 20s", 20), lane(30, "leader", "", 20), lane(30, "clients", "served", 0), lane(30, "leader", "b", 0),
		},
	}
}
