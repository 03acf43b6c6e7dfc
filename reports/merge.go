package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorate-dev/quorate/reports/trace"
)

// OpenForMerge is like Open, for a folder that may also be an input of Merge. The old content of results.json is kept until
// the merge has read some runs.
func OpenForMerge(dir string) (*Output, error) {
	earlier := []byte{}
	if content, err := folder(dir).read(resultsFile); err == nil {
		var stored storedResults
		if earlier = content; json.Unmarshal(content, &stored) == nil && stored.Earlier != nil {
			earlier = *stored.Earlier
		}
	}
	return open(dir, &earlier)
}

// Merge adds saved runs and renders their reports again. A path is a trace, a results.json, or a folder that is searched for
// either. A run counts once, even if it is given twice or is part of an earlier merge. Merge adds everything that it can
// read, and returns the totals and all the problems that it met. The problems are stored in the totals too, so that a later
// merge cannot pass.
func (o *Output) Merge(paths ...string) (trace.Totals, error) {
	m := merger{out: o, totals: trace.Totals{Merged: true}, seen: map[string]bool{}}
	var files []string
	for _, path := range paths {
		found, err := o.search(path)
		m.note(err)
		files = append(files, found...)
	}
	// The folder's own runs go first, before another can take their names.
	rank := func(file string) int {
		rank := 0
		if _, inside := o.folder.relative(file); !inside {
			rank += 2
		}
		if filepath.Base(file) != resultsFile {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(files, func(a, b string) int { return rank(a) - rank(b) })
	// Results are all read first, since a trace counts only if none of them lists its run.
	parts := make([][]part, len(files))
	for i, file := range files {
		if filepath.Base(file) == resultsFile {
			parts[i] = m.results(file)
		}
	}
	for i, file := range files {
		if filepath.Base(file) != resultsFile {
			m.note(m.trace(file))
		}
		for _, p := range parts[i] {
			m.part(folder(filepath.Dir(file)), p)
		}
	}
	totals, err := m.totals, errors.Join(m.problems...)
	if err != nil {
		totals.Errors = append(totals.Errors, errorText(err))
	}
	o.SetTotals(&totals)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.parts = m.parts
	return totals, err
}

// input reads a file as it was before the output folder was opened.
func (o *Output) input(file string) ([]byte, error) {
	if rel, _ := o.folder.relative(file); rel != resultsFile || o.earlier == nil {
		return os.ReadFile(file)
	}
	if len(*o.earlier) == 0 {
		return nil, &fs.PathError{Op: "open", Path: file, Err: fs.ErrNotExist}
	}
	return *o.earlier, nil
}

// search lists the inputs under a path. It skips the output folder unless that is the path itself, so that a second merge
// does not count the first.
func (o *Output) search(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(path, name)
		if err != nil {
			return fmt.Errorf("searching %s: %w", path, err)
		}
		if !entry.IsDir() {
			if strings.HasSuffix(name, traceSuffix) {
				files = append(files, full)
			}
			return nil
		}
		if rel, _ := o.folder.relative(full); rel == "." && name != "." {
			return fs.SkipDir
		}
		if _, err := o.input(filepath.Join(full, resultsFile)); !errors.Is(err, fs.ErrNotExist) {
			files = append(files, filepath.Join(full, resultsFile))
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no %s and no *%s", path, resultsFile, traceSuffix)
	}
	return files, err
}

type merger struct {
	out    *Output
	totals trace.Totals
	parts  []part
	// seen holds the IDs of the parts so far, and of all runs that a command's results list.
	seen     map[string]bool
	problems []error
}

func (m *merger) note(err error) {
	if err != nil {
		m.problems = append(m.problems, err)
	}
}

// count adds a part to the totals, and reports whether it is new.
func (m *merger) count(p part) bool {
	if m.seen[p.ID] {
		return false
	}
	m.seen[p.ID], m.parts = true, append(m.parts, p)
	m.totals.Merge(&p.Totals)
	return true
}

func (m *merger) trace(file string) error {
	content, err := m.out.input(file)
	if err != nil {
		return err
	}
	tr, err := trace.Read(bytes.NewReader(content))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	result := tr.Result
	p := part{ID: runID(result), Lone: true, Listed: 1}
	if p.Totals.Count(&result); !m.count(p) {
		return nil
	}
	// A trace may have been moved away from its reproducer, and a later plan may have replaced its own.
	if result.Plan = ""; m.reproducer(folder(filepath.Join(filepath.Dir(file), "..")), &result) != nil {
		result.Reproducer = ""
	}
	return m.add(file, &result, tr)
}

func (m *merger) results(file string) []part {
	content, err := m.out.input(file)
	if m.note(err); err != nil {
		return nil
	}
	parts, err := partsOf(content)
	if err != nil {
		m.note(fmt.Errorf("%s: %w", file, err))
	}
	for _, p := range parts {
		for i := 0; i < len(p.runs) && !p.Lone; i++ {
			m.seen[runID(p.runs[i])] = true
		}
	}
	return parts
}

func (m *merger) part(from folder, p part) {
	if !m.count(p) {
		return
	}
	for i := range p.runs {
		result := &p.runs[i]
		tr, err := traceOf(from, result)
		m.note(err)
		if err := m.reproducer(from, result); err != nil {
			m.note(err)
			result.Reproducer = ""
		}
		plan, err := m.out.takePlan(from, result)
		m.note(err)
		m.note(m.add(from.path(result.Trace), result, tr))
		if plan != nil {
			m.note(m.out.putPlan(plan, result.Report))
		}
	}
}

// add adds a run. A trace that is already in the output folder keeps its name.
func (m *merger) add(file string, result *trace.Result, tr *trace.Trace) error {
	result.Replay = repoint(result.Replay, "--out ", ReplayFolder, m.out.folder.path(ReplayFolder))
	rel, inside := m.out.folder.relative(file)
	if stem, named := strings.CutSuffix(rel, traceSuffix); inside && named && strings.Count(stem, "/") == 1 {
		return m.out.add(stem, result, tr)
	}
	return m.out.Add(result, tr)
}

func traceOf(from folder, result *trace.Result) (*trace.Trace, error) {
	if result.Trace == "" {
		return nil, nil
	}
	content, err := from.read(result.Trace)
	if err != nil {
		return nil, err
	}
	tr, err := trace.Read(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from.path(result.Trace), err)
	}
	return tr, nil
}

// reproducer copies a run's reproducer, and points its replay command at the copy.
func (m *merger) reproducer(from folder, result *trace.Result) error {
	if result.Reproducer == "" {
		return nil
	}
	content, err := from.read(result.Reproducer)
	if err != nil {
		return err
	}
	old := result.Reproducer
	if result.Reproducer, err = m.out.WriteFile(old, content); err != nil {
		return err
	}
	result.Replay = repoint(result.Replay, "", old, m.out.folder.path(result.Reproducer))
	return nil
}

// repoint replaces the shell word that follows flag and is a path ending in tail.
func repoint(command, flag, tail, path string) string {
	tail = regexp.QuoteMeta(strings.ToValidUTF8(tail, ""))
	word := regexp.MustCompile(` ` + flag + `(('[^']*'"'")*'[^']*` + tail + `'|[^\s']*` + tail + `\b)`)
	return word.ReplaceAllLiteralString(command, " "+flag+shellescape.Quote(path))
}
