// Package scaffold writes a first description and scenario for a kubebuilder project.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// ScenarioFile is where the scenarios go, within the project.
const ScenarioFile = "test/scenarios/samples.yaml"

const installDir = "config/default"

// Report says what Write did.
type Report struct {
	// Written lists the files that were created, and Kept lists those that existed already.
	Written, Kept []string
	// Notes are sentences on what the user should look at.
	Notes []string
}

// Write adds the files that the project in dir lacks.
func Write(dir string) (*Report, error) {
	if _, err := os.Stat(filepath.Join(dir, installDir)); err != nil {
		return nil, fmt.Errorf("there is no %s, so this is not a kubebuilder project; name the project's folder, or write %s by hand as docs/binaries.md shows",
			filepath.Join(dir, installDir), description.FileName)
	}
	install, err := description.Kustomize(filepath.Join(dir, installDir))
	if err != nil {
		return nil, err
	}
	described, err := describe(dir, install)
	if err != nil {
		return nil, err
	}
	r := &Report{}
	scenarios, err := r.scenarios(dir, install)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.create(filepath.Join(dir, description.FileName), described), r.create(filepath.Join(dir, ScenarioFile), scenarios)); err != nil {
		return nil, err
	}
	if len(r.Written) == 0 {
		return nil, fmt.Errorf("%s exist already, and nothing is overwritten", strings.Join(r.Kept, " and "))
	}
	return r, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		r.Kept = append(r.Kept, path)
		return nil
	} else if err != nil {
		return err
	}
	r.Written = append(r.Written, path)
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func describe(dir string, install []*unstructured.Unstructured) ([]byte, error) {
	main, err := mainPackage(dir)
	if err != nil {
		return nil, err
	}
	image := managerImage(install)
	if image == "" {
		return nil, fmt.Errorf("%s has no Deployment, so it does not say how the operator runs", filepath.Join(dir, installDir))
	}
	// A release changes the tag.
	pattern := regexp.MustCompile(`([:@])[^/]*$`).ReplaceAllString(image, "$1*")
	return fmt.Appendf(nil, `# How Quorate installs and builds this operator. Paths are relative to this file.
apiVersion: %s
kind: %s
metadata: {name: %q}
install: [%s]
images:
  - {image: %q, go: %q}
`, scenario.APIVersion, description.Kind, nameOf(dir), installDir, pattern, main), nil
}

func nameOf(dir string) string {
	var project struct {
		ProjectName string `json:"projectName"`
	}
	// A project needs no PROJECT file, since only its name comes from there.
	data, _ := os.ReadFile(filepath.Join(dir, "PROJECT"))
	_ = yaml.Unmarshal(data, &project)
	dir, _ = filepath.Abs(dir)
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(cmp.Or(project.ProjectName, filepath.Base(dir))), "-")
	return cmp.Or(strings.Trim(fmt.Sprintf("%.63s", name), "-"), "operator")
}

func mainPackage(dir string) (string, error) {
	for _, pattern := range []string{"cmd/main.go", "main.go", "cmd/manager/main.go", "cmd/*operator/main.go", "cmd/*controller*/main.go", "cmd/*/main.go"} {
		if found, _ := fs.Glob(os.DirFS(dir), pattern); len(found) == 1 {
			return strings.TrimSuffix("./"+found[0], "/main.go"), nil
		}
	}
	return "", fmt.Errorf("found no cmd/main.go or main.go in %s, nor a single one under cmd; write %s by hand as docs/binaries.md shows", dir, description.FileName)
}

// managerImage returns the image of the container that kubebuilder names "manager", or else of the first container.
func managerImage(install []*unstructured.Unstructured) string {
	var containers []corev1.Container
	for _, obj := range install {
		var d appsv1.Deployment
		if obj.GetKind() == "Deployment" && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &d) == nil {
			containers = append(containers, d.Spec.Template.Spec.Containers...)
		}
	}
	containers = slices.DeleteFunc(containers, func(c corev1.Container) bool { return c.Name == "kube-rbac-proxy" })
	if len(containers) == 0 {
		return ""
	}
	return containers[max(slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" }), 0)].Image
}
