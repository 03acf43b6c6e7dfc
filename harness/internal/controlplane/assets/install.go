package assets

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// The pinned versions. The two sources offer different builds of etcd.
const (
	KubernetesVersion  = "1.34.3"
	condaEtcdVersion   = "3.4.16"
	releaseEtcdVersion = "3.6.5"
)

// Installer installs the pinned programs.
type Installer struct {
	// Micromamba is the path of micromamba. Without it, releases are downloaded.
	Micromamba string
	// KubernetesURL and EtcdURL are where the projects publish their releases.
	KubernetesURL, EtcdURL string
	OS, Arch               string
	Progress               io.Writer
}

// NewInstaller returns an installer for this machine.
func NewInstaller(progress io.Writer) Installer {
	micromamba, _ := exec.LookPath("micromamba")
	return Installer{
		Micromamba:    micromamba,
		KubernetesURL: "https://dl.k8s.io/release",
		EtcdURL:       "https://github.com/etcd-io/etcd/releases/download",
		OS:            runtime.GOOS,
		Arch:          runtime.GOARCH,
		Progress:      progress,
	}
}

// Install replaces home/bin with the pinned programs. That directory appears only
// when it is complete, so an interrupted install never looks finished.
func (in Installer) Install(ctx context.Context, home string) (err error) {
	if home, err = filepath.Abs(home); err != nil {
		return fmt.Errorf("installing a control plane: %w", err)
	}
	if err := os.MkdirAll(home, 0o750); err != nil {
		return fmt.Errorf("installing a control plane: %w", err)
	}
	prefix, err := os.MkdirTemp(home, "v"+KubernetesVersion+"-")
	if err != nil {
		return fmt.Errorf("installing a control plane: %w", err)
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(prefix)
			err = fmt.Errorf("installing a control plane in %s: %w", home, err)
		}
	}()
	fetch := in.fromReleases
	if in.Micromamba != "" {
		fetch = in.fromConda
	}
	bin := filepath.Join(prefix, "env", "bin")
	if err := fetch(ctx, bin); err != nil {
		return err
	}
	if _, missing := (place{dir: bin}).find(All()); len(missing) > 0 {
		return fmt.Errorf("the packages lack %v", missing)
	}
	// A conda environment cannot be moved, so bin is a link to it.
	link := filepath.Join(prefix, "link")
	if err := os.Symlink(filepath.Join(filepath.Base(prefix), "env", "bin"), link); err != nil {
		return err
	}
	return os.Rename(link, filepath.Join(home, "bin"))
}

func (in Installer) fromConda(ctx context.Context, bin string) error {
	_, _ = fmt.Fprintf(in.Progress, "Installing Kubernetes %s from conda-forge\n", KubernetesVersion)
	out, err := exec.CommandContext(ctx, in.Micromamba, "create", "--yes", "--quiet",
		"--prefix", filepath.Dir(bin), "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+KubernetesVersion, "kubernetes-client="+KubernetesVersion, "etcd="+condaEtcdVersion,
	).CombinedOutput()
	if err != nil {
		return fmt.Errorf("running micromamba: %w\n%s", err, out)
	}
	return nil
}
