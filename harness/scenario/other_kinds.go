package scenario

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// Decode reads a file that holds one document of another kind, such as an operator's description, as strictly as Load
// reads a scenario. The target points to a struct with yaml tags. The returned function works like Scenario.Locate.
func Decode(name string, data []byte, kind string, target any) (locate func(path string) Pos, err error) {
	var (
		problems Problems
		s        *Scenario
	)
	document.Each(name, data, &problems, func(n *yaml.Node) {
		pos := Pos{File: name, Line: n.Line}
		if s != nil {
			problems.Add(pos, "the file may hold only one document")
			return
		}
		s = &Scenario{Pos: pos, source: &source{root: n}}
		if got := document.Text(n, "kind"); got != kind {
			problems.Add(s.Locate("kind"), "kind must be %s, but is %s", kind, document.Quote(got))
			return
		}
		if got := document.Text(n, "apiVersion"); got != APIVersion {
			problems.Add(s.Locate("apiVersion"), "apiVersion must be %s, but is %s", APIVersion, document.Quote(got))
		}
		d := &decoder{file: name, problems: &problems, failed: map[string]bool{}}
		d.decode("", bodyOf(n), reflect.ValueOf(target).Elem(), field{})
		(&validator{Scenario: s, problems: &problems, failed: d.failed}).value("", reflect.ValueOf(target).Elem())
	})
	if s == nil && len(problems) == 0 {
		problems.Add(Pos{File: name}, "the file is empty: it should start with apiVersion: %s and kind: %s", APIVersion, kind)
	}
	return s.Locate, problems.Err()
}

// bodyOf returns a document without its apiVersion and kind.
func bodyOf(n *yaml.Node) *yaml.Node {
	body := *n
	body.Content = nil
	for key, value := range document.Pairs(n) {
		if key.Value != "apiVersion" && key.Value != "kind" {
			body.Content = append(body.Content, key, value)
		}
	}
	return &body
}
