// Package sim is a deterministic Kubernetes cluster on virtual time, in which a
// controller-runtime operator runs unmodified. The same seed gives the same run.
//
// It is the harness's lowest backend. Tests of operators use package harness.
package sim

import (
	"cmp"
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/internal/ambient"
	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/cluster"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Catalog holds the kinds that a cluster serves. It is costly to make, and runs share it.
type Catalog struct {
	kube.Catalog
	compiled *apiserver.Catalog
}

// NewCatalog adds CRDs to the built-in kinds. The scheme must hold the built-in types.
func NewCatalog(scheme *runtime.Scheme, crds []*apiextensionsv1.CustomResourceDefinition) (*Catalog, error) {
	compiled, err := apiserver.NewCatalog(scheme, withConversion(scheme, crds))
	if err != nil {
		return nil, err
	}
	return &Catalog{compiled, compiled}, nil
}

// Decode fills a typed object from parsed JSON as the API server does, which is faster than apimachinery's converter.
func (c *Catalog) Decode(content map[string]any, into runtime.Object) error {
	return c.compiled.Decode(content, into)
}

// Config describes a run. Only Catalog is required.
type Config struct {
	Catalog *Catalog
	Seed    int64
	// Start is the virtual time at which the run begins; by default 2000-01-01 UTC.
	Start    time.Time
	Timing   kube.Timing
	Programs kube.Programs
	// NoModels runs only the API server, without machines or Kubernetes' controllers.
	NoModels bool

	Wiring     kube.Wiring
	Mutating   []*admissionv1.MutatingWebhookConfiguration
	Validating []*admissionv1.ValidatingWebhookConfiguration
	// Binaries, if set, run in the pods that have their images. If they have Parts, they are the operator and Wiring is ignored.
	Binaries *supervise.Binaries
	// Inline runs the operator's calls on its own goroutines, with no latency. It is for an operator that holds a lock
	// across calls. Nothing can then happen between two calls, and the seed does not order the calls of parallel
	// goroutines.
	Inline bool
	// KeepHistory keeps every change, so that the controller can be restarted with a stale cache.
	KeepHistory bool

	// Observe gets every event, starting with the creation of what exists at first.
	Observe func(kube.Event)
	// Logged, if set, also gets each log line of a detailed run as it is written, on any goroutine.
	Logged func(*kube.Log)
	// WaitingForUser, if set, reports whether Observe or Logged is waiting for a person, as under a pager, which does not count as
	// a hang. It is called from outside the run.
	WaitingForUser func() bool
	// Detailed adds the events and fields that only traces need.
	Detailed bool
	// Note gets a sentence for each object that a real cluster would act on and that the simulator only stores.
	Note func(string)
}

// Cluster is a running simulation.
type Cluster interface {
	kube.Clock
	kube.API
	kube.Machines
	kube.Controller
	// Authorize returns nil, or the error with which RBAC refuses a binary's request.
	Authorize(kube.Access) error
	// Emit stamps an event and adds it to the stream.
	Emit(kube.Event)
	// Replicas is nil unless the operator runs from Binaries.
	Replicas() kube.Replicas
	// Fabric is nil unless there are Binaries.
	Fabric() kube.Fabric
	// RunUntil lets time pass until the deadline, or until done (which may be
	// nil) holds. After an error the run cannot go on.
	RunUntil(deadline time.Time, done func() bool) error
}

// Run makes a cluster and calls drive on its loop. Only one run at a time is active in a process. If Run returns
// because of a hang, drive may not have returned.
func Run(ctx context.Context, cfg Config, drive func(Cluster) error) error {
	leave, err := ambient.Enter(cfg.Seed)
	if err != nil {
		return err
	}
	defer leave()
	if cfg.Observe == nil {
		cfg.Observe = func(kube.Event) {}
	}
	if cfg.Note == nil {
		cfg.Note = func(string) {}
	}
	return kernel.Run(ctx, kernel.Config{Seed: cfg.Seed, Inline: cfg.Inline, Start: cfg.Start, WaitingForUser: cfg.WaitingForUser}, func(k *kernel.Kernel) (err error) {
		w := newWorld(k, &cfg)
		// A panic must not leave processes behind either.
		defer func() { err = cmp.Or(err, w.close()) }()
		if err := drive(w); err != nil {
			return err
		}
		return w.Stuck()
	})
}

// Isolated calls f between runs, with the user's kubeconfig hidden. A client that f makes from ctrl.GetConfig talks to
// whichever simulation is running when the client is used.
func Isolated(f func() error) error {
	leave, err := ambient.Isolate()
	if err != nil {
		return err
	}
	defer leave()
	return f()
}

// IsLockHeld reports whether a run ended because the operator waited for a lock whose holder was blocked.
// Config.Inline may avoid that.
func IsLockHeld(err error) bool {
	_, ok := errors.AsType[*kernel.LockError](err)
	return ok
}

// KubeletConfig describes the machines behind a real API server's Nodes.
type KubeletConfig struct {
	Timing   kube.Timing
	Programs kube.Programs
	// Runtime, if set, runs the containers that have no Program and that it knows.
	Runtime kube.Runtime
	// Emit gets each effect, and must set its time. Fail gets each error that leaves the run without a verdict.
	Emit func(kube.Event)
	Fail func(error)
	// Note is as in Config.
	Note func(string)
}

// StartKubelets runs the kubelet model alone, against a real API server that has no Nodes yet.
func StartKubelets(api kube.API, clock kube.Clock, cfg KubeletConfig) kube.Machines {
	return cluster.StartKubelets(api, clock, cluster.Config{Timing: cfg.Timing, Programs: cfg.Programs, Runtime: cfg.Runtime, Emit: cfg.Emit, Fail: cfg.Fail, Note: cfg.Note})
}
