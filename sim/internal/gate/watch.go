package gate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watch is a watch over HTTP. Once it has ended, its client lists again.
type watch struct {
	stream *informer.Stream
	expire func()
	ended  bool
}

func (w *watch) end() {
	if !w.ended {
		w.ended = true
		w.stream.Close()
		w.expire()
	}
}

// Watch calls deliver with each change after the revision since that matches the request's kind, namespace and labels,
// until stop is called. It calls expire if changes were lost, or are older than the history.
func (c *Caller) Watch(req *kube.Request, since uint64, deliver func(*kube.Change), expire func()) (stop func()) {
	if c.dead || !c.g.Hub.Remembers(since) {
		expire()
		return func() {}
	}
	w, kind := &watch{expire: expire}, req.Kind.GroupKind()
	w.stream = c.g.Hub.Open(informer.Watch{
		ID: "http/" + kind.String(), Kind: kind, From: since, Hold: c.StaleUntil, Deliver: deliver, Expire: w.end,
		NoHeartbeats: req.Namespace != "" && req.Namespace != corev1.NamespaceNodeLease,
		Matches: func(obj client.Object) bool {
			return (req.Namespace == "" || obj.GetNamespace() == req.Namespace) && (req.Labels == nil || req.Labels.Matches(labels.Set(obj.GetLabels())))
		},
	})
	c.watches = append(c.watches, w)
	return func() {
		w.stream.Close()
		// Close may be ranging over the old slice.
		c.watches = slices.DeleteFunc(slices.Clone(c.watches), func(o *watch) bool { return o == w })
	}
}
