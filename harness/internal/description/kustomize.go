package description

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationAt returns the folder of the kustomization that a path names or holds, or "".
func kustomizationAt(path string) string {
	if isKustomization(path) {
		return filepath.Dir(path)
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if exists(filepath.Join(path, name)) {
			return path
		}
	}
	return ""
}

// Kustomize builds a kustomization, with no network and no plug-ins.
func Kustomize(dir string) ([]*unstructured.Unstructured, error) {
	// A relative path could be taken for a repository's address.
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	options, files := krusty.MakeDefaultOptions(), &offline{FileSystem: filesys.MakeFsOnDisk()}
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(files, root)
	var text []byte
	if err = cmp.Or(files.refusal, err); err == nil {
		text, err = built.AsYaml()
	}
	if err != nil {
		return nil, fmt.Errorf("building the kustomization in %s: %w", dir, err)
	}
	return manifest.Read("the output of "+dir, text)
}

// offline refuses to read files that would make Kustomize use the network, since Kustomize has no setting for that.
type offline struct {
	filesys.FileSystem
	// refusal is kept because Kustomize takes a file that it cannot read for one that is missing.
	refusal error
}

func (o *offline) ReadFile(path string) ([]byte, error) {
	data, err := o.FileSystem.ReadFile(path)
	if address := remoteInText(string(data), isKustomization(path)); address != "" {
		o.refusal = fmt.Errorf("%s refers to %s, and nothing is fetched; save a copy and refer to that", path, address)
		return nil, o.refusal
	}
	return data, err
}

var (
	remote = regexp.MustCompile(`(?i)^([^=]*=)?(git::|(https?|ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@)`)
	// loading are the fields whose values Kustomize loads.
	loading = strings.Fields("resources bases components crds configurations generators transformers validators " +
		"patchesStrategicMerge path paths files env envs targetFilePath")
)

// remoteInText looks in a kustomization, or else in the settings of Kustomize's built-in plug-ins.
func remoteInText(text string, kustomization bool) string {
	if !kustomization && !strings.Contains(text, "builtin") {
		return ""
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var n yaml.Node
		if decoder.Decode(&n) != nil || len(n.Content) == 0 {
			return ""
		}
		if kustomization || document.Text(n.Content[0], "apiVersion") == "builtin" {
			if address := remoteIn(n.Content[0], false); address != "" {
				return address
			}
		}
	}
}

func remoteIn(n *yaml.Node, loaded bool) (address string) {
	switch {
	case n.Kind == yaml.MappingNode:
		for key, value := range document.Pairs(n) {
			address = cmp.Or(address, remoteIn(value, slices.Contains(loading, key.Value)))
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			address = cmp.Or(address, remoteIn(item, loaded))
		}
	case !loaded:
	case n.Kind == yaml.AliasNode:
		for _, item := range append([]*yaml.Node{n.Alias}, n.Alias.Content...) {
			if item.Kind == yaml.ScalarNode {
				address = cmp.Or(address, remoteIn(item, true))
			}
		}
	case strings.Contains(n.Value, "\n"):
		return remoteInText(n.Value, false)
	case remote.MatchString(n.Value):
		return n.Value
	}
	return address
}
