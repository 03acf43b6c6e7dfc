package reports_test

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/reports/trace"
)

// screen is what a report's first screen says, with its gaps opened. Links are given as "e12" or "v0".
type screen struct {
	Problem, Headline, Explanation, Culprit, Belief, Context, Verdict string
	Story                                                             []storyLine
	// Looks are the links of Context.
	Looks []string
	Rows  []struct {
		Object, Believed, True, Read, Since string
		Differs                             bool
	}
}

type storyLine struct{ Link, Time, Text string }

const screenNow = `(async () => {
	const all = selector => [...document.querySelectorAll(selector)], text = (e = document, selector) => e.querySelector(selector)?.textContent;
	const link = (e, selector) => e.querySelector(selector)?.hash.slice(1);
	for (let closed; closed = $('.opening details:not([open])');) await new Promise(done => { closed.addEventListener('toggle', done); closed.open = true; });
	return {
		problem: $('#problem').textContent, headline: $('h1').textContent, explanation: text(document, '#explanation'), culprit: link(document, '#culprit a'),
		belief: $('#belief').textContent, context: text(document, '#belief .context'), verdict: text(document, '#belief .verdict'),
		story: all('#story .line').map(a => ({link: a.hash.slice(1), time: text(a, '.time'), text: a.lastChild.textContent})),
		looks: all('#belief .context a').map(a => a.hash.slice(1)),
		rows: all('#belief tr:has(.believed)').map(tr => ({
			object: tr.firstChild.textContent, differs: tr.matches('.differs'), believed: text(tr, '.believed > *'), true: text(tr, '.true > *'),
			read: link(tr, '.believed a'), since: link(tr, '.true a'),
		})),
	};
})()`

// audit compares a screen with its trace. It shares no code with the page.
type audit struct {
	screen
	tr       *trace.Trace
	states   map[trace.ObjectRef][]byte
	untruths []string
}

func (a *audit) require(holds bool, format string, args ...any) {
	if !holds {
		a.untruths = append(a.untruths, fmt.Sprintf(format, args...))
	}
}

func untruthsOf(s screen, tr *trace.Trace) []string {
	a := &audit{screen: s, tr: tr, states: map[trace.ObjectRef][]byte{}}
	a.require(s.Problem == "", "%s", s.Problem)
	a.story()
	if i := slices.IndexFunc(s.Story, func(l storyLine) bool { return l.Link[0] == 'v' }); i >= 0 {
		v := &tr.Result.Violations[place(s.Story[i].Link)]
		a.violation(v, s.Story[i].Time)
		a.decision(v)
	} else {
		a.require(len(tr.Result.Violations) == 0, "the story has no violation")
		a.completeness()
		a.decision(nil)
	}
	return a.untruths
}

func place(link string) int {
	n, _ := strconv.Atoi(link[1:])
	return n
}

// says reports whether a time is shown rightly, to the digits that it is shown with.
func says(shown string, seconds float64) bool {
	if seconds < 0 {
		return shown == "set-up"
	}
	d, err := time.ParseDuration(shown)
	within := 0.5
	if seconds < 1 {
		within = 0.0005
	} else if seconds < 60 {
		within = 0.005
	}
	return err == nil && math.Abs(d.Seconds()-seconds) <= within+1e-6
}

var deedOn = regexp.MustCompile(`^\S.*? (created|evicted|removed|deleted|cordoned|uncordoned|changed) (\w+ [^\s:,]+?)\.?([\s:,]|$)`)

func (a *audit) story() {
	last := math.Inf(-1)
	for _, l := range a.Story {
		var at float64
		switch n := place(l.Link); l.Link[0] {
		case 'v':
			at = a.tr.Result.Violations[n].AtSeconds
		case 'l':
			at = a.tr.Result.Losses[n].AtSeconds
		default:
			e := a.tr.Events[n]
			if m := deedOn.FindStringSubmatch(l.Text); e.Change != nil && a.tr.Keys[e.Change.Key-1].Kind != "Event" {
				a.require(m != nil && m[2] == a.name(e.Change.Key) && a.did(m[1], e.Change), "%s is not what happened in %s", l.Text, l.Link)
				a.require(!strings.HasPrefix(l.Text, "the controller") || e.Change.Actor == "controller", "%s was not the controller's doing", l.Link)
			}
			at = e.At
		}
		a.require(says(l.Time, at), "the time of %s is %gs, not %s", l.Link, at, l.Time)
		a.require(at >= last-1e-3, "%s is out of order", l.Link)
		last = at
	}
}

func (a *audit) did(verb string, c *trace.Change) bool {
	before, after := a.object(c.Old), a.object(c.New)
	return map[string]bool{
		"created": c.Old == 0, "removed": c.New == 0, "changed": c.Old != 0 && c.New != 0, "evicted": c.Subresource == "eviction",
		"deleted":  after.Metadata.DeletionTimestamp != "",
		"cordoned": after.Spec.Unschedulable && !before.Spec.Unschedulable, "uncordoned": before.Spec.Unschedulable && !after.Spec.Unschedulable,
	}[verb]
}

// completeness holds a run without a violation to all its steps, restarts and losses.
func (a *audit) completeness() {
	told := func(link string) {
		a.require(slices.ContainsFunc(a.Story, func(l storyLine) bool { return l.Link == link }), "the story leaves out %s", link)
	}
	for n, e := range a.tr.Events {
		isFault := e.Step != nil && slices.ContainsFunc(a.tr.Events, func(o trace.Event) bool { return o.Fault != nil && o.Fault.ID == e.Step.ID })
		if e.Step != nil && !isFault || e.Fault != nil && e.Fault.Phase != "bit" || e.Effect != nil && (e.Effect.Type == "Reboot" || strings.HasPrefix(e.Effect.Type, "Restart")) {
			told(fmt.Sprint("e", n))
		}
	}
	for n := range a.tr.Result.Losses {
		told(fmt.Sprint("l", n))
	}
}

func (a *audit) violation(v *trace.Violation, shownTime string) {
	a.require(a.Explanation == v.Message, "the explanation is not that of the story's violation")
	a.require(strings.HasSuffix(a.Headline, " at "+shownTime) && (v.Invariant == trace.Expect || strings.Contains(a.Headline, v.Invariant)),
		"%q is not about %s at %s", a.Headline, v.Invariant, shownTime)
	a.require(v.Invariant == cmp.Or(a.tr.Result.Catches, v.Invariant), "the variant is there for %s", a.tr.Result.Catches)
	if v.Revision != 0 {
		a.require(a.Culprit != "" && a.tr.Events[place(a.Culprit)].Change.Revision == v.Revision, "the write that did it is revision %d", v.Revision)
	}
	for _, m := range v.Mismatches {
		a.require(m.Found != m.Wanted && strings.Contains(a.Belief, m.Field+m.Found+m.Wanted), "it does not show %s", m)
	}
}
