package scenarios

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// withProductionTransport returns the manager's client, except that a drain's calls go over HTTP and
// through core.WrapTransport, as they do in production. That wrapper changes no other call,
// so all others keep the manager's own client, which is much cheaper to simulate.
func withProductionTransport(mgr manager.Manager) (client.Client, error) {
	wrapped := *mgr.GetHTTPClient()
	wrapped.Transport = core.WrapTransport(wrapped.Transport)
	drains, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: &wrapped, Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return nil, fmt.Errorf("creating the client for drains: %w", err)
	}
	return drainingClient{Client: mgr.GetClient(), drains: drains}, nil
}

// drainingClient sends evictions, and deletions of pods that are not the operator's own, through drains.
type drainingClient struct {
	client.Client
	drains client.Client
}

func (c drainingClient) SubResource(name string) client.SubResourceClient {
	if name == "eviction" {
		return c.drains.SubResource(name)
	}
	return c.Client.SubResource(name)
}

func (c drainingClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	if pod, ok := obj.(*corev1.Pod); ok && pod.Labels[v1alpha1.LabelStage] == "" {
		return c.drains.Delete(ctx, obj, opts...)
	}
	return c.Client.Delete(ctx, obj, opts...)
}
