package shipped_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
)

// checkout is the repository's root, from this package's folder.
const checkout = "../../.."

// helmFolder is filled by `make helm`.
const helmFolder = checkout + "/.tools/helm/bin"

func TestShipped(t *testing.T) {
	RegisterFailHandler(Fail)
	log.SetLogger(logr.Discard())
	// These are limits for a busy machine, not expectations.
	SetDefaultEventuallyTimeout(5 * time.Minute)
	SetDefaultEventuallyPollingInterval(time.Second)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "shipped")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// terminal runs commands in the checkout, where they can reach one cluster only.
type terminal struct{ env []string }

func newTerminal(kubeconfig string) terminal {
	GinkgoHelper()
	kubectl := must(assets.Find(assets.Kubectl))[assets.Kubectl]
	bin := must(filepath.Abs(filepath.Join(checkout, "bin")))
	path := strings.Join([]string{bin, filepath.Dir(kubectl), must(filepath.Abs(helmFolder)), os.Getenv("PATH")}, string(filepath.ListSeparator))
	scratch := GinkgoT().TempDir()
	// Helm's own variables could name another cluster.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HELM_") })
	return terminal{append(env, "HELM_CACHE_HOME="+scratch, "HELM_CONFIG_HOME="+scratch, "HELM_DATA_HOME="+scratch,
		"KUBECONFIG="+kubeconfig, "KUBECTL=kubectl", "KUBERNETES_SERVICE_HOST=", "KUBECACHEDIR="+scratch, "DIST="+scratch, "PATH="+path)}
}

func (t terminal) command(ctx context.Context, args ...string) *exec.Cmd {
	// env looks the program up on the terminal's PATH, and not on this process's.
	cmd := exec.CommandContext(ctx, "env", args...)
	cmd.Dir, cmd.Env = checkout, t.env
	return cmd
}

func (t terminal) feed(ctx context.Context, input string, args ...string) (string, error) {
	cmd := t.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

// run splits its line at spaces, and involves no shell.
func (t terminal) run(ctx context.Context, line string) (string, error) {
	return t.feed(ctx, "", strings.Fields(line)...)
}

func (t terminal) failure(ctx context.Context, line string) error {
	_, err := t.run(ctx, line)
	return err
}

func (t terminal) apply(ctx context.Context, manifests string) {
	GinkgoHelper()
	// kubectl takes whatever begins with a brace for JSON.
	must(t.feed(ctx, "---\n"+manifests, "kubectl", "apply", "--filename", "-"))
}

// marks lists whatever the operator has left on nodes, cordons included.
func (t terminal) marks(ctx context.Context) []string {
	GinkgoHelper()
	var marks []string
	for line := range strings.Lines(must(t.run(ctx, "kubectl get nodes --output yaml"))) {
		if strings.Contains(line, "quorate.dev/") || strings.Contains(line, "unschedulable: true") {
			marks = append(marks, strings.TrimSpace(line))
		}
	}
	return marks
}
