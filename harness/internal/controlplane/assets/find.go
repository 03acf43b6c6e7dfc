// Package assets finds and installs the programs of a Kubernetes control plane.
// It needs only the standard library, so the installer builds in a moment.
package assets

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The programs of a control plane.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubectl           = "kubectl"
)

// Home is where Install puts the programs, relative to a checkout. They are in its bin folder.
const Home = ".tools/envtest"

// All lists every program that Install installs.
func All() []string { return []string{Etcd, APIServer, ControllerManager, Scheduler, Kubectl} }

// Find returns the absolute path of each program. It takes them all from the
// first place that has them all, since programs of different releases may not
// work together: KUBEBUILDER_ASSETS, PATH, then Home in the working directory
// or one above it.
func Find(programs ...string) (map[string]string, error) {
	var tried []string
	for _, p := range places() {
		paths, missing := p.find(programs)
		if len(missing) == 0 {
			return paths, nil
		}
		tried = append(tried, fmt.Sprintf("%s lacks %s", p.name, strings.Join(missing, ", ")))
	}
	return nil, fmt.Errorf("finding a Kubernetes control plane: %s; run `make envtest-tools` in a checkout of Quorate, "+
		"and outside the checkout set KUBEBUILDER_ASSETS to its %s/bin", strings.Join(tried, "; "), Home)
}

// place is a directory, or PATH when dir is empty.
type place struct{ name, dir string }

func places() []place {
	var all []place
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil {
			all = append(all, place{"KUBEBUILDER_ASSETS (" + dir + ")", abs})
		}
	}
	all = append(all, place{name: "PATH"})
	dir, err := os.Getwd()
	for err == nil {
		bin := filepath.Join(dir, Home, "bin")
		if _, err := os.Stat(bin); err == nil {
			return append(all, place{bin, bin})
		}
		// Stop at the top of the checkout: what lies above may be someone else's.
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return all
}

func (p place) find(programs []string) (paths map[string]string, missing []string) {
	paths = map[string]string{}
	for _, program := range programs {
		path, err := exec.LookPath(filepath.Join(p.dir, program))
		if err != nil {
			missing = append(missing, program)
		}
		paths[program] = path
	}
	return paths, missing
}
