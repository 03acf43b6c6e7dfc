package live

import (
	"net/http"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// parse reads the path and query of an operator's request. It returns nil for a request that is not about stored
// objects, such as discovery or a pod's log. The kind is empty if the server does not serve it.
func (c *catalog) parse(r *http.Request) *kube.Request {
	info, err := kubehttp.Resolve(r)
	if err != nil || !info.IsResourceRequest || kubehttp.IsStream(info.Subresource) {
		return nil
	}
	kind, _ := c.Mapper().KindFor(schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource})
	req, _, _ := kubehttp.Parse(r, info, kind) // The real server refuses an invalid request.
	req.Origin = kube.Origin{Actor: kube.ActorController, Reconcile: reconcileOf(r.Context())}
	return req
}

// parseBody adds the body to a parsed request.
func (c *catalog) parseBody(req *kube.Request, r *http.Request, body []byte) {
	_ = c.bodies.Parse(req, r, body, true) // The real server refuses an invalid body.
	if eviction, ok := req.Object.(*policyv1.Eviction); ok && eviction.DeleteOptions != nil {
		req.DryRun = req.DryRun || len(eviction.DeleteOptions.DryRun) > 0
	}
}
