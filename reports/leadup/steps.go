package leadup

import "github.com/quorate-dev/quorate/reports/trace"

// Step is what a step of the scenario changed. The page's script reads it as JSON.
type Step struct {
	// Changes holds the indexes of the scenario's changes that follow the step at once. They may include a fault's changes, which
	// have the same actor.
	Changes []int `json:"changes,omitempty"`
	// Edit is the index of the change to the object that the step names, unless the step deletes the object. It is 0 if there is none.
	Edit int `json:"edit,omitempty"`
}

// StepAt finds the changes of the step at an index. It needs no index of the trace, so it is cheap enough for every report.
func StepAt(t *trace.Trace, index int) (s Step) {
	const within, events = 1, 50
	step := &t.Events[index]
	for n := index + 1; n < min(index+events, len(t.Events)) && t.Events[n].Step == nil && t.Events[n].At <= step.At+within; n++ {
		if c := t.Events[n].Change; c != nil && c.Actor == "scenario" {
			s.Changes = append(s.Changes, n)
			if s.Edit == 0 && step.Step.Action != "delete" && step.Step.Detail == step.Step.Action+" "+nameOf(t.Keys[c.Key-1]) {
				s.Edit = n
			}
		}
	}
	return s
}
