package reports

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

//go:embed assets
var assets embed.FS

// page is what a template is given.
type page[T any] struct {
	Title  string
	Policy string
	Style  template.CSS
	Script template.JS
	Body   T
}

type runBody struct {
	*trace.Result
	Main     int
	Findings string
	Steps    string
	Source   string
	Versions map[string]string
	Zero     time.Time
	// Packed is the trace file in base64, which the page's script unpacks.
	Packed template.HTML
}

func renderRun(tr *trace.Trace, packed []byte) ([]byte, error) {
	r := &tr.Result
	body := runBody{
		Result: r, Main: mainViolation(r), Findings: findingsOf(tr), Steps: stepsOf(tr), Source: tr.Scenario, Versions: tr.Versions, Zero: tr.Zero,
		Packed: template.HTML(base64.StdEncoding.EncodeToString(packed)), //nolint:gosec // base64 holds no markup
	}
	title := fmt.Sprintf("%s · %s · %s, seed %d", label(r.Outcome()), r.Scenario, r.Controller, r.Seed)
	return render("run", title, body, "const PHRASES = "+words.Table()+", RANKS = "+words.Ranks()+";\n",
		"dom", "model", "objects", "words", "replicas", "clients", "belief", "opening", "processes", "detail", "list",
		"axis", "lanes", "labels", "paint", "pointer", "timeline", "address", "main")
}

// findingsOf explains each violation, in JSON. A run without a violation is not indexed, since most runs pass.
func findingsOf(tr *trace.Trace) string {
	if len(tr.Result.Violations) == 0 {
		return "[]"
	}
	run, findings := leadup.New(tr), []leadup.Finding{}
	for _, v := range tr.Result.Violations {
		findings = append(findings, run.Explain(&v))
	}
	text, _ := json.Marshal(findings) // Integers and booleans can always be encoded.
	return string(text)
}

// stepsOf gives the changes of each step, in JSON, by the step's index among the events.
func stepsOf(tr *trace.Trace) string {
	steps := map[int]leadup.Step{}
	for n := range tr.Events {
		if tr.Events[n].Step != nil {
			steps[n] = leadup.StepAt(tr, n)
		}
	}
	text, _ := json.Marshal(steps) // Integers can always be encoded.
	return string(text)
}

// TestedNothing reports whether the run passed without any chance to violate an invariant.
func (b runBody) TestedNothing() bool {
	return b.Outcome() == trace.Passed && !slices.ContainsFunc(b.Invariants, func(c trace.Coverage) bool { return c.Tested })
}

func renderIndex(results *storedResults) ([]byte, error) {
	v := overviewOf(&results.Results)
	return render("index", "Quorate: "+v.Title, v, "", "dom", "index")
}

// render fills assets/<name>.html. The scripts share one scope, in the order given, after the constants.
func render[T any](name, title string, body T, constants string, scripts ...string) ([]byte, error) {
	style, err := join(".css", "base", name)
	if err != nil {
		return nil, err
	}
	script, err := join(".js", scripts...)
	if err != nil {
		return nil, err
	}
	script = "'use strict';\n" + constants + script
	sum := sha256.Sum256([]byte(script))
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"label": label, "class": class, "span": words.Span, "count": Plural, "headline": headline, "violated": violated, "lost": lost, "explanation": explanation,
		"join": strings.Join, "base": path.Base, "link": link, "head": head,
	}).ParseFS(assets, "assets/page.html", "assets/"+name+".html")
	if err != nil {
		return nil, fmt.Errorf("parsing the %s page: %w", name, err)
	}
	var out bytes.Buffer
	err = t.Execute(&out, page[T]{
		Title: title, Body: body,
		Style: template.CSS(style), Script: template.JS(script), //nolint:gosec // both are embedded files
		// The browser itself then refuses any request, and any script but this one.
		Policy: "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	})
	if err != nil {
		return nil, fmt.Errorf("filling the %s page: %w", name, err)
	}
	return out.Bytes(), nil
}

func join(extension string, names ...string) (string, error) {
	var all strings.Builder
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name + extension)
		if err != nil {
			return "", fmt.Errorf("reading a part of the page: %w", err)
		}
		all.Write(text)
	}
	// Browsers normalise a script's line endings before hashing it.
	return strings.ReplaceAll(all.String(), "\r\n", "\n"), nil
}

// link turns a path under the output folder into a relative URL.
func link(rel string) string { return (&url.URL{Path: strings.TrimLeft(rel, "/")}).String() }

func head(n int, runs []*trace.Result) []*trace.Result { return runs[:min(n, len(runs))] }
