package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

func checkDeleteOptions(options *metav1.DeleteOptions) error {
	if errs := metavalidation.ValidateDeleteOptions(options); len(errs) > 0 {
		return invalidOptions("DeleteOptions", errs...)
	}
	return nil
}

func (c *call) delete(options metav1.DeleteOptions) (res kube.Response, err error) {
	if err := checkDeleteOptions(&options); err != nil {
		return res, err
	}
	if c.key.Kind == kube.NamespaceKind && slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, c.key.Name) {
		return res, apierrors.NewForbidden(c.kind.traits.Resource(), c.key.Name, errors.New("this namespace may not be deleted"))
	}
	old, err := c.existing()
	if err != nil {
		return res, err
	}
	if err := c.checkPreconditions(options.Preconditions, old); err != nil {
		return res, err
	}
	obj := shape.Shallow(old)
	m := rules.Meta(obj)
	graceful, waiting := c.applyGracePeriod(obj, options.GracePeriodSeconds)
	if waiting {
		return kube.Response{Object: c.Get(c.key)}, nil
	}
	if c.req.Subresource == "" {
		if err := c.callAllWebhooks(admissionv1.Delete, nil, old); err != nil {
			return res, err
		}
	}
	if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok && m.DeletionTimestamp == nil {
		res.Object, err = c.commit(c.terminating(crd))
		return res, err
	}
	m.Finalizers = c.propagate(m.Finalizers, &options)
	if ns, ok := obj.(*corev1.Namespace); ok && m.DeletionTimestamp == nil {
		m.DeletionTimestamp, ns.Status.Phase = new(shape.Stamp(c.Now())), corev1.NamespaceTerminating
	} else if ok && len(ns.Spec.Finalizers) > 0 {
		return kube.Response{Object: c.Get(c.key)}, nil
	} else if !graceful && hasFinalizers(obj) {
		c.markDeleted(m, 0)
	}
	res.Object = c.Get(c.key)
	if graceful || hasFinalizers(obj) {
		if res.Object, err = c.commit(obj); err != nil || hasFinalizers(obj) || *m.DeletionGracePeriodSeconds > 0 {
			return res, err
		}
	}
	c.remove()
	if !c.kind.traits.ReturnsDeleted {
		res.Object, res.Deleted = nil, old.GetUID()
	} else if !c.dryRun {
		res.Object = shape.Shallow(res.Object)
		res.Object.SetResourceVersion(strconv.FormatUint(c.revision, 10))
	}
	return res, nil
}

func (c *call) checkPreconditions(p *metav1.Preconditions, obj rules.Object) error {
	var problem error
	switch {
	case p == nil:
	case p.UID != nil && *p.UID != obj.GetUID():
		problem = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated", *p.UID, obj.GetUID())
	case p.ResourceVersion != nil && *p.ResourceVersion != obj.GetResourceVersion():
		problem = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified", *p.ResourceVersion, obj.GetResourceVersion())
	}
	if problem == nil {
		return nil
	}
	return apierrors.NewConflict(schema.GroupResource{Group: c.key.Kind.Group, Resource: c.key.Kind.Kind}, c.key.Name, problem)
}

// applyGracePeriod starts or shortens a pod's grace period. It reports waiting if a grace period is running and the
// call does not shorten it. The call then changes nothing.
func (c *call) applyGracePeriod(obj rules.Object, asked *int64) (graceful, waiting bool) {
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return false, false
	}
	seconds := ptr.Deref(asked, *pod.Spec.TerminationGracePeriodSeconds)
	if seconds < 0 {
		seconds = 1
	}
	if pod.DeletionTimestamp == nil {
		if pod.Spec.NodeName == "" || kube.HasEnded(pod) {
			seconds = 0
		}
		c.markDeleted(&pod.ObjectMeta, seconds)
		return true, false
	}
	running := ptr.Deref(pod.DeletionGracePeriodSeconds, 0)
	if running == 0 || asked == nil || seconds >= running {
		return false, running != 0
	}
	end := pod.DeletionTimestamp.Add(time.Duration(seconds-running) * time.Second)
	if end.Before(c.Now()) {
		end, seconds = c.Now(), min(seconds, 1)
	}
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(shape.Stamp(end)), &seconds
	return true, false
}

func (c *call) markDeleted(m *metav1.ObjectMeta, seconds int64) {
	if m.DeletionTimestamp == nil && m.Generation > 0 {
		m.Generation++
	}
	if end := c.Now().Add(time.Duration(seconds) * time.Second); m.DeletionTimestamp == nil || m.DeletionTimestamp.After(end) {
		m.DeletionTimestamp = new(shape.Stamp(end))
	}
	m.DeletionGracePeriodSeconds = &seconds
}

func isPropagation(finalizer string) bool {
	return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
}

// propagate returns the finalizers that tell the garbage collector the policy.
func (c *call) propagate(finalizers []string, options *metav1.DeleteOptions) []string {
	var wanted string
	switch policy := ptr.Deref(options.PropagationPolicy, ""); {
	case c.key.Kind.Kind == "Event" && !c.kind.traits.Custom:
		return finalizers
	case options.OrphanDependents != nil: //nolint:staticcheck // Still honoured.
		if *options.OrphanDependents { //nolint:staticcheck // As above.
			wanted = metav1.FinalizerOrphanDependents
		}
	case policy == metav1.DeletePropagationOrphan:
		wanted = metav1.FinalizerOrphanDependents
	case policy == metav1.DeletePropagationForeground:
		wanted = metav1.FinalizerDeleteDependents
	case policy == metav1.DeletePropagationBackground:
	case slices.ContainsFunc(finalizers, isPropagation):
		return finalizers
	case c.key.Kind == schema.GroupKind{Group: "batch", Kind: "Job"}, c.key.Kind == schema.GroupKind{Kind: "ReplicationController"}:
		wanted = metav1.FinalizerOrphanDependents
	}
	if slices.Contains(finalizers, wanted) {
		return finalizers
	}
	var out []string
	for _, name := range finalizers {
		if !isPropagation(name) {
			out = append(out, name)
		}
	}
	if wanted != "" {
		out = append(out, wanted)
	}
	return out
}

func (c *call) deleteCollection() (res kube.Response, err error) {
	if c.key.Kind == kube.NamespaceKind {
		return res, apierrors.NewMethodNotSupported(c.kind.traits.Resource(), string(kube.DeleteCollection))
	}
	if err := checkDeleteOptions(&c.req.Delete); err != nil {
		return res, err
	}
	if res.Items, err = c.selected(); err != nil {
		return res, err
	}
	for _, obj := range res.Items {
		c.key.Name = obj.GetName()
		if _, err := c.delete(c.req.Delete); err != nil {
			return res, err
		}
	}
	return res, nil
}
