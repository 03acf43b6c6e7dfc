package description

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/lockstep"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// maxReplicas is far more than any operator has. Each is a process on this machine.
const maxReplicas = 20

// Description is a loaded file with everything that it refers to. Workers receive it as JSON.
type Description struct {
	File File
	// Path is the file's path, and ExtendsAt is the position of its extends field.
	Path      string
	ExtendsAt document.Pos
	Manifests []*unstructured.Unstructured
	// Images and Programs have an entry for each of the file's images. Build fills in the binaries.
	Images   []supervise.Image
	Programs []lockstep.Program
}

// IsPackaged reports whether it describes an operator, and not only workloads.
func (d *Description) IsPackaged() bool { return len(d.File.Install) > 0 }

// loader goes on after a mistake, so that all are reported at once.
type loader struct {
	*Description
	// dir is the file's folder.
	dir      string
	locate   func(path string) document.Pos
	problems document.Problems
}

// Load reads a description, or a folder's quorate.yaml, and its manifests. It builds nothing.
func Load(ctx context.Context, path string) (*Description, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	data, err := document.Files{}.Read(path)
	if err != nil {
		return nil, fmt.Errorf("reading the operator's description %s: %w", path, err)
	}
	l := &loader{Description: &Description{Path: path}, dir: filepath.Dir(path)}
	if l.locate, err = scenario.Decode(path, data, Kind, &l.File); err != nil {
		return nil, err
	}
	l.ExtendsAt = l.locate("extends")
	l.checkFields()
	for i := range l.File.Images {
		l.addImage(fmt.Sprintf("images[%d]", i), &l.File.Images[i])
	}
	before := len(l.problems)
	for i, entry := range l.File.Install {
		l.install(ctx, fmt.Sprintf("install[%d]", i), entry)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(l.problems) == before {
		l.matchImages()
		l.scale()
	}
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	return l.Description, nil
}

func (l *loader) problem(path, format string, args ...any) {
	l.problems.Add(l.locate(path), "%s: %s", path, fmt.Sprintf(format, args...))
}

func (l *loader) checkFields() {
	f := &l.File
	l.label("namespace", cmp.Or(f.Namespace, "default"))
	if !l.IsPackaged() {
		l.checkWorkloadsAlone()
	}
	if f.Replicas > maxReplicas {
		l.problem("replicas", "the limit is %d", maxReplicas)
	}
	for i, s := range f.Stubs {
		if err := s.Validate(); err != nil {
			l.problem(fmt.Sprintf("stubs[%d]", i), "%v", err)
		}
	}
	for i, r := range f.AllowDenied {
		if r == (Request{}) {
			l.problem(fmt.Sprintf("allowDenied[%d]", i), "this would excuse every refusal: give a verb, a resource or another field")
		}
	}
}

func (l *loader) checkWorkloadsAlone() {
	f := &l.File
	if slices.ContainsFunc(f.Images, func(image Image) bool { return !image.Workload }) {
		l.problem("install", "is required, unless every image has workload: true")
		return
	}
	for _, field := range []struct {
		name string
		set  bool
	}{{"namespace", f.Namespace != ""}, {"replicas", f.Replicas > 0}, {"allowDenied", len(f.AllowDenied) > 0}, {"upgradeTo", f.UpgradeTo != ""}, {"quorums", len(f.Quorums) > 0}} {
		if field.set {
			l.problem(field.name, "can be set only together with install")
		}
	}
}

func (l *loader) label(path, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		l.problem(path, "%s is not valid: use at most 63 lower-case letters, digits and inner hyphens", document.Quote(name))
	}
}
