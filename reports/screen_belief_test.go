package reports_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/quorate-dev/quorate/reports/trace"
)

// state is as much of an object as the first screen speaks of.
type state struct {
	Metadata struct{ DeletionTimestamp string }
	Spec     struct{ Unschedulable bool }
	Status   struct {
		Phase      string
		Conditions []struct{ Type, Status string }
	}
}

func (a *audit) whole(ref trace.ObjectRef) []byte {
	if ref == 0 {
		return []byte("{}")
	}
	if a.states[ref] == nil {
		a.states[ref] = must(jsonpatch.MergePatch(a.whole(a.tr.Objects[ref-1].Base), a.tr.Objects[ref-1].Body))
	}
	return a.states[ref]
}

func (a *audit) object(ref trace.ObjectRef) (s state) {
	a.require(json.Unmarshal(a.whole(ref), &s) == nil, "object %d cannot be read", ref)
	return s
}

func (a *audit) name(key trace.KeyRef) string {
	k := a.tr.Keys[key-1]
	return k.Kind + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")
}

// describes reports whether some words are true of a state of an object.
func (a *audit) describes(words, name string, ref trace.ObjectRef) bool {
	if absent := words == "does not exist" || words == "not in the list"; absent || ref == 0 {
		return absent == (ref == 0)
	}
	s, said := a.object(ref), strings.Split(words, ", ")
	ready := slices.Contains(s.Status.Conditions, struct{ Type, Status string }{"Ready", "True"})
	switch kind, _, _ := strings.Cut(name, " "); kind {
	case "Node":
		return slices.Contains(said, "ready") == ready && slices.Contains(said, "cordoned") == s.Spec.Unschedulable
	case "Pod":
		return said[0] == s.Status.Phase && slices.Contains(said, "ready") == (ready && said[0] == "Running") &&
			slices.Contains(said, "terminating") == (s.Metadata.DeletionTimestamp != "")
	}
	return s.Status.Phase == "" || said[0] == s.Status.Phase
}

// answerOf gives a live read in the form of a cached one. It is empty for any other event.
func answerOf(e trace.Event) trace.CacheRead {
	if e.Read != nil {
		return *e.Read
	} else if c := e.Call; c != nil && (c.Error == "" || c.Code == 404) {
		return trace.CacheRead{Verb: c.Verb, Key: c.Key, Answer: c.Answer}
	}
	return trace.CacheRead{}
}

// couldShow reports whether a list tells of an object that is not among its stored items: by its absence, or in the part left out.
func (a *audit) couldShow(list trace.CacheRead, name string, exists bool) bool {
	return list.Verb == "list" && strings.HasPrefix(name, a.name(list.Key)) && (list.Count > len(list.Items) || list.Selector == "" && !exists)
}

// read gives the states that an event showed the controller, by name. An absent object's is 0.
func (a *audit) read(e trace.Event) map[string]trace.ObjectRef {
	got, answer := map[string]trace.ObjectRef{}, answerOf(e)
	if answer.Verb == "get" {
		got[a.name(answer.Key)] = 0
	}
	for _, ref := range answer.Items {
		got[a.name(a.tr.Objects[ref-1].Key)] = ref
	}
	for _, s := range answer.Stale {
		got[a.name(s.Key)] = s.Seen
	}
	return got
}

// moment finds the place before which the table takes the truth, or -1 if the screen does not say.
func (a *audit) moment(v *trace.Violation) int {
	events := a.tr.Events
	switch {
	case v == nil:
	case a.Culprit != "" && strings.Contains(a.Context, "just before the write"):
		call := events[place(a.Culprit)].Change.Call
		return slices.IndexFunc(events, func(e trace.Event) bool { return e.Change != nil && e.Change.Call == call })
	case !strings.HasPrefix(a.Context, "In "):
		return slices.IndexFunc(append(slices.Clip(events), trace.Event{At: v.AtSeconds + 1}), func(e trace.Event) bool { return e.At > v.AtSeconds+1e-6 })
	}
	return -1
}

