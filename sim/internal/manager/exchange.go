package manager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/kube"
)

// fieldManager is what a real server derives from a kubebuilder binary's user agent.
const fieldManager = "manager"

// maxRetries is how often client-go repeats a call that is answered with Retry-After.
const maxRetries = 10

func writeRequest(verb kube.Verb, subresource string, obj client.Object, dryRun []string, manager, validation string) *kube.Request {
	return &kube.Request{
		Verb: verb, Subresource: subresource, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		DryRun: len(dryRun) > 0, FieldManager: manager, FieldValidation: validation,
	}
}

// exchange sends a request about obj and decodes the answer into out.
func (c *liveClient) exchange(ctx context.Context, req *kube.Request, obj, out client.Object) error {
	shape, response, err := c.send(ctx, req, obj)
	if err != nil || response.Object == nil {
		return err
	}
	// controller-runtime keeps the caller's TypeMeta across updates and patches.
	var kept schema.GroupVersionKind
	if req.Verb == kube.Update || req.Verb == kube.Patch {
		kept = out.GetObjectKind().GroupVersionKind()
	}
	if informer.CopyInto(out, response.Object, kept) {
		return nil
	}
	if out != obj {
		if shape, err = informer.ShapeOf(out, c.Scheme()); err != nil {
			return err
		}
	}
	answer, err := shape.Decode(c.p.catalog(), response.Object)
	if err != nil {
		return err
	}
	if !kept.Empty() {
		answer.GetObjectKind().SetGroupVersionKind(kept)
	}
	return informer.Assign(out, answer)
}

// send does what client-go does around a call: it checks the name and namespace, and obeys Retry-After.
func (c *liveClient) send(ctx context.Context, req *kube.Request, about runtime.Object) (informer.Shape, kube.Response, error) {
	shape, err := informer.ShapeOf(about, c.Scheme())
	if err == nil {
		req.Kind = shape.Kind
		err = c.address(req)
	}
	if err != nil {
		return shape, kube.Response{}, c.p.checkRegistered(err)
	}
	if req.FieldManager == "" && req.PatchType != types.ApplyPatchType {
		req.FieldManager = fieldManager
	}
	for retries := 0; ; retries++ {
		response, err := c.p.call(ctx, req)
		wait := retryAfter(err)
		if wait == 0 || retries == maxRetries {
			return shape, response, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return shape, response, ctx.Err()
		}
		again := *req
		if req = &again; req.Object != nil {
			req.Object = req.Object.DeepCopyObject().(client.Object)
		}
	}
}

func retryAfter(err error) time.Duration {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil || status.ErrStatus.Code != http.StatusTooManyRequests && status.ErrStatus.Code < 500 {
		return 0
	}
	return time.Duration(status.ErrStatus.Details.RetryAfterSeconds) * time.Second
}

func (c *liveClient) address(req *kube.Request) error {
	mapping, err := c.RESTMapper().RESTMapping(req.Kind.GroupKind(), req.Kind.Version)
	if err != nil {
		return err
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	if !namespaced {
		req.Namespace = ""
	}
	creation := req.Verb == kube.Create && req.Subresource == ""
	switch {
	case req.Verb == kube.List || req.Verb == kube.DeleteCollection:
	case req.Name == "" && !creation:
		return errors.New("resource name may not be empty")
	case namespaced && req.Namespace == "" && creation:
		return errors.New("an empty namespace may not be set during creation")
	case namespaced && req.Namespace == "":
		return errors.New("an empty namespace may not be set when a resource name is provided")
	}
	return nil
}

func (c *liveClient) apply(ctx context.Context, subresource string, obj, body runtime.ApplyConfiguration, options *client.ApplyOptions) error {
	target, _, err := encodeApply(obj)
	if err != nil {
		return err
	}
	answer, data, err := encodeApply(body)
	if err != nil {
		return err
	}
	if err := c.patch(ctx, subresource, target, answer, client.RawPatch(types.ApplyPatchType, data), options.AsPatchOptions()); err != nil {
		return err
	}
	if data, err = answer.MarshalJSON(); err != nil {
		return err
	}
	return json.Unmarshal(data, body)
}

func encodeApply(config runtime.ApplyConfiguration) (*unstructured.Unstructured, []byte, error) {
	u := &unstructured.Unstructured{}
	data, err := json.Marshal(config)
	if err == nil {
		err = u.UnmarshalJSON(data)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("encoding the apply configuration %T: %w", config, err)
	}
	return u, data, nil
}
