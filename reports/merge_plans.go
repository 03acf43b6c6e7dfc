package reports

import (
	"bytes"
	"cmp"
	"html"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// olderPlanNote ends a note in the results of a release that did not record Result.Plan.
const olderPlanNote = " The plan is in plan.html."

// savedPlan holds the HTML page and the JSON of a plan while they are being copied.
type savedPlan struct {
	stem       string
	page, data []byte
	// timeline is the report that the page links to.
	timeline string
}

// takePlan reads a run's plan, if it has one, and names the copy in the result.
func (o *Output) takePlan(from folder, result *trace.Result) (*savedPlan, error) {
	name := result.Plan
	if i := slices.IndexFunc(result.Notes, func(note string) bool { return strings.HasSuffix(note, olderPlanNote) }); i >= 0 && from.has("plan.html") {
		name, result.Notes[i] = "plan.html", strings.TrimSuffix(result.Notes[i], olderPlanNote)
	}
	if result.Plan = ""; name == "" {
		return nil, nil
	}
	p := &savedPlan{timeline: result.Report}
	stem := strings.TrimSuffix(name, ".html")
	var pageErr, dataErr error
	p.page, pageErr = from.read(name)
	p.data, dataErr = from.read(stem + ".json")
	if err := cmp.Or(pageErr, dataErr); err != nil {
		return nil, err
	}
	if rel, _ := o.folder.relative(string(from)); rel != "." || fileName(name) != name {
		stem = "plan"
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	var err error
	if p.stem, err = o.claim(stem, ".json", resultsMark); err != nil {
		return nil, err
	}
	result.Plan = p.stem + ".html"
	return p, nil
}

// putPlan writes the copy, with its link pointed at the run's new report.
func (o *Output) putPlan(p *savedPlan, report string) error {
	href := func(rel string) []byte { return []byte(`href="` + html.EscapeString(link(rel)) + `"`) }
	page := bytes.ReplaceAll(p.page, href(p.timeline), href(cmp.Or(report, indexFile)))
	return cmp.Or(o.Replace(p.stem+".html", htmlMark, page), o.Replace(p.stem+".json", resultsMark, p.data))
}
