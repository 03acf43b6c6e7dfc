package description

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/workload"
	"github.com/quorate-dev/quorate/sim/lockstep"
	"github.com/quorate-dev/quorate/sim/stub"
	"github.com/quorate-dev/quorate/sim/supervise"
)

func (l *loader) addImage(at string, image *Image) {
	program := lockstep.Program{Package: image.Go, Tags: image.Tags, LDFlags: image.LDFlags, Uncovered: image.Workload}
	dir, found := findLocal(l.dir, cmp.Or(image.Dir, "."))
	program.Dir, _ = filepath.Abs(dir)
	local, isLocal := findLocal(program.Dir, image.Go)
	switch {
	case !found:
		l.problem(at+".dir", "there is no folder %s", dir)
	case moduleRoot(dir) == "":
		l.problem(at+".go", "%s is in no Go module; set dir to a folder of the operator's", program.Dir)
	case isLocal:
		relative, _ := filepath.Rel(program.Dir, local)
		program.Package = strings.TrimSuffix("./"+relative, "/.")
	case strings.HasPrefix(image.Go, ".") || filepath.IsAbs(image.Go):
		l.problem(at+".go", "there is no package at %s", local)
	}
	if image.WorkingDir != "" && !path.IsAbs(image.WorkingDir) {
		l.problem(at+".workingDir", "%s must begin with a slash", document.Quote(image.WorkingDir))
	}
	if image.Client && !image.Workload {
		l.problem(at+".client", "needs workload: true")
	}
	files := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(image.Files)) {
		source, found := findLocal(l.dir, image.Files[name])
		switch {
		case !path.IsAbs(name):
			l.problem(at+".files", "%s is a path in the image, and must begin with a slash", document.Quote(name))
		case image.Files[name] == "":
			l.problem(at+".files", "%s needs a file or folder to be copied from", document.Quote(name))
		case !found:
			l.problem(at+".files", "there is no file or folder %s", source)
		}
		files[name], _ = filepath.Abs(source)
	}
	l.Programs = append(l.Programs, program)
	l.Images = append(l.Images, supervise.Image{
		Pattern: image.Image, Workload: image.Workload, Client: image.Client, Entrypoint: image.Entrypoint, Args: image.Args, Env: image.Env, Files: files, Dir: image.WorkingDir,
	})
}

// matchImages refuses a description under which some program would never run, since its runs would test nothing.
func (l *loader) matchImages() {
	var names []string
	for _, obj := range l.Manifests {
		names = append(names, workload.Images(obj)...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	there := "install has no container"
	if len(names) > 0 {
		there = "the images in install are " + strings.Join(names, ", ")
	}
	binaries, before := &supervise.Binaries{Images: l.Images}, len(l.problems)
	if to := l.File.UpgradeTo; to != "" {
		if names = append(names, to); !binaries.IsOperators(to) {
			l.problem("upgradeTo", "no pattern in images matches %s", document.Quote(to))
		}
	}
	for i := range l.Images {
		at, image := fmt.Sprintf("images[%d].image", i), &l.Images[i]
		switch {
		case image.Workload && binaries.Image(image.Pattern) == image:
		case !image.Workload && !slices.ContainsFunc(names, func(name string) bool { return stub.Matches(image.Pattern, name) }):
			l.problem(at, "%s matches nothing; %s. If it is for a later version, name that in upgradeTo; if it is not the operator's, add workload: true", document.Quote(image.Pattern), there)
		case image.Workload || !slices.ContainsFunc(names, func(name string) bool { return binaries.Image(name) == image }):
			l.problem(at, "an earlier pattern already matches every image that %s matches; put this one first", document.Quote(image.Pattern))
		}
	}
	if len(l.problems) == before && l.IsPackaged() && !slices.ContainsFunc(l.Manifests, func(obj *unstructured.Unstructured) bool {
		return workload.Runs(obj, binaries) && (l.File.Replicas > 0 || workload.WantsPods(obj))
	}) {
		l.problem("images", "no Deployment, StatefulSet or DaemonSet in install runs a pod with one of these images; %s", there)
	}
}

// scale applies the file's replicas field. A workload with zero replicas is left alone, unless all workloads have zero.
func (l *loader) scale() {
	binaries := &supervise.Binaries{Images: l.Images}
	own := slices.DeleteFunc(slices.Clone(l.Manifests), func(obj *unstructured.Unstructured) bool { return !workload.Runs(obj, binaries) })
	some := slices.ContainsFunc(own, workload.WantsPods)
	for _, obj := range own {
		if _, err := workload.Of(obj); err != nil {
			l.problem("install", "%v", err)
		} else if l.File.Replicas > 0 && obj.GetKind() != "DaemonSet" && (!some || workload.WantsPods(obj)) {
			_ = unstructured.SetNestedField(obj.Object, int64(l.File.Replicas), "spec", "replicas") // It has a spec.
		}
	}
}

// Build builds the programs for the simulator or, if ordinary is true, as normal binaries.
func (d *Description) Build(ctx context.Context, ordinary bool, progress func(program string, compiled, packages int)) (err error) {
	for i, program := range d.Programs {
		name := d.File.Images[i].Go
		program.Ordinary = ordinary
		d.Images[i].Binary, err = lockstep.Build(ctx, program, func(compiled, packages int) { progress(name, compiled, packages) })
		if err != nil {
			return fmt.Errorf("building %s: %w", name, err)
		}
	}
	return nil
}
