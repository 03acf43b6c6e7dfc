package scenario

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// source is the text that a scenario was loaded from.
type source struct {
	root *yaml.Node
	// included is how many of Cluster.Objects came from Cluster.Files.
	included int
}

// Locate returns the position of a field such as "steps[2].patch.kind". If the file lacks the field, it returns the
// position of the nearest parent.
func (s *Scenario) Locate(path string) Pos {
	if s.source == nil {
		return s.Pos
	}
	if rest, ok := strings.CutPrefix(path, "cluster.objects["); ok {
		index, rest, _ := strings.Cut(rest, "]")
		i, _ := strconv.Atoi(index)
		if i >= 0 && i < min(s.source.included, len(s.Cluster.Objects)) {
			return s.Cluster.Objects[i].Pos
		}
		path = "cluster.objects[" + strconv.Itoa(i-s.source.included) + "]" + rest
	}
	line, _ := document.Locate(s.source.root, path)
	return Pos{File: s.Pos.File, Line: line}
}

// written reports whether the file has a field. The decoded value cannot tell a written zero from a missing field.
func (s *source) written(path string) bool {
	if s == nil {
		return false
	}
	_, found := document.Locate(s.root, path)
	return found
}
