package harness_test

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Harness")
}

// onConfigMaps is an operator that acts on the ConfigMaps in the namespace "app", but for the one that Kubernetes puts there.
func onConfigMaps(name string, act func(context.Context, client.Client, ctrl.Request) error) harness.Operator {
	return harness.Operator{Name: name, Setup: func(_ context.Context, mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			if req.Namespace != "app" || req.Name == "kube-root-ca.crt" {
				return ctrl.Result{}, nil
			}
			return ctrl.Result{}, act(ctx, mgr.GetClient(), req)
		}))
	}}
}

func createTwin(ctx context.Context, c client.Client, req ctrl.Request) error {
	return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}))
}

// twins gives each ConfigMap a Secret of the same name; careless does not retry.
var (
	twins    = onConfigMaps("twins", createTwin)
	careless = onConfigMaps("careless", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		_ = createTwin(ctx, c, req)
		return nil
	})
)

//go:embed testdata/twin.yaml
var twinScenario string

// scenarioFile writes a file whose name a shell would split.
func scenarioFile(text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "my scenario.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}
