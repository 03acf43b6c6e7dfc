package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// catalog holds the kinds that the server serves. The loop adds the kinds of new CRDs, and any goroutine may read them.
type catalog struct {
	scheme *runtime.Scheme
	bodies kubehttp.BodyParser
	served atomic.Pointer[served]
}

// served is one version of the catalog. It keeps the kinds whose CRDs have
// gone, since the server answers calls about them with a 404.
type served struct {
	mapper meta.RESTMapper
	// watched holds each kind that can be watched, at its storage version.
	watched map[schema.GroupKind]schema.GroupVersionKind
}

// discover reads the server's kinds. It also returns the CRDs, by the kinds that they define.
func discover(ctx context.Context, config *rest.Config) (*served, map[schema.GroupKind]client.Object, error) {
	clients, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(clients.Discovery())
	if err != nil {
		return nil, nil, err
	}
	c := &served{restmapper.NewDiscoveryRESTMapper(groups), map[schema.GroupKind]schema.GroupVersionKind{}}
	for _, group := range groups {
		// The preferred version comes first, and so is written last.
		for _, version := range slices.Backward(group.Group.Versions) {
			for _, r := range group.VersionedResources[version.Version] {
				if !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "watch") {
					kind := schema.GroupKind{Group: group.Group.Name, Kind: r.Kind}
					c.watched[kind] = kind.WithVersion(version.Version)
				}
			}
		}
	}
	crds, err := clients.ApiextensionsV1().CustomResourceDefinitions().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	definitions := map[schema.GroupKind]client.Object{}
	for i := range crds.Items {
		if kind := servedAs(&crds.Items[i]); kind.Version != "" {
			c.watched[kind.GroupKind()], definitions[kind.GroupKind()] = kind, &crds.Items[i]
		}
	}
	return c, definitions, nil
}

func (c *catalog) watched() map[schema.GroupKind]schema.GroupVersionKind {
	return c.served.Load().watched
}

// Scheme implements kube.Catalog.
func (c *catalog) Scheme() *runtime.Scheme { return c.scheme }

// Mapper implements kube.Catalog.
func (c *catalog) Mapper() meta.RESTMapper { return c.served.Load().mapper }

// Kinds implements kube.Catalog.
func (c *catalog) Kinds() []schema.GroupVersionKind {
	return slices.SortedFunc(maps.Values(c.watched()), func(a, b schema.GroupVersionKind) int {
		return kube.Key{Kind: a.GroupKind()}.Compare(kube.Key{Kind: b.GroupKind()})
	})
}

// decode gives JSON the Go type and TypeMeta of a stored object.
func (c *catalog) decode(kind schema.GroupVersionKind, data []byte) (client.Object, error) {
	blank, _ := c.scheme.New(kind)
	obj, typed := blank.(client.Object)
	var err error
	if _, isUnstructured := obj.(runtime.Unstructured); typed && !isUnstructured {
		err = json.Unmarshal(data, obj)
	} else {
		// Items of a list may have no kind, which Unstructured's own decoder refuses.
		u := &unstructured.Unstructured{}
		obj, err = u, json.Unmarshal(data, &u.Object)
	}
	if err != nil {
		return nil, fmt.Errorf("decoding a %s: %w", kind.Kind, err)
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return obj, nil
}
