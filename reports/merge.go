package reports

import (
	"bytes"
	"crypto/sha256"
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

	"github.com/quorate-dev/quorate/harness/trace"
)

// OpenForMerge is Open for a folder that may be one of Merge's own inputs. What
// its results.json held is kept until the merge has something to show.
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

// Merge adds saved runs and makes their reports afresh. A path is a trace, a
// results.json, or a folder that is searched for either. What is given twice
// counts once. Merge adds all that it can read, and returns the totals of that
// with every problem it met. The totals keep the problems, so no later merge of them passes.
func (o *Output) Merge(paths ...string) (trace.Totals, error) {
	m := merger{out: o, totals: trace.Totals{Merged: true}, seen: map[[sha256.Size]byte]bool{}}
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
	for _, file := range files {
		m.note(m.file(file))
	}
	totals, err := m.totals, errors.Join(m.problems...)
	if err != nil {
		totals.Errors = append(totals.Errors, errorText(err))
	}
	o.SetTotals(&totals)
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

// search leaves the output folder out of a wider search, or a second merge
// would count the first.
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
	out      *Output
	totals   trace.Totals
	seen     map[[sha256.Size]byte]bool
	problems []error
}

func (m *merger) note(err error) {
	if err != nil {
		m.problems = append(m.problems, err)
	}
}

func (m *merger) isNew(content []byte) bool {
	sum := sha256.Sum256(content)
	known := m.seen[sum]
	m.seen[sum] = true
	return !known
}

func (m *merger) file(file string) error {
	content, err := m.out.input(file)
	if err != nil || !m.isNew(content) {
		return err
	}
	if filepath.Base(file) == resultsFile {
		return m.results(file, content)
	}
	tr, err := trace.Read(bytes.NewReader(content))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	// A trace may have been moved away from its reproducer.
	result := tr.Result
	if m.reproducer(folder(filepath.Join(filepath.Dir(file), "..")), &result) != nil {
		result.Reproducer = ""
	}
	m.totals.Count(&result)
	return m.add(file, &result, tr)
}

func (m *merger) results(file string, content []byte) error {
	results, err := trace.ReadResults(bytes.NewReader(content))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if results.Totals.Runs == 0 {
		for i := range results.Runs {
			results.Totals.Count(&results.Runs[i])
		}
	}
	if results.Totals.WithLosses == 0 {
		// Older files list losses without counting them.
		for i := range results.Runs {
			results.Totals.WithLosses += min(len(results.Runs[i].Losses), 1)
		}
	}
	m.totals.Merge(&results.Totals)
	from := folder(filepath.Dir(file))
	for i := range results.Runs {
		result := &results.Runs[i]
		tr, err := m.traceOf(from, result)
		m.note(err)
		if err := m.reproducer(from, result); err != nil {
			m.note(err)
			result.Reproducer = ""
		}
		m.note(m.add(from.path(result.Trace), result, tr))
	}
	return nil
}

// add leaves a trace that is already in the output folder under its name.
func (m *merger) add(file string, result *trace.Result, tr *trace.Trace) error {
	rel, inside := m.out.folder.relative(file)
	if stem, named := strings.CutSuffix(rel, traceSuffix); inside && named && strings.Count(stem, "/") == 1 {
		return m.out.add(stem, result, tr)
	}
	return m.out.Add(result, tr)
}

func (m *merger) traceOf(from folder, result *trace.Result) (*trace.Trace, error) {
	if result.Trace == "" {
		return nil, nil
	}
	content, err := from.read(result.Trace)
	if err != nil {
		return nil, err
	}
	m.isNew(content)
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
	result.Replay = repoint(result.Replay, "--out ", "replay", m.out.folder.path("replay"))
	return nil
}

// repoint replaces the shell word that follows flag and is a path ending in tail.
func repoint(command, flag, tail, path string) string {
	tail = regexp.QuoteMeta(strings.ToValidUTF8(tail, ""))
	word := regexp.MustCompile(` ` + flag + `(('[^']*'"'")*'[^']*` + tail + `'|[^\s']*` + tail + `\b)`)
	return word.ReplaceAllLiteralString(command, " "+flag+shellescape.Quote(path))
}
