package informer

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// ReadCached answers a get or a list at resourceVersion 0. A real server serves those from its watch cache, so the
// answer lags as much as a watch event does. It is never newer than the revision newest.
func (h *Hub) ReadCached(req *kube.Request, newest uint64) (kube.Response, error) {
	kind, whole := req.Kind.GroupKind(), *req
	// The watch cache ignores the limit.
	whole.Limit = 0
	res, err := h.server.Do(&whole)
	if err != nil && !apierrors.IsNotFound(err) || h.server.Traits(req.Kind) == nil {
		return res, err
	}
	lag, _ := h.faultsOn(kind, false)
	lag += kernel.Between(h.k.Rand("watch-cache"), minLatency, maxLatency)
	revision := max(min(h.RevisionAt(h.k.Now().Add(-lag)), newest), h.lastDropped)
	if len(h.since(kind, revision)) == 0 {
		return res, err
	}
	h.faultsOn(kind, true)
	items := slices.DeleteFunc(h.listAt(kind, revision), func(obj client.Object) bool { return !h.selects(req, obj) })
	switch {
	case req.Verb == kube.List:
		return kube.Response{Items: items, Revision: revision}, nil
	case len(items) == 0:
		return kube.Response{}, apierrors.NewNotFound(h.server.Traits(req.Kind).Resource(), req.Name)
	}
	return kube.Response{Object: items[0], Revision: revision}, nil
}

func (h *Hub) selects(req *kube.Request, stored client.Object) bool {
	switch {
	case req.Namespace != "" && stored.GetNamespace() != "" && req.Namespace != stored.GetNamespace(),
		req.Name != "" && req.Name != stored.GetName(),
		req.Labels != nil && !req.Labels.Matches(labels.Set(stored.GetLabels())):
		return false
	case req.Fields == nil:
		return true
	}
	// An object that cannot be converted is selected, so that the caller gets the error when it decodes the object.
	obj, err := h.server.Convert(stored, req.Kind)
	return err != nil || req.Fields.Matches(h.server.Fields(obj))
}
