package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
	"github.com/quorate-dev/quorate/sim/kube"
)

// briefValue and fullValue are how many characters of a value are shown in a summary and in a detailed view.
const briefValue, fullValue = 60, 400

func (r *Run) line(n int, length int) string {
	e := &r.Events[n]
	tag, text := r.words(n)
	if e.Reconcile != 0 {
		text = fmt.Sprintf("#%d %s", e.Reconcile, text)
	}
	if e.Log == nil || length > 0 {
		text = flat(text)
	}
	if length > 0 {
		text = clip(text, length)
	}
	return Line(e.At, tag, text)
}

// words gathers an event's facts, as package words lists them, and words the event.
func (r *Run) words(n int) (tag, text string) {
	e := &r.Events[n]
	phrase, facts := fieldsOfEvent(e)
	facts["bursts"] = r.Result.Bursts
	switch {
	case e.Log != nil:
		return LogWords(e.Process, e.Log)
	case e.Change != nil:
		c := e.Change
		facts["object"], facts["kind"], facts["isEvent"] = r.name(c.Key), r.key(c.Key).Kind.String(), r.key(c.Key).Kind.Kind == "Event"
		facts["before"], facts["after"], facts["edits"] = r.Object(c.Old), r.Object(c.New), r.edits(c)
		if before, after := r.Summary(c.Old), r.Summary(c.New); before != after {
			facts["oldState"], facts["newState"] = before, after
		}
	case e.Call != nil:
		facts["request"], facts["object"] = facts[phrase], r.name(e.Call.Key)
		facts["failed"], facts["isWrite"] = leadup.IsFailure(e.Call), kube.Verb(e.Call.Verb).IsWrite()
	case e.Read != nil:
		facts["request"], facts["object"] = facts[phrase], r.name(e.Read.Key)
		if len(e.Read.Stale) > 0 {
			facts["stale"] = r.name(e.Read.Stale[0].Key)
		}
		if len(e.Read.Stale) > 1 {
			facts["moreStale"] = len(e.Read.Stale) - 1
		}
	case e.End != nil:
		facts["duration"] = words.Span(e.End.RequeueAfter)
	case e.Operation != nil:
		facts["duration"], facts["hasValue"] = words.Span(e.Operation.Took), e.Operation.Value != nil
	case e.Fault != nil:
		facts["tookEffect"] = r.TookEffect[e.Fault.ID]
	case e.Step != nil:
		if edit := leadup.StepAt(r.Trace, n).Edit; edit != 0 {
			facts["edits"] = r.edits(r.Events[edit].Change)
		}
	}
	if tag, text = words.Say(phrase, facts); e.Start != nil {
		text += r.wokenBy(e.Start)
	}
	return tag, text
}

// fieldsOfEvent returns an event's type and its fields, as the trace's JSON has them.
func fieldsOfEvent(e *trace.Event) (eventType string, fields words.Facts) {
	text, _ := json.Marshal(e) // It was decoded from JSON, or is about to be stored as JSON.
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	fields = words.Facts{}
	_ = decoder.Decode(&fields)
	for name, value := range fields {
		if _, isMap := value.(words.Facts); isMap {
			eventType = name
		}
	}
	return cmp.Or(eventType, "unknown"), fields
}

// LogWords gives a log line a tag and a text.
func LogWords(process string, l *trace.Log) (tag, text string) {
	var fields strings.Builder
	for i := 0; i+1 < len(l.Fields); i += 2 {
		value := l.Fields[i+1]
		if value == "" || strings.Contains(value, " ") && !strings.ContainsAny(value, "\n\"") {
			value = strconv.Quote(value)
		}
		fields.WriteString(" " + l.Fields[i] + "=" + value)
	}
	return words.Say("log", words.Facts{"process": process, "log": words.Facts{"isError": l.IsError, "message": l.Message}, "fields": fields.String()})
}

// edits describes the first field that a change edited in an existing object.
func (r *Run) edits(c *trace.Change) string {
	if c.Old == 0 || c.New == 0 {
		return ""
	}
	switch found := differences(r.Object(c.Old), r.Object(c.New)); len(found) {
	case 0:
		return ""
	case 1:
		return found[0].text(briefValue)
	default:
		return fmt.Sprintf("%s, and %d more", found[0].text(briefValue), len(found)-1)
	}
}

func (r *Run) wokenBy(start *trace.Start) string {
	var causes []string
	for _, c := range start.Causes {
		if cause := strings.TrimSpace(c.Type + " " + r.name(c.Key)); len(causes) < 4 && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return strings.TrimSuffix(", woken by "+strings.Join(causes, ", "), ", woken by ")
}
