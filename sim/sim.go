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

// Config describes a run. Only Catalog is required.
type Config struct {
	Catalog *Catalog
	Seed    int64
	// Start is the virtual time at which it begins; by default 2000-01-01 UTC.
	Start    time.Time
	Timing   kube.Timing
	Programs kube.Programs
	// NoModels leaves the API server on its own: no machines and no controllers.
	NoModels bool

	Wiring     kube.Wiring
	Mutating   []*admissionv1.MutatingWebhookConfiguration
	Validating []*admissionv1.ValidatingWebhookConfiguration
	// Binaries, if set, run in the pods that have their images. If they have Parts, those take the place of Wiring.
	Binaries *supervise.Binaries
	// Inline carries the operator's calls out on its own goroutines, in no
	// time. That suits one that holds a lock across them, but nothing can then
	// come between two calls, and those of parallel goroutines are not ordered.
	Inline bool
	// Rewinds keeps the history that starting the controller on an older view needs.
	Rewinds bool

	// Observe gets every event, starting with the creation of what exists at first.
	Observe func(kube.Event)
	// Logged, if set, also gets each log line of a detailed run as it is written, on any goroutine.
	Logged func(*kube.Log)
	// HeldUp, if set, reports whether those two are waiting for a person, which is no hang. It is asked from outside the run.
	HeldUp func() bool
	// Detailed adds the events and fields that only traces need.
	Detailed bool
	// Note gets a sentence for each thing that a real cluster would act on and this one only stores.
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

// Run makes a cluster and calls drive on its loop. Runs in one process take
// turns. If Run returns because of a hang, drive may not have returned.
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
	return kernel.Run(ctx, kernel.Config{Seed: cfg.Seed, Inline: cfg.Inline, Start: cfg.Start, HeldUp: cfg.HeldUp}, func(k *kernel.Kernel) (err error) {
		w := newWorld(k, &cfg)
		// A panic must not leave processes behind either.
		defer func() { err = cmp.Or(err, w.close()) }()
		if err := drive(w); err != nil {
			return err
		}
		return w.Stuck()
	})
}

// Isolated calls f between runs, with the ambient kubeconfig out of its reach. A
// client that f makes from ctrl.GetConfig leads to whichever simulation uses it.
func Isolated(f func() error) error {
	leave, err := ambient.Isolate()
	if err != nil {
		return err
	}
	defer leave()
	return f()
}

// IsLockHeld reports whether a run ended because the operator waited for a lock
// whose holder was blocked. Config.Inline may get past it.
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
	// Emit is given effects to stamp, and Fail whatever leaves the run without a verdict.
	Emit func(kube.Event)
	Fail func(error)
	// Note is as in Config.
	Note func(string)
}

// StartKubelets runs the kubelet model alone, against a real API server that has no Nodes yet.
func StartKubelets(api kube.API, clock kube.Clock, cfg KubeletConfig) kube.Machines {
	return cluster.StartKubelets(api, clock, cluster.Config{Timing: cfg.Timing, Programs: cfg.Programs, Runtime: cfg.Runtime, Emit: cfg.Emit, Fail: cfg.Fail, Note: cfg.Note})
}
