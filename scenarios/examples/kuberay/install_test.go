package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInstallFileLoadsAsItIs(t *testing.T) {
	g := NewWithT(t)
	config, err := configDir()
	g.Expect(err).NotTo(HaveOccurred())
	kubectl, _ := exec.LookPath("kubectl")
	dir := t.TempDir()
	render := exec.Command(cmp.Or(kubectl, "../../../.tools/envtest/bin/kubectl"), "kustomize", filepath.Join(config, "default"), "--output", filepath.Join(dir, "install.yaml"))
	said, err := render.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "rendering the install file with kubectl: %s", said)
	g.Expect(os.CopyFS(dir, os.DirFS("testdata/install"))).To(Succeed())
	for _, backend := range []string{"sim", "envtest"} {
		g.Expect(runOn(t, backend, filepath.Join(dir, "scenario.yaml")).failures).To(BeEmpty(), "on %s", backend)
	}
}
