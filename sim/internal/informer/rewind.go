package informer

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// ReadCached answers a get or a list at resourceVersion 0. A real server takes those from a cache
// that a watch fills, so the answer is as old as a watch event is late, and no newer than newest.
func (h *Hub) ReadCached(req *kube.Request, newest uint64) (kube.Response, error) {
	kind, whole := req.Kind.GroupKind(), *req
	// That cache does not page.
	whole.Limit = 0
	res, err := h.truth.Do(&whole)
	if err != nil && !apierrors.IsNotFound(err) || h.truth.Traits(req.Kind) == nil {
		return res, err
	}
	lag, _ := h.condition(kind, false)
	lag += kernel.Between(h.k.Rand("watch-cache"), minLatency, maxLatency)
	revision := max(min(h.RevisionAt(h.k.Now().Add(-lag)), newest), h.forgotten)
	if len(h.since(kind, revision)) == 0 {
		return res, err
	}
	h.condition(kind, true)
	items := slices.DeleteFunc(h.ListAt(kind, revision), func(obj client.Object) bool { return !h.selects(req, obj) })
	switch {
	case req.Verb == kube.List:
		return kube.Response{Items: items, Revision: revision}, nil
	case len(items) == 0:
		return kube.Response{}, apierrors.NewNotFound(h.truth.Traits(req.Kind).Resource(), req.Name)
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
	// What cannot be converted is selected, so that decoding it reports why.
	obj, err := h.truth.Convert(stored, req.Kind)
	return err != nil || req.Fields.Matches(h.truth.Fields(obj))
}
