package reports_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

func TestReports(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reports")
}

// patience bounds a wait for a browser, on a machine that may be very busy.
const patience = 2 * time.Minute

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func passing(scenario string, seed int64) trace.Result {
	return trace.Result{
		Scenario: scenario, Controller: "core", Backend: "sim", Seed: seed, Verdict: trace.Pass, SimulatedSeconds: 1800,
		Invariants: []trace.Coverage{{Name: "QuorumSafety", Tested: true}, {Name: "ConfigConvergence"}},
	}
}

func failing(scenario string, seed int64) trace.Result {
	r := passing(scenario, seed)
	r.Verdict, r.Replay = trace.Fail, "quorate run "+scenario
	r.Violations = []trace.Violation{{Invariant: "QuorumSafety", AtSeconds: 5, Message: "One of three was left.", Cause: "a member was restarted"}}
	return r
}

// publish fills a folder with runs that have a report each, and returns them as listed.
func publish(dir string, results ...trace.Result) []trace.Result {
	GinkgoHelper()
	out, err := reports.Open(dir)
	Expect(err).NotTo(HaveOccurred())
	for i := range results {
		Expect(out.Add(&results[i], &trace.Trace{})).To(Succeed())
	}
	Expect(out.Flush()).To(Succeed())
	return results
}

func read(path ...string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func write(content string, path ...string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(path...), []byte(content), 0o600)).To(Succeed())
}

func resultsIn(dir string) trace.Results {
	GinkgoHelper()
	var results trace.Results
	Expect(json.Unmarshal([]byte(read(dir, "results.json")), &results)).To(Succeed())
	return results
}

func filesIn(dir string) []string {
	GinkgoHelper()
	var files []string
	Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})).To(Succeed())
	return files
}

// busyTrace has that many events: an operator that keeps reading and patching
// 200 nodes, with text in each place where users' words reach a trace.
func busyTrace(events int, text string) *trace.Trace {
	const nodes = 200
	t := &trace.Trace{Result: failing(text, 1), Scenario: "description: " + text, Description: text, Versions: map[string]string{text: text}}
	quoted, _ := json.Marshal(text)
	add := func(reconcile int64, e trace.Event) {
		e.At, e.Reconcile = float64(len(t.Events))/50, reconcile
		t.Events = append(t.Events, e)
	}
	add(0, trace.Event{Fault: &trace.Fault{Phase: "began", Action: text, Detail: text}})
	add(0, trace.Event{Step: &trace.Step{ID: 1, Action: text, Detail: text}})
	add(0, trace.Event{Lane: &trace.Lane{Group: "quorum", Name: text, State: text, Value: 3, Required: 2}})
	add(0, trace.Event{Effect: &trace.Effect{Type: text, Node: text, Data: map[string]string{text: text}}})
	latest := map[trace.KeyRef]trace.ObjectRef{}
	change := func(reconcile int64, key trace.KeyRef, body string) {
		t.Objects = append(t.Objects, trace.Object{Key: key, Base: latest[key], Body: json.RawMessage(body)})
		ref := trace.ObjectRef(len(t.Objects))
		add(reconcile, trace.Event{Change: &trace.Change{Actor: "controller", Call: reconcile, Key: key, Old: latest[key], New: ref, Revision: uint64(ref)}})
		latest[key] = ref
	}
	for i := range min(nodes, events/20) {
		t.Keys = append(t.Keys, trace.Key{Kind: "Node", Name: fmt.Sprintf("%s-%d", text, i)})
		change(0, trace.KeyRef(i+1), `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	}
	for id := int64(1); len(t.Events) < events; id++ {
		key := trace.KeyRef(int(id)%len(t.Keys) + 1)
		was := latest[key]
		add(id, trace.Event{Start: &trace.Start{Controller: text, Request: text, Causes: []trace.Cause{{Type: "watch", Key: key, Revision: uint64(was)}}}})
		cached := &trace.CacheRead{Verb: "get", Key: key, Answer: trace.Answer{Count: 1, Items: []trace.ObjectRef{was}}}
		if older := t.Objects[was-1].Base; older != 0 {
			cached.Items[0], cached.Stale = older, []trace.Staleness{{Key: key, Seen: older, True: was}}
		}
		add(id, trace.Event{Read: cached})
		add(id, trace.Event{Log: &trace.Log{Message: text, Fields: []string{text, text}}})
		change(id, key, fmt.Sprintf(`{"metadata":{"annotations":{%s:%s,"pass":"%x"}},"spec":{"unschedulable":%t}}`,
			quoted, quoted, uint64(id)*0x9e3779b97f4a7c15, int(id)/len(t.Keys)%2 == 0))
		v := &t.Result.Violations[0]
		v.AtSeconds, v.Reconcile, v.Revision = t.Events[len(t.Events)-1].At, id, uint64(latest[key])
		call := &trace.Call{ID: id, Verb: "patch", Key: key, Committed: true}
		if id == 2 {
			call.Error, call.Injected, call.LostReply = text, true, true
		}
		add(id, trace.Event{Call: call})
		if id == 3 {
			add(id, trace.Event{Call: &trace.Call{ID: -1, Verb: "patch", Key: key, Error: text, Code: 409, Body: text}})
		}
		add(id, trace.Event{End: &trace.End{RequeueAfter: 30}})
	}
	r := &t.Result
	r.Controller, r.Replay, r.Notes, r.Faults = text, text, []string{text}, []trace.FaultRecord{{Action: text, Detail: text}}
	r.Violations[0].Message, r.Violations[0].Cause, r.Violations[0].Details = text, text, []string{"- " + text, "+ " + text}
	r.Losses = []trace.Violation{{Invariant: text, Message: text, AtSeconds: 1}}
	r.SimulatedSeconds = t.Events[len(t.Events)-1].At + 1200
	return t
}

// reportOf writes the report of a trace, and returns its path.
func reportOf(dir string, tr *trace.Trace) (string, error) {
	out, err := reports.Open(dir)
	if err != nil {
		return "", err
	}
	result := tr.Result
	if err := out.Add(&result, tr); err != nil {
		return "", err
	}
	return filepath.Join(dir, result.Report), out.Flush()
}

func asJSON(tr *trace.Trace) string {
	GinkgoHelper()
	text, err := json.Marshal(tr)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}
