package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/metrics"
	"github.com/quorate-dev/quorate/core/internal/pods"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/internal/rollout"
	"github.com/quorate-dev/quorate/core/precondition"
	"github.com/quorate-dev/quorate/core/requeue"
	"github.com/quorate-dev/quorate/core/status"
)

// defaultAgentImage is the name under which the operator's image is built.
const defaultAgentImage = "localhost/quorate/operator:dev"

// Options configure the operator. The zero value works.
type Options struct {
	// Namespace holds its pods and ConfigMaps, and must exist. The default is quorate-system.
	Namespace string
	// AgentImage is the operator's own image, which its pods run on nodes.
	AgentImage string
	// AgentPullSecrets name the Secrets in Namespace that are needed to pull it.
	AgentPullSecrets []string

	// Client makes the writes and the cached reads, and APIReader the live reads.
	// They default to the manager's.
	Client    client.Client
	APIReader client.Reader

	// Customize is given the operator's own parts, and may replace or wrap any of them.
	Customize func(*Parts)
}

// Parts are the pieces of the operator that can be replaced. All but the
// predicates and the status writer are called from one goroutine at a time.
type Parts struct {
	// Precondition says whether a node may be disrupted. It starts as the quorum check; nil means no check.
	Precondition precondition.Func
	// Drain says what becomes of a pod on a node that must be emptied.
	Drain drain.Func
	// Decide chooses the next step on a node.
	Decide decision.Func
	// Claim says whether a slot may be claimed.
	Claim decision.ClaimFunc
	// Requeue says when to look again.
	Requeue requeue.Policy
	// RateLimiter spaces out retries after errors. It starts as one that is capped by progress deadlines.
	RateLimiter requeue.RateLimiter
	// WriteStatus writes the status of rollouts, revisions and quorums.
	WriteStatus status.Writer
	// Predicates filter the watches.
	Predicates Predicates
}

// Predicates has one filter for each kind that the operator watches.
type Predicates struct {
	Rollout, Revision, Node, Pod, ConfigMap predicate.Predicate
}

// AddToScheme registers every type that the operator reads or writes.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), policyv1.AddToScheme(scheme),
		coordinationv1.AddToScheme(scheme), storagev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

// Setup adds the operator's controllers to a manager.
func Setup(ctx context.Context, mgr manager.Manager, opts Options) error {
	opts.Namespace = cmp.Or(opts.Namespace, v1alpha1.DefaultNamespace)
	if opts.Client == nil {
		opts.Client = mgr.GetClient()
	}
	if opts.APIReader == nil {
		opts.APIReader = mgr.GetAPIReader()
	}
	deadlines := &rollout.Deadlines{}
	parts := Parts{
		Precondition: precondition.Quorum(opts.APIReader),
		Drain:        drain.Decide,
		Decide:       decision.Decide,
		Claim:        decision.WithinBudgets,
		Requeue:      requeue.Default,
		RateLimiter:  requeue.NewRateLimiter(deadlines.Left),
		WriteStatus:  status.Patch(opts.Client),
		Predicates:   Predicates(rollout.DefaultFilters()),
	}
	if opts.Customize != nil {
		opts.Customize(&parts)
	}
	if err := parts.complete(); err != nil {
		return err
	}
	measures, err := metrics.Register(ctrlmetrics.Registry)
	if err != nil {
		return err
	}
	controller := rollout.New(rollout.Config{
		Namespace: opts.Namespace, Client: opts.Client, Live: opts.APIReader,
		Events: mgr.GetEventRecorder("quorate.dev/operator"), Metrics: measures,
		Pods:         pods.Builder{Namespace: opts.Namespace, AgentImage: cmp.Or(opts.AgentImage, defaultAgentImage), AgentPullSecrets: opts.AgentPullSecrets},
		Precondition: parts.Precondition, Drain: parts.Drain, Decide: parts.Decide, Claim: parts.Claim,
		Requeue: parts.Requeue, WriteStatus: parts.WriteStatus,
	}, deadlines)
	if err := controller.Setup(ctx, mgr, rollout.Filters(parts.Predicates), parts.RateLimiter); err != nil {
		return fmt.Errorf("setting up the NodeRollout controller: %w", err)
	}
	reporter := &quorum.Reporter{Cache: opts.Client, Live: opts.APIReader, WriteStatus: parts.WriteStatus}
	if err := reporter.Setup(mgr, parts.Predicates.Pod, parts.Predicates.Node); err != nil {
		return fmt.Errorf("setting up the Quorum controller: %w", err)
	}
	return nil
}

func (p *Parts) complete() error {
	f := p.Predicates
	if p.Drain == nil || p.Decide == nil || p.Claim == nil || p.Requeue == nil || p.RateLimiter == nil || p.WriteStatus == nil ||
		f.Rollout == nil || f.Revision == nil || f.Node == nil || f.Pod == nil || f.ConfigMap == nil {
		return errors.New("customizing the operator: a part was set to nil, which only the precondition may be")
	}
	return nil
}
