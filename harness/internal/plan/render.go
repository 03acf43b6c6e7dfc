package plan

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"
)

// Section is a heading and its lines. Text and HTML show the same ones.
type Section struct {
	Heading string
	Lines   []string
}

func formatSeconds(seconds float64) string {
	d := time.Duration(seconds) * time.Second
	const day = 24 * time.Hour
	if d >= 2*day {
		return fmt.Sprintf("%dd%dh%dm", d/day, d%day/time.Hour, d%time.Hour/time.Minute)
	}
	return d.String()
}

// Standing says how many nodes each rollout has finished. A single sum would count shared nodes twice.
func Standing(rollouts []Rollout) string {
	var parts []string
	for _, r := range rollouts {
		part := fmt.Sprintf("%d of %d nodes", r.Finished, r.Nodes)
		if len(rollouts) > 1 {
			part += " for " + r.Name
		}
		parts = append(parts, part)
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return cmp.Or(strings.Join(parts, ""), "no nodes")
}

// showsRollouts reports whether the order of nodes has to name the rollout for each visit.
func (p *Plan) showsRollouts() bool {
	return len(p.Rollouts) > 1 && slices.ContainsFunc(p.Order, func(v Visit) bool { return v.Rollout != "" })
}

// Verdict sums the plan up.
func (p *Plan) Verdict() string {
	if p.Error != "" {
		return "There is no plan: " + p.Error
	}
	done := Standing(p.Rollouts)
	subject, it, s := "The rollout", "it", "s"
	if len(p.Rollouts) > 1 {
		subject, it, s = "The rollouts", "they", ""
	}
	verdict := fmt.Sprintf("%s would not finish: %s stick%s after %s, with %s done", subject, it, s, formatSeconds(p.Seconds), done)
	estimate := fmt.Sprintf("%s in an estimated %s", done, formatSeconds(p.Seconds))
	violates := p.Finishes && slices.ContainsFunc(p.Hazards, func(h Hazard) bool { return h.Kind == Violation })
	switch {
	case len(p.Missing) > 0:
		verdict = fmt.Sprintf("There is no verdict, since the dump may be incomplete. On what it holds, %s get%s through %s", strings.ToLower(subject), s, estimate)
	case violates && len(p.Rollouts) > 1:
		verdict = "The rollouts are not safe: they violate an invariant on their way through " + estimate
	case violates:
		verdict = "The rollout is not safe: it violates an invariant on its way through " + estimate
	case p.Finishes:
		verdict = subject + " would finish: " + estimate
	}
	// The verdict counts the findings, since the order of a large fleet scrolls them out of a terminal.
	switch n := len(p.Hazards); n {
	case 0:
		return verdict + "."
	case 1:
		return verdict + ". There is 1 finding."
	default:
		return fmt.Sprintf("%s. There are %d findings.", verdict, n)
	}
}

// Sections lays the plan out, most urgent first.
func (p *Plan) Sections() []Section {
	var sections []Section
	add := func(heading string, lines ...string) {
		if n := len(sections); n > 0 && sections[n-1].Heading == heading {
			sections[n-1].Lines = append(sections[n-1].Lines, lines...)
		} else if len(lines) > 0 {
			sections = append(sections, Section{heading, slices.Clone(lines)})
		}
	}
	add("What the dump may lack", p.Missing...)
	for _, r := range p.Rollouts {
		for _, reason := range r.Waiting {
			add("What it waits for", r.Name+": "+reason)
		}
	}
	for i, h := range p.Hazards {
		add(h.Kind, h.Message)
		if last := i+1 == len(p.Hazards) || p.Hazards[i+1].Kind != h.Kind; last && h.Kind == Unprotected && p.Protections != "" {
			add(ProtectionHeading, p.Protections)
		}
	}
	width, rolloutWidth, byRollout := 0, 0, p.showsRollouts()
	for _, v := range p.Order {
		width, rolloutWidth = max(width, len(v.Node)), max(rolloutWidth, len(v.Rollout))
	}
	for i, v := range p.Order {
		end := "takes " + formatSeconds(v.Seconds)
		if v.StuckIn != "" {
			end = "stuck: " + v.StuckIn
		}
		who := fmt.Sprintf("%-*s", width, v.Node)
		if byRollout {
			who += fmt.Sprintf("  for %-*s", rolloutWidth, v.Rollout)
		}
		add(OrderHeading, fmt.Sprintf("%3d  %s  at %-10s %s", i+1, who, formatSeconds(v.StartSeconds), end))
	}
	add("Assumptions", "It starts at "+p.Start.Format(time.RFC3339)+".")
	add("Assumptions", p.Assumptions...)
	add("Kinds that were ignored", p.IgnoredKinds...)
	add("Files that hold no manifests", p.PassedOver...)
	return sections
}

// OrderHeading heads the order of the nodes.
const OrderHeading = "Order of nodes"

//go:embed plan.html
var page string

// HTML is the plan as one self-contained page. Timeline, if not empty, is the path of the rehearsal's report.
func (p *Plan) HTML(timeline string) ([]byte, error) {
	// The bars begin at the first node. Otherwise a wait for a maintenance window would squeeze them all to the right.
	var first float64
	if len(p.Order) > 0 {
		first = p.Order[0].StartSeconds
	}
	share := func(seconds float64) float64 { return min(100, 100*seconds/max(p.Seconds-first, 1)) }
	var out bytes.Buffer
	t, err := template.New("plan").Funcs(template.FuncMap{
		"span": formatSeconds,
		"clock": func(seconds float64) string {
			return p.Start.Add(time.Duration(seconds) * time.Second).Format("Mon 2 Jan 15:04")
		},
		"offset": func(seconds float64) float64 { return share(seconds - first) },
		"share":  share,
	}).Parse(page)
	if err == nil {
		err = t.Execute(&out, struct {
			*Plan
			Timeline, OrderHeading, ProtectionHeading string
			ShowsRollouts                             bool
		}{p, timeline, OrderHeading, ProtectionHeading, p.showsRollouts()})
	}
	if err != nil {
		return nil, fmt.Errorf("rendering the plan: %w", err)
	}
	return out.Bytes(), nil
}
