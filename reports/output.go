// Package reports turns traces and results into an output folder: a report and a
// trace for each run shown, index.html, results.json, junit.xml and summary.md.
//
// Files are written atomically. Nothing is deleted, and only files that Quorate wrote are replaced. No summary shows a pass
// unless the command passed.
package reports

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/quorate-dev/quorate/reports/trace"
)

const (
	indexFile   = "index.html"
	resultsFile = "results.json"
	traceSuffix = ".trace.json.gz"
)

// ReplayFolder is where a replay command writes, inside the output folder, so that it does not replace the results.
const ReplayFolder = "replay"

// Output is an output folder being filled. It is safe for concurrent use and needs no closing.
type Output struct {
	folder folder

	mu   sync.Mutex
	runs []trace.Result
	// counted sums the listed runs. If campaign is set, it is used instead.
	counted  trace.Totals
	campaign *trace.Totals
	// errors are those given to Fail.
	errors []string
	// earlier is the results.json that a merge found in the folder, and is nil for other commands.
	earlier *[]byte
	// parts are what a merge was made of.
	parts []part
	// taken holds the reports' names in lower case, as some file systems see them.
	taken map[string]bool
}

// Open creates the folder if needed. Until Flush, the summaries say that the command has not finished, so that a command
// that dies does not leave an earlier pass in place. Open fails if the folder is not writable, or if it would have to
// replace a file that Quorate did not write.
func Open(dir string) (*Output, error) { return open(dir, nil) }

func open(dir string, earlier *[]byte) (*Output, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("making the output folder: %w", err)
	}
	o := &Output{folder: folder(dir), taken: map[string]bool{}, earlier: earlier}
	if err := o.summarise(nil, trace.Totals{Interrupted: true}); err != nil {
		return nil, err
	}
	return o, nil
}

func (o *Output) checkReplaceable(name, mark string) error {
	ok, err := o.folder.mayReplace(name, mark)
	if err == nil && !ok {
		err = fmt.Errorf("%s was not written by Quorate, so it will not be replaced: move it, or choose another output folder", o.folder.path(name))
	}
	return err
}

// Add lists a run. Given a trace, it also writes that and its report, with result
// in place of the trace's own, and sets result.Report and result.Trace. The run
// is listed even if they cannot be written.
func (o *Output) Add(result *trace.Result, tr *trace.Trace) error {
	return o.add(fmt.Sprintf("%s/%s-%d", fileName(result.Scenario), fileName(result.Controller), result.Seed), result, tr)
}

func (o *Output) add(name string, result *trace.Result, tr *trace.Trace) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	result.Report, result.Trace = "", ""
	var err error
	if tr != nil {
		err = o.show(name, result, *tr)
	}
	o.runs = append(o.runs, listed(*result))
	o.counted.Count(result)
	return err
}

// listed replaces nil with empty values, so that scripts find no null where they expect a list or a map.
func listed(r trace.Result) trace.Result {
	if r.Violations == nil {
		r.Violations = []trace.Violation{}
	}
	if r.Reboots == nil {
		r.Reboots = map[string]int{}
	}
	return r
}

func (o *Output) show(name string, result *trace.Result, tr trace.Trace) error {
	stem, err := o.claim(name, traceSuffix, traceMark)
	if err != nil {
		return err
	}
	tr.Result = listed(*result)
	tr.Result.Report, tr.Result.Trace = stem+".html", stem+traceSuffix
	tr.Result.Unlisted = 0 // A trace is of one run.
	var packed bytes.Buffer
	if err := trace.Write(&packed, &tr); err != nil {
		return err
	}
	if err := o.folder.write(tr.Result.Trace, packed.Bytes()); err != nil {
		return err
	}
	result.Trace = tr.Result.Trace
	page, err := renderRun(&tr, packed.Bytes())
	if err != nil {
		return err
	}
	if err := o.folder.write(tr.Result.Report, page); err != nil {
		return err
	}
	result.Report = tr.Result.Report
	return nil
}

// claim reserves a name for a page and its data file. It skips names that another run uses, and files that Quorate did not
// write.
func (o *Output) claim(wanted, dataSuffix, dataMark string) (string, error) {
	for n := 1; ; n++ {
		stem := numbered(wanted, n)
		if o.taken[strings.ToLower(stem)] {
			continue
		}
		o.taken[strings.ToLower(stem)] = true
		free, err := o.folder.mayReplace(stem+".html", htmlMark)
		if free {
			free, err = o.folder.mayReplace(stem+dataSuffix, dataMark)
		}
		if free || err != nil {
			return stem, err
		}
	}
}

// WriteFile stores a file, such as a reproducer, at a slash-separated path under
// the folder, and returns the path that it used. A file with other content is
// never replaced: the new one gets a number before its extension.
func (o *Output) WriteFile(rel string, content []byte) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !filepath.IsLocal(rel) || isSummaryFile(path.Clean(rel)) {
		return "", fmt.Errorf("writing %q: not a free path inside the output folder", rel)
	}
	rel = path.Clean(rel)
	extension := path.Ext(rel)
	for n := 1; ; n++ {
		name := numbered(strings.TrimSuffix(rel, extension), n) + extension
		free, err := o.folder.mayWrite(name, len(content)+1, func(there []byte) bool { return bytes.Equal(there, content) })
		if err != nil {
			return "", err
		}
		if free {
			return name, o.folder.write(name, content)
		}
	}
}

// SetTotals gives the totals of a campaign, listed runs included. Without it,
// the totals are those of the listed runs.
func (o *Output) SetTotals(totals *trace.Totals) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.campaign = &trace.Totals{}
	o.campaign.Merge(totals)
}

// SetUnlisted records how many unlisted runs failed in the same way as the run with this reproducer.
func (o *Output) SetUnlisted(reproducer string, runs int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range o.runs {
		if reproducer != "" && o.runs[i].Reproducer == reproducer {
			o.runs[i].Unlisted = runs
		}
	}
}

// Replace stores a file at the top of the folder. An existing file is replaced only if it has mark near its start. If the
// new file cannot be written, the old one is renamed.
func (o *Output) Replace(name, mark string, content []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.replace(name, mark, content)
}

func (o *Output) replace(name, mark string, content []byte) error {
	if err := o.checkReplaceable(name, mark); err != nil {
		return err
	}
	err := o.folder.write(name, content)
	if err != nil {
		o.folder.setAside(name, mark)
	}
	return err
}
