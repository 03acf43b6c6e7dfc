package plan

import (
	"bytes"
	"io"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/heap"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// stdinName stands for "-" in messages.
const stdinName = "(standard input)"

// sourceObject is an object with the file and the YAML node that it was read from.
type sourceObject struct {
	*unstructured.Unstructured
	file string
	node *yaml.Node
}

// files reads a command's arguments.
type files struct {
	stdin    io.Reader
	visit    func(sourceObject)
	problems *document.Problems
	// skipped names the files that hold no manifests.
	skipped []string
	bytes   int64
}

func (f *files) read(root string) {
	if root != "-" {
		document.Files{}.ReadEach(root, f.problems, f.parse)
	} else if data, err := document.ReadAll(f.stdin); err != nil {
		f.problems.Add(document.Pos{File: stdinName}, "%v", err)
	} else {
		f.parse(stdinName, data, false)
	}
}

// parse is lenient with a file in a folder, since a support bundle holds much besides manifests.
func (f *files) parse(name string, data []byte, inFolder bool) {
	f.bytes += int64(len(data))
	if bytes.Contains(data[:min(len(data), 200)], []byte(JSONMark)) {
		f.skipped = append(f.skipped, name)
		return
	}
	var (
		problems          document.Problems
		manifests, others int
	)
	document.Each(name, data, &problems, func(n *yaml.Node) {
		heap.Yield()
		if manifest.IsKustomization(n) || inFolder && !meantAsManifest(n) {
			others++
			return
		}
		manifests++
		if obj := manifest.FromNode(n, name, &problems); obj != nil {
			f.visit(sourceObject{obj, name, n})
		}
	})
	switch {
	case !inFolder || manifests > 0 || len(problems) > 0 && document.WasManifest(data):
		f.problems.Join(problems.Err())
	case others+len(problems) > 0:
		f.skipped = append(f.skipped, name)
	}
}

// meantAsManifest accepts anything that resembles a manifest, so that a typo gets
// an error and is not skipped. Scenario files are skipped.
func meantAsManifest(n *yaml.Node) bool {
	kind, metadata := document.Text(n, "kind"), document.Field(n, "metadata")
	if kind == scenario.Kind || kind == "SupportBundle" {
		return false
	}
	return document.Text(metadata, "name") != "" || document.Text(metadata, "generateName") != "" ||
		document.Field(n, "spec") != nil && (kind != "" || document.Field(n, "apiVersion") != nil)
}
