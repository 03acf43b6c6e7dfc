package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// summaryFile is a file that covers all runs.
type summaryFile struct {
	name, mark string
	render     func(*storedResults) ([]byte, error)
}

func summaryFiles() []summaryFile {
	return []summaryFile{
		{resultsFile, resultsMark, renderResults},
		{"junit.xml", junitMark, renderJUnit},
		{"summary.md", markdownMark, renderMarkdown},
		{indexFile, htmlMark, renderIndex},
	}
}

func isSummaryFile(name string) bool {
	return slices.ContainsFunc(summaryFiles(), func(f summaryFile) bool { return strings.EqualFold(f.name, name) })
}

// storedResults is results.json.
type storedResults struct {
	trace.Results
	// Earlier is the results.json that a merge replaced. It is kept until the merge has read some runs, since it may be an
	// input that a second attempt needs.
	Earlier *[]byte `json:"earlier,omitempty"`
	// Parts are what a merge was made of, in the order of Runs.
	Parts []part `json:"parts,omitempty"`
}

// Flush writes the files that cover all runs so far. It may be called again.
func (o *Output) Flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	totals := *cmp.Or(o.campaign, &o.counted)
	totals.Errors = slices.Clone(totals.Errors)
	for _, text := range o.errors {
		if !slices.Contains(totals.Errors, text) {
			totals.Errors = append(totals.Errors, text)
		}
	}
	return o.summarise(o.runs, totals)
}

// Fail records an error that belongs to no run, and flushes. After that, no summary shows a pass.
func (o *Output) Fail(cause error) error {
	o.mu.Lock()
	o.errors = append(o.errors, errorText(cause))
	o.mu.Unlock()
	return o.Flush()
}

// Withdraw adds an error to the summaries in the folder if they show a pass, whichever Output wrote them last.
func (o *Output) Withdraw(cause error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	content, err := o.folder.read(resultsFile)
	if err != nil {
		return err
	}
	results, err := trace.ReadResults(bytes.NewReader(content))
	if err != nil || results.Totals.Verdict() != trace.Pass {
		return err
	}
	results.Totals.Errors = []string{errorText(cause)}
	return o.summarise(results.Runs, results.Totals)
}

func errorText(err error) string { return fmt.Sprintf("%.4000s", err) }

// summarise writes every summary that it can. If one fails, the others say so.
func (o *Output) summarise(runs []trace.Result, totals trace.Totals) error {
	var refused error
	for _, f := range summaryFiles() {
		refused = cmp.Or(refused, o.checkReplaceable(f.name, f.mark))
	}
	err := refused
	if err == nil {
		err = o.writeSummaries(summaryFiles(), runs, totals)
	}
	if err == nil {
		return nil
	}
	// If the folder belongs to something else, no new file is added to it.
	files := slices.DeleteFunc(summaryFiles(), func(f summaryFile) bool { return refused != nil && !o.folder.has(f.name) })
	totals.Errors = append(slices.Clone(totals.Errors), errorText(err))
	_ = o.writeSummaries(files, runs, totals) // The first error is the one to report.
	return err
}

func (o *Output) writeSummaries(files []summaryFile, runs []trace.Result, totals trace.Totals) error {
	results := &storedResults{Results: trace.Results{
		Version: trace.Version, Generator: "quorate", Verdict: totals.Verdict(), Runs: append([]trace.Result{}, runs...), Totals: totals,
	}}
	if results.Parts = o.parts; totals.Runs == 0 {
		results.Earlier = o.earlier
	}
	var first error
	for _, f := range files {
		content, err := f.render(results)
		if err != nil {
			err = fmt.Errorf("rendering %s: %w", f.name, err)
		} else {
			err = o.replace(f.name, f.mark, content)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func renderResults(results *storedResults) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(results)
	return out.Bytes(), err
}
