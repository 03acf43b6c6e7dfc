package scenario

import (
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/internal/scrub"
)

// Load reads and validates the scenarios in files, and in the YAML and JSON files under folders, where it skips
// ordinary manifests. The error lists every problem, one to a line. Scenarios that are returned with an error may be
// incomplete, and should be used only to find further problems.
func Load(paths ...string) ([]*Scenario, error) { return (&loader{}).load(paths) }

// LoadFS is Load within a file system. With no paths, it reads the whole file system.
func LoadFS(fsys fs.FS, paths ...string) ([]*Scenario, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return (&loader{files: document.Files{FS: fsys}}).load(paths)
}

// Parse is Load for one file's contents. Cluster.Files are found relative to name.
func Parse(name string, data []byte) ([]*Scenario, error) {
	l := &loader{}
	l.parse(name, data, false)
	l.requireScenario(name, 0, 0)
	return l.finish()
}

type loader struct {
	files     document.Files
	scenarios []*Scenario
	problems  Problems
}

func (l *loader) load(paths []string) ([]*Scenario, error) {
	seen := map[string]bool{}
	for _, root := range paths {
		scenarios, problems, repeated := len(l.scenarios), len(l.problems), false
		names, folder, err := l.files.Find(root)
		if err != nil {
			l.problems.Add(Pos{File: root}, "%v", err)
		}
		for _, name := range names {
			if seen[filepath.Clean(name)] {
				repeated = true
				continue
			}
			before := len(l.scenarios)
			if data, err := l.files.Read(name); err != nil {
				l.problems.Add(Pos{File: name}, "%v", err)
			} else {
				l.parse(name, data, folder)
			}
			seen[filepath.Clean(name)] = len(l.scenarios) > before
		}
		if !repeated {
			l.requireScenario(root, scenarios, problems)
		}
	}
	return l.finish()
}

// requireScenario reports a problem if the loader still has only the given numbers of scenarios and problems.
func (l *loader) requireScenario(name string, scenarios, problems int) {
	if len(l.scenarios) == scenarios && len(l.problems) == problems {
		l.problems.Add(Pos{File: name}, "found no scenario: one starts with apiVersion: %s and kind: %s", APIVersion, Kind)
	}
}

func (l *loader) parse(name string, data []byte, inFolder bool) {
	document.Each(name, data, &l.problems, func(n *yaml.Node) {
		switch {
		case looksLikeScenario(n):
			l.scenarios = append(l.scenarios, l.scenario(name, n))
		case !inFolder:
			l.problems.Add(Pos{File: name, Line: n.Line}, "expected kind: %s, but found %s; manifests belong in cluster.objects or cluster.files",
				Kind, document.Quote(document.Text(n, "kind")))
		}
	})
}

// looksLikeScenario matches loosely, so that a typo in apiVersion or kind gives an error. Otherwise the scenario would
// be silently skipped.
func looksLikeScenario(n *yaml.Node) bool {
	return strings.EqualFold(document.Text(n, "kind"), Kind) && (document.Field(n, "spec") == nil || document.Text(n, "apiVersion") == APIVersion) ||
		slices.ContainsFunc([]string{"cluster", "steps", "expect", "catches"}, func(name string) bool { return document.Field(n, name) != nil })
}

func (l *loader) scenario(file string, n *yaml.Node) *Scenario {
	s := &Scenario{source: &source{root: n}}
	d := &decoder{file: file, problems: &l.problems, failed: map[string]bool{}}
	d.decode("", bodyOf(n), reflect.ValueOf(s).Elem(), field{})
	for _, head := range [][2]string{{"apiVersion", APIVersion}, {"kind", Kind}} {
		if got := document.Text(n, head[0]); got != head[1] && !d.failed[head[0]] {
			l.problems.Add(s.Locate(head[0]), "%s must be %s, but is %s", head[0], head[1], document.Quote(got))
		}
	}
	if !l.include(s) {
		d.failed["cluster.objects"] = true
	}
	s.validate(&l.problems, d.failed)
	return s
}

// include moves the contents of Cluster.Files to the front of Cluster.Objects.
func (l *loader) include(s *Scenario) (ok bool) {
	var objects []Manifest
	var scrubber scrub.Scrubber
	before := len(l.problems)
	for i, name := range s.Cluster.Files {
		path := l.files.Beside(s.Pos.File, name)
		pos := s.Locate("cluster.files[" + strconv.Itoa(i) + "]")
		if name == "" {
			l.problems.Add(pos, "cluster.files: a path is empty")
			continue
		}
		if _, _, err := l.files.Find(path); err != nil {
			l.problems.Add(pos, "cluster.files: cannot read %s: %v", path, err)
			continue
		}
		l.problems.Join(manifest.Walk(l.files, []string{path}, func(obj *unstructured.Unstructured, pos Pos) {
			if dump.IsWorkPod(obj) {
				return
			}
			if dump.Holds(obj) {
				scrubber.Object(obj)
			}
			objects = append(objects, Manifest{Unstructured: *obj, Pos: pos})
		}))
	}
	s.source.included = len(objects)
	s.Cluster.Objects, s.Cluster.Files = append(objects, s.Cluster.Objects...), nil
	return len(l.problems) == before
}

func (l *loader) finish() ([]*Scenario, error) {
	first := map[string]Pos{}
	for _, s := range l.scenarios {
		// Names become folders, and some file systems ignore case.
		name := strings.ToLower(s.Name())
		if pos, taken := first[name]; taken && name != "" {
			l.problems.Add(s.Locate("metadata.name"), "the name %s is taken by the scenario at %s", document.Quote(s.Name()), pos)
		} else {
			first[name] = s.Pos
		}
	}
	return l.scenarios, l.problems.Err()
}
