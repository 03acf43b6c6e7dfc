package quorum

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/requeue"
	"github.com/quorate-dev/quorate/core/status"
)

const (
	// statusDelay merges the events of one pod's replacement into fewer status writes.
	statusDelay = time.Second
	// scalePoll is how often a StatefulSet's scale is read, since a change may not show
	// in any pod. Polling saves watching all StatefulSets.
	scalePoll        = 30 * time.Second
	maxDegradedNodes = 100
	maxStaticMembers = 1000
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Reporter keeps the status of Quorums up to date.
type Reporter struct {
	Cache client.Reader
	// Live reads the Quorum itself: under a lagging cache, every write would conflict with the last.
	Live        client.Reader
	WriteStatus status.Writer
}

// Setup registers the controller. It sees the events that the predicates let through.
func (r *Reporter) Setup(mgr manager.Manager, pods, nodes predicate.Predicate) error {
	wake := handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { r.wake(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { r.wake(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { r.wake(ctx, q, e.Object) },
	}
	return builder.ControllerManagedBy(mgr).Named("quorum").
		For(&v1alpha1.Quorum{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, wake, builder.WithPredicates(pods)).
		Watches(&corev1.Node{}, wake, builder.WithPredicates(nodes)).
		WithOptions(controller.Options{RateLimiter: requeue.NewRateLimiter(func(reconcile.Request) time.Duration { return 0 })}).
		Complete(r)
}

// wake enqueues the Quorums that select any of these versions of a pod or a node.
func (r *Reporter) wake(ctx context.Context, q queue, versions ...client.Object) {
	var list v1alpha1.QuorumList
	if err := r.Cache.List(ctx, &list, client.InNamespace(versions[0].GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Listing quorums for an event")
		return
	}
	slices.SortFunc(list.Items, byName)
	for i := range list.Items {
		if quorum := &list.Items[i]; slices.ContainsFunc(versions, func(o client.Object) bool { return selects(&quorum.Spec, o) }) {
			q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(quorum)}, statusDelay)
		}
	}
}

func selects(s *v1alpha1.QuorumSpec, member client.Object) bool {
	picks := &s.Selector
	switch _, isNode := member.(*corev1.Node); {
	case isNode:
		picks = s.NodeSelector
	case s.NodeSelector != nil:
		return false
	case s.StatefulSetName != "":
		return inSet(member.GetName(), s.StatefulSetName)
	}
	selector, _ := spec.Selector(picks)
	return selector.Matches(labels.Set(member.GetLabels()))
}

// Reconcile writes one Quorum's status.
func (r *Reporter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	before, err := kube.Get[v1alpha1.Quorum](ctx, r.Live, "quorum", req.NamespacedName)
	if before == nil {
		return reconcile.Result{}, err
	}
	g, err := readGroup(ctx, r.Cache, r.Live, before)
	if err != nil {
		return reconcile.Result{}, err
	}
	after := before.DeepCopy()
	describe(&after.Status, g)
	if err := r.WriteStatus(ctx, before, after); err != nil || before.Spec.StatefulSetName == "" {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: scalePoll}, nil
}

func describe(s *v1alpha1.QuorumStatus, g Group) {
	var degraded []string
	var static []v1alpha1.StaticMember
	available := 0
	for _, pod := range g.Pods {
		if kube.Serving(pod) {
			available++
		} else if pod.Spec.NodeName != "" {
			degraded = append(degraded, pod.Spec.NodeName)
		}
		if kube.Mirror(pod) {
			static = append(static, v1alpha1.StaticMember{Pod: pod.Name, Node: pod.Spec.NodeName})
		}
	}
	for _, m := range s.StaticMembers {
		if g.TooFewPods() && g.Pod(m.Pod) == nil {
			static, degraded = append(static, m), append(degraded, m.Node)
		}
	}
	slices.Sort(degraded)
	degraded = slices.Compact(degraded)

	s.ObservedGeneration = g.Quorum.Generation
	s.Members, s.AvailableMembers, s.RequiredMembers = int32(len(g.Pods)), int32(available), int32(g.Required())
	s.DegradedNodes = degraded[:min(len(degraded), maxDegradedNodes)]
	s.StaticMembers = static[:min(len(static), maxStaticMembers)]

	found := metav1.Condition{Type: v1alpha1.ConditionMembersFound, Status: metav1.ConditionFalse, ObservedGeneration: g.Quorum.Generation}
	switch {
	case g.Invalid != nil:
		found.Reason, found.Message = v1alpha1.ReasonInvalidSpec, "the quorum "+g.Invalid.Error()
	case g.TooFewPods():
		found.Reason, found.Message = v1alpha1.ReasonTooFewMembers, "the quorum "+tooFew(g)+"; rollouts wait for the rest"
	default:
		found.Status, found.Reason, found.Message = metav1.ConditionTrue, v1alpha1.ReasonMembersFound, "the selector matches every declared member"
	}
	meta.SetStatusCondition(&s.Conditions, found)
}