// decision checks the table of beliefs, and the sentences above it.
func (a *audit) decision(v *trace.Violation) {
	if len(a.Looks) == 0 {
		if strings.Contains(a.Belief, "never as much as a second behind") {
			a.freshness()
		}
		return
	}
	reconcile, n := a.tr.Events[place(a.Looks[0])].Reconcile, a.moment(v)
	if !strings.HasPrefix(a.Context, "In ") {
		a.looks(v, reconcile, n)
	}
	if strings.Contains(a.Verdict, "up to date") && n >= 0 {
		a.require(!slices.ContainsFunc(a.tr.Events[:n], func(e trace.Event) bool { return e.Reconcile == reconcile && e.Read != nil && len(e.Read.Stale) > 0 }),
			"reconcile %d made a stale read", reconcile)
	}
	stale, raced := a.rows(n)
	counted := func(pattern string) (n int) {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(a.Verdict); m != nil {
			n = must(strconv.Atoi(m[1]))
		}
		return n
	}
	a.require(counted(`out of date on (\d+)`) == stale, "%q, but %d were stale", a.Verdict, stale)
	a.require(counted(`(\d+) objects? changed after`) == raced, "%q, but %d changed after it looked", a.Verdict, raced)
}

// rows counts the objects that were read stale, and those that someone else changed after the read.
func (a *audit) rows(n int) (stale, raced int) {
	for _, row := range a.Rows {
		var truth trace.ObjectRef
		for _, e := range a.tr.Events[:max(n, 0)] {
			if e.Change != nil && a.name(e.Change.Key) == row.Object {
				truth = e.Change.New
			}
		}
		a.require(n < 0 || a.describes(row.True, row.Object, truth), "%s was not %s", row.Object, row.True)
		if row.Read == "" {
			continue
		}
		e := a.tr.Events[place(row.Read)]
		seen := a.read(e)[row.Object]
		if e.Change != nil {
			seen = e.Change.New
		}
		a.require(a.describes(row.Believed, row.Object, seen), "%s was not seen as %s", row.Object, row.Believed)
		switch {
		case !row.Differs:
		case e.Read != nil && slices.ContainsFunc(e.Read.Stale, func(s trace.Staleness) bool { return a.name(s.Key) == row.Object }):
			stale++
		case row.Since != "" && a.tr.Events[place(row.Since)].Reconcile != e.Reconcile:
			raced++
			a.require(place(row.Since) > place(row.Read) && (n < 0 || place(row.Since) < n), "%s did not change between the read and the decision", row.Object)
		}
	}
	return stale, raced
}

// looks checks what is said of the reads before and after something that was left undone.
func (a *audit) looks(v *trace.Violation, reconcile int64, n int) {
	var last int64
	var next []string
	exists := map[string]bool{}
	for i, e := range a.tr.Events {
		if e.Change != nil {
			exists[a.name(e.Change.Key)] = e.Change.New != 0
		}
		got := a.read(e)
		looked := e.Reconcile != 0 && slices.ContainsFunc(v.Objects, func(name string) bool {
			_, ok := got[name]
			return ok || a.couldShow(answerOf(e), name, exists[name])
		})
		switch {
		case !looked && (len(v.Objects) > 0 || e.Start == nil):
		case i < n:
			last = e.Reconcile
		case next == nil:
			next = []string{fmt.Sprint("e", i)}
		}
	}
	a.require(last == reconcile || last == 0 && strings.HasPrefix(a.Context, "No reconcile had read"), "the last look was in reconcile %d: %s", last, a.Context)
	a.require(slices.Equal(a.Looks[1:], next), "the next look was %s: %s", next, a.Context)
}

// freshness checks that no reconcile read a state which had been replaced for a second.
func (a *audit) freshness() {
	replaced := map[trace.ObjectRef]float64{}
	for n, e := range a.tr.Events {
		if e.Change != nil && e.Change.Old != 0 {
			replaced[e.Change.Old] = e.At
		}
		if e.Read == nil || e.Reconcile == 0 {
			continue
		}
		for _, s := range e.Read.Stale {
			at, known := replaced[s.Seen]
			a.require(!known || e.At-at < 1, "e%d was %.1fs stale", n, e.At-at)
		}
	}
}
