package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/expiry"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func (v *visit) createPod(ctx context.Context, record nodestate.Record) error {
	pod, err := v.Pods.Build(v.rollout, v.node, record, *v.work)
	if err == nil {
		err = client.IgnoreAlreadyExists(v.Client.Create(ctx, pod))
	}
	if err != nil {
		return fmt.Errorf("creating the %s pod for node %s: %w", v.work.Order.Stage, v.name, err)
	}
	return nil
}

// permit writes a permit on the order's pod. With the first permit it also updates the pod's copy
// of the work, which would otherwise still say that the pod has none.
func (v *visit) permit(ctx context.Context, permit agent.Permit) error {
	var patch struct {
		Metadata struct {
			UID         types.UID         `json:"uid"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	encoded, errPermit := permit.Encode()
	work, errWork := v.work.Encode()
	patch.Metadata.UID, patch.Metadata.Annotations = permit.Pod, map[string]string{agent.AnnotationPermit: encoded}
	if !slices.ContainsFunc(v.ownPods, func(pod *corev1.Pod) bool {
		return pod.UID == permit.Pod && pod.Annotations[agent.AnnotationPermit] != ""
	}) {
		patch.Metadata.Annotations[nodestate.AnnotationWork] = work
	}
	data, err := json.Marshal(patch)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.work.Order.Pod}}
	if err = errors.Join(errPermit, errWork, err); err == nil {
		err = client.IgnoreNotFound(v.Client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, data)))
	}
	if err != nil {
		return fmt.Errorf("giving pod %s its permit: %w", kube.PodName(pod), err)
	}
	return nil
}

func (v *visit) removePod(ctx context.Context, pod *corev1.Pod, opts ...client.DeleteOption) error {
	if err := v.deleteExactly(ctx, pod, opts...); err != nil {
		return fmt.Errorf("deleting pod %s: %w", kube.PodName(pod), err)
	}
	v.ownPods = slices.DeleteFunc(slices.Clone(v.ownPods), func(p *corev1.Pod) bool { return p == pod })
	return nil
}

// evict evicts each pod and records the answers. One failure does not stop the others. Pods whose eviction could not
// be sent before the check expired get no answer, so they are tried again after a new check.
func (v *visit) evict(ctx context.Context, evictions []decision.Eviction, answers map[types.UID]string, expires time.Time) error {
	var errs []error
	budgets := map[string][]policyv1.PodDisruptionBudget{}
	for _, e := range evictions {
		err := v.evictOrDelete(expiry.Within(ctx, clock.Until(expires)), e)
		if errors.Is(err, expiry.ErrExpired) {
			break
		}
		answers[e.Pod.UID] = ""
		switch {
		case err == nil || apierrors.IsNotFound(err):
		case apierrors.IsConflict(err):
			// Most likely the name now belongs to a replacement. Until the next look tells, the pod has not left.
			answers[e.Pod.UID] = "pod " + kube.PodName(e.Pod) + " changed while it was being removed"
		case refusedByBudget(err):
			answers[e.Pod.UID], err = v.refusal(ctx, e.Pod, budgets)
			errs = append(errs, err)
		default:
			answers[e.Pod.UID] = "pod " + kube.PodName(e.Pod) + " cannot be removed: " + clip(err.Error())
			errs = append(errs, fmt.Errorf("removing pod %s from node %s: %w", kube.PodName(e.Pod), v.name, err))
		}
	}
	return errors.Join(errs...)
}

// evictOrDelete names the pod by its UID: its replacement may have the same name, on another node.
func (v *visit) evictOrDelete(ctx context.Context, e decision.Eviction) error {
	opts := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(e.Pod.UID)}}
	if grace := v.rollout.Spec.Drain.GracePeriod; grace != nil {
		opts.GracePeriodSeconds = new(drain.GraceSeconds(grace.Duration))
	}
	name := metav1.ObjectMeta{Namespace: e.Pod.Namespace, Name: e.Pod.Name}
	if e.Delete {
		return v.Client.Delete(ctx, &corev1.Pod{ObjectMeta: name}, &client.DeleteOptions{Preconditions: opts.Preconditions, GracePeriodSeconds: opts.GracePeriodSeconds})
	}
	return v.Client.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: name}, &policyv1.Eviction{ObjectMeta: name, DeleteOptions: opts})
}

// refusedByBudget tells a budget's 429 from that of an overloaded server.
func refusedByBudget(err error) bool {
	return apierrors.IsTooManyRequests(err) &&
		(apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || strings.Contains(err.Error(), "disruption budget"))
}

// refusal names the budget that covers a pod. Known holds those already read, by namespace.
func (v *visit) refusal(ctx context.Context, pod *corev1.Pod, known map[string][]policyv1.PodDisruptionBudget) (string, error) {
	refuses := " does not allow the eviction of pod " + kube.PodName(pod)
	budgets, ok := known[pod.Namespace]
	if !ok {
		var list policyv1.PodDisruptionBudgetList
		if err := v.Live.List(ctx, &list, client.InNamespace(pod.Namespace)); err != nil {
			return "a disruption budget" + refuses, fmt.Errorf("listing the disruption budgets of namespace %s: %w", pod.Namespace, err)
		}
		budgets, known[pod.Namespace] = list.Items, list.Items
	}
	for i := range budgets {
		if selector, err := metav1.LabelSelectorAsSelector(budgets[i].Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			return "disruption budget " + pod.Namespace + "/" + budgets[i].Name + refuses, nil
		}
	}
	return "a disruption budget" + refuses, nil
}
