package record

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// learnEvents finds every value before any text is stored, since a log may quote
// one that reaches a Secret only later, or never does because the write failed.
func (s *secrets) learnEvents(events []kube.Event) {
	learn := func(obj client.Object) {
		if obj != nil {
			s.secret(decode(obj))
		}
	}
	for _, event := range events {
		switch e := event.(type) {
		case *kube.Change:
			if e.Key.Kind == kube.SecretKind {
				learn(e.Old)
				learn(e.New)
			}
		case *kube.Call:
			if e.Request.Kind.GroupKind() == kube.SecretKind {
				learn(e.Request.Object)
				s.learnPatch(e.Request.Patch)
				learn(e.Response.Object)
				for _, item := range e.Response.Items {
					learn(item)
				}
			}
		}
	}
}

// learnPatch takes a patch of any type on a Secret. YAML covers the JSON ones too.
func (s *secrets) learnPatch(patch []byte) {
	var merge document
	if yaml.Unmarshal(patch, &merge) == nil {
		s.secret(merge)
		return
	}
	var operations []document
	if yaml.Unmarshal(patch, &operations) != nil {
		return
	}
	for _, operation := range operations {
		field, name, single := strings.Cut(strings.TrimPrefix(fmt.Sprint(operation["path"]), "/"), "/")
		value := operation["value"]
		if single {
			value = document{name: value}
		}
		s.secret(document{field: value})
	}
}

// scenario redacts a scenario's text, and learns the values of steps that never
// fired. Text with nothing to hide keeps its layout.
func (s *secrets) scenario(text string) string {
	found := len(s.spellings) > 0
	if !found && !strings.Contains(strings.ToLower(text), "secret") {
		return text
	}
	const withheld = "# Not shown: its Secrets could not be redacted.\n"
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		node := &yaml.Node{}
		if err := decoder.Decode(node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return withheld
		}
		documents = append(documents, node)
		done := map[*yaml.Node]bool{}
		walk(node, func(n *yaml.Node) { found = s.manifest(n, done) || found })
	}
	if !found || len(documents) == 0 {
		return s.text(text)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, node := range documents {
		// Escapes and folding can spell a value in ways that no search would find.
		walk(node, func(n *yaml.Node) {
			if hidden := s.text(n.Value); n.Kind == yaml.ScalarNode && hidden != n.Value {
				n.SetString(hidden)
			}
			n.HeadComment, n.LineComment, n.FootComment = s.text(n.HeadComment), s.text(n.LineComment), s.text(n.FootComment)
		})
		if encoder.Encode(node) != nil {
			return withheld
		}
	}
	if encoder.Close() != nil {
		return withheld
	}
	return out.String()
}

// manifest redacts n if it is a Secret or a patch step on one, and says whether it was.
func (s *secrets) manifest(n *yaml.Node, done map[*yaml.Node]bool) bool {
	kinds := fields(n, "kind")
	if len(kinds) == 0 || !strings.EqualFold(strings.TrimSuffix(kinds[0].Value, "."), "Secret") {
		return false
	}
	redact := func(values []*yaml.Node, learn func(string) string) {
		for _, value := range values {
			if value.Kind == yaml.ScalarNode && value.Tag != "!!null" && !done[value] {
				done[value] = true
				value.SetString(learn(value.Value))
			}
		}
	}
	for _, body := range append(fields(n, "merge"), n) {
		redact(fields(body, "data", "*"), s.learnEncoded)
		redact(fields(body, "stringData", "*"), s.learn)
		redact(fields(body, "metadata", "annotations", lastApplied), func(applied string) string {
			s.learnPatch([]byte(applied))
			return "(redacted)"
		})
	}
	return true
}

// fields follows a path of keys, where "*" is any key, through aliases and merges.
func fields(n *yaml.Node, path ...string) []*yaml.Node {
	if n.Alias != nil {
		n = n.Alias
	}
	if len(path) == 0 {
		return []*yaml.Node{n}
	}
	var own, merged []*yaml.Node
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, fields(source, path...)...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, fields(value, path...)...)
		case path[0] == "*" || path[0] == key.Value:
			own = append(own, fields(value, path[1:]...)...)
		}
	}
	return append(own, merged...)
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}
