package shipped_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const chartSource = "core/deploy/chart"

func newHelmTerminal(kubeconfig string) terminal {
	GinkgoHelper()
	Expect(filepath.Join(helmFolder, "helm")).To(BeARegularFile(), "run `make helm`")
	return newTerminal(kubeconfig)
}

func (t terminal) hasHelm3(ctx context.Context) bool {
	GinkgoHelper()
	return strings.HasPrefix(must(t.run(ctx, "helm version --short")), "v3.")
}

// adoptionFlags are those that docs/deploy.md gives for taking over from the plain manifests.
func (t terminal) adoptionFlags(ctx context.Context) string {
	GinkgoHelper()
	if t.hasHelm3(ctx) {
		return " --take-ownership"
	}
	return " --take-ownership --server-side=false"
}

// packageChart returns the path of the chart as `make dist` ships it.
func (t terminal) packageChart(ctx context.Context, variables ...string) string {
	GinkgoHelper()
	dist := GinkgoT().TempDir()
	// The Helm in use may not be the default one.
	version := strings.TrimPrefix(filepath.Base(filepath.Dir(must(filepath.EvalSymlinks(helmFolder)))), "helm-")
	must(t.feed(ctx, "", append([]string{"make", "chart", "DIST=" + dist, "HELM_VERSION=" + version}, variables...)...))
	made := must(filepath.Glob(filepath.Join(dist, "*")))
	Expect(made).To(HaveLen(1))
	return made[0]
}

// objects are keyed by kind and name, as in Deployment/quorate-operator.
type objects map[string]map[string]any

// objects decodes what a command prints. Helm's remarks on standard error are no part of that.
func (t terminal) objects(ctx context.Context, input, line string) (objects, error) {
	GinkgoHelper()
	var remarks bytes.Buffer
	cmd := t.command(ctx, strings.Fields(line)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &remarks
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", line, err, &remarks)
	}
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(output)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if must(object.Object, err) != nil {
			key := object.GetKind() + "/" + object.GetName()
			Expect(all).NotTo(HaveKey(key))
			all[key] = object.Object
		}
	}
}
