package reports_test

import (
	"encoding/json"

	"github.com/quorate-dev/quorate/reports/trace"
)

// restartTrace is as older releases recorded a crash in mid-reconcile.
func restartTrace() *trace.Trace {
	return &trace.Trace{
		Result: passing("restart", 1), Keys: []trace.Key{{Kind: "Event", Name: "e"}},
		Objects: []trace.Object{{Key: 1, Body: json.RawMessage(`{"type":"Normal","reason":"Starting"}`)}},
		Events: []trace.Event{
			{Reconcile: 1, Start: &trace.Start{}}, {Reconcile: 1, Log: &trace.Log{Message: "last words"}},
			{At: 1, Controller: &trace.Controller{}}, {At: 2, Controller: &trace.Controller{Up: true}},
			{At: 2, Reconcile: 1, Log: &trace.Log{Message: "Starting workers"}},
			{At: 2, Reconcile: 1, Change: &trace.Change{Actor: "controller", Key: 1, New: 1}},
		},
	}
}

// twoWritesTrace has a reconcile that reads a pod, deletes it, and then makes the write that is to blame.
func twoWritesTrace() *trace.Trace {
	result := failing("two-writes", 1)
	result.Violations[0].AtSeconds, result.Violations[0].Revision, result.Violations[0].Objects = 0, 2, []string{"Pod a"}
	return &trace.Trace{
		Result: result, Keys: []trace.Key{{Kind: "Pod", Name: "a"}, {Kind: "Pod", Name: "b"}},
		Objects: []trace.Object{{Key: 1, Body: json.RawMessage(`{}`)}, {Key: 2, Body: json.RawMessage(`{}`)}},
		Events: []trace.Event{
			{Reconcile: 1, Start: &trace.Start{}},
			{Reconcile: 1, Call: &trace.Call{Verb: "get", Key: 1, Answer: trace.Answer{Count: 1, Items: []trace.ObjectRef{1}}}},
			{Reconcile: 1, Change: &trace.Change{Actor: "controller", Call: 1, Key: 1, Old: 1, Revision: 1}},
			{Reconcile: 1, Call: &trace.Call{ID: 1, Verb: "delete", Key: 1, Committed: true}},
			{Reconcile: 1, Change: &trace.Change{Actor: "controller", Call: 2, Key: 2, New: 2, Revision: 2}},
			{Reconcile: 1, Call: &trace.Call{ID: 2, Verb: "create", Key: 2, Committed: true}},
		},
	}
}
