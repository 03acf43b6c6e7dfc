package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
)

func TestInstallFileLoadsAsItIs(t *testing.T) {
	g := NewWithT(t)
	op, err := operator()
	g.Expect(err).NotTo(HaveOccurred())
	config, err := configDir()
	g.Expect(err).NotTo(HaveOccurred())
	kubectl, _ := exec.LookPath("kubectl")
	dir := t.TempDir()
	render := exec.Command(cmp.Or(kubectl, "../../../.tools/envtest/bin/kubectl"), "kustomize", filepath.Join(config, "default"), "--output", filepath.Join(dir, "install.yaml"))
	said, err := render.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "rendering the install file with kubectl: %s", said)
	g.Expect(os.CopyFS(dir, os.DirFS("testdata"))).To(Succeed())
	t.Setenv("QUORATE_OUT", t.TempDir())
	harness.Run(t, op, filepath.Join(dir, "scenario.yaml"))
}
