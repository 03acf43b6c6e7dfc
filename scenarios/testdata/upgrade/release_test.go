package upgrade_test

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	released "github.com/quorate-dev/quorate/.tools/released/core"
)

// releasedImage tells the release's pods, which run its agent, from the present operator's.
const releasedImage = "example.test/quorate-operator:released"

// release wires up the released operator. A scheme holds one Go type for a kind,
// and the simulator's holds the present ones. So the release gets a scheme of its
// own, with real clients and informers that talk HTTP to the simulator.
type release struct{ scheme *runtime.Scheme }

func newRelease() (release, error) {
	scheme := runtime.NewScheme()
	return release{scheme}, errors.Join(clientgoscheme.AddToScheme(scheme), released.AddToScheme(scheme))
}

func (r release) options(o *manager.Options) {
	o.Cache = released.CacheOptions("")
	o.NewCache = func(config *rest.Config, opts cache.Options) (cache.Cache, error) {
		opts.Scheme = r.scheme
		return cache.New(config, opts)
	}
	o.NewClient = func(config *rest.Config, opts client.Options) (client.Client, error) {
		opts.Scheme = r.scheme
		return client.New(config, opts)
	}
}

func (r release) setup(ctx context.Context, mgr manager.Manager) error {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: r.scheme, Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	return released.Setup(ctx, releaseManager{mgr, r.scheme}, released.Options{AgentImage: releasedImage, APIReader: live})
}

func isReleased(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Image == releasedImage })
}

type releaseManager struct {
	manager.Manager
	scheme *runtime.Scheme
}

func (m releaseManager) GetScheme() *runtime.Scheme { return m.scheme }

func (m releaseManager) GetEventRecorder(name string) recorder.EventRecorder {
	return releaseRecorder{m.Manager.GetEventRecorder(name), m.scheme}
}

// releaseRecorder passes on references, which need no scheme.
type releaseRecorder struct {
	recorder.EventRecorder
	scheme *runtime.Scheme
}

func (r releaseRecorder) Eventf(regarding, _ runtime.Object, kind, reason, action, note string, args ...any) {
	ref, err := reference.GetReference(r.scheme, regarding)
	if err != nil {
		panic(err)
	}
	r.EventRecorder.Eventf(ref, nil, kind, reason, action, note, args...)
}
