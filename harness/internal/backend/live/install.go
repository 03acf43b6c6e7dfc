package live

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/quorate-dev/quorate/harness/internal/backend"
)

// ServesWebhooks reports whether the API server will call the operator. envtest
// gives a conversion webhook to each CRD whose Go types are convertible.
func ServesWebhooks(op *backend.Operator) bool {
	for _, crd := range op.CRDs {
		for _, version := range crd.Spec.Versions {
			obj, err := op.Scheme.New(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			if err != nil {
				continue
			}
			if convertible, err := conversion.IsConvertible(op.Scheme, obj); convertible && err == nil {
				return true
			}
		}
	}
	return len(op.Mutating)+len(op.Validating) > 0
}

// prepareWebhooks picks a port, makes a certificate, and points copies of the operator's webhook configurations at them.
func prepareWebhooks(op *backend.Operator, target Target) (*envtest.WebhookInstallOptions, error) {
	if op.Binaries != nil {
		// With no certificate here, envtest leaves the CRDs' conversions as they are.
		return &envtest.WebhookInstallOptions{}, nil
	}
	hooks := &envtest.WebhookInstallOptions{LocalServingHost: cmp.Or(target.WebhookHost, "127.0.0.1")}
	for _, config := range op.Mutating {
		config = config.DeepCopy()
		for i := range config.Webhooks {
			localise(&config.Webhooks[i].ClientConfig)
		}
		hooks.MutatingWebhooks = append(hooks.MutatingWebhooks, config)
	}
	for _, config := range op.Validating {
		config = config.DeepCopy()
		for i := range config.Webhooks {
			localise(&config.Webhooks[i].ClientConfig)
		}
		hooks.ValidatingWebhooks = append(hooks.ValidatingWebhooks, config)
	}
	err := hooks.PrepWithoutInstalling()
	// The certificate is copied into the backend's directory, which is removed however this process ends.
	made := hooks.LocalServingCertDir
	defer func() { _ = os.RemoveAll(made) }()
	if err != nil {
		return nil, err
	}
	if hooks.LocalServingCertDir, err = os.MkdirTemp(target.Dir, "webhook-"); err != nil {
		return nil, err
	}
	return hooks, os.CopyFS(filepath.Clean(hooks.LocalServingCertDir), os.DirFS(made))
}

// localise keeps only a webhook's path. envtest redirects a Service reference to the
// local server, but would leave a URL to be called wherever it points.
func localise(config *admissionv1.WebhookClientConfig) {
	var path string
	if config.Service != nil && config.Service.Path != nil {
		path = *config.Service.Path
	} else if config.URL != nil {
		if u, err := url.Parse(*config.URL); err == nil {
			path = u.Path
		}
	}
	*config = admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new(strings.TrimPrefix(path, "/"))}}
}

func installCRDs(op *backend.Operator, config *rest.Config, hooks *envtest.WebhookInstallOptions) error {
	opts := envtest.CRDInstallOptions{Scheme: op.Scheme, WebhookOptions: *hooks, MaxTime: serverTimeout}
	for _, crd := range op.CRDs {
		opts.CRDs = append(opts.CRDs, crd.DeepCopy())
	}
	_, err := envtest.InstallCRDs(config, opts)
	return err
}
