package kindcluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/quorate-dev/quorate/internal/child"
)

const (
	// providerEnv is kind's own way to choose an engine.
	providerEnv = "KIND_EXPERIMENTAL_PROVIDER"
	offlineHint = "With no registry in reach, run this command under kind-configs/offline.sh, which builds a node image (see docs/kind.md)"
)

// engine is the name of a container engine's command.
type engine string

const (
	docker engine = "docker"
	podman engine = "podman"
)

// findEngine picks the first engine that answers, since a Docker client is often installed with no engine behind it.
func findEngine(ctx context.Context) (engine, error) {
	candidates := []engine{docker, podman}
	switch chosen := engine(os.Getenv(providerEnv)); chosen {
	case "":
	case docker, podman:
		candidates = []engine{chosen}
	default:
		return "", fmt.Errorf("%s is %q, and only docker and podman are supported", providerEnv, chosen)
	}
	var problems []string
	for _, e := range candidates {
		if _, err := exec.LookPath(string(e)); err != nil {
			problems = append(problems, string(e)+" is not on PATH")
		} else if _, err := e.run(ctx, nil, "ps", "--quiet"); err != nil {
			problems = append(problems, err.Error())
		} else if e == docker && e.isPodman(ctx) {
			problems = append(problems, "docker is podman under another name")
		} else {
			return e, nil
		}
	}
	return "", fmt.Errorf("kind needs a container engine: install and start Docker or podman (%s). %s", strings.Join(problems, "; "), offlineHint)
}

// isPodman detects the podman-docker package, which kind's Docker provider does not support.
func (e engine) isPodman(ctx context.Context) bool {
	version, _ := e.run(ctx, nil, "-v")
	return len(version) > 0 && !bytes.HasPrefix(version, []byte("Docker version"))
}

func (e engine) provider() *cluster.Provider {
	if e == podman {
		return cluster.NewProvider(cluster.ProviderWithPodman())
	}
	return cluster.NewProvider(cluster.ProviderWithDocker())
}

func (e engine) run(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	output, err := cmd.Output()
	if err != nil {
		return output, fmt.Errorf("%s %s: %w: %s", e, args[0], err, child.LastLines(stderr.Bytes(), 12))
	}
	return output, nil
}
