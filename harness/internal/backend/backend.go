// Package backend is the one interface behind which the simulator, envtest and
// kind run a scenario.
package backend

import (
	"context"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Backend makes clusters. One run at a time.
type Backend interface {
	// Name is what --backend takes.
	Name() string
	// Refuses returns nil if the backend can carry out a step's action, such as "failPods", and otherwise the reason. Mode
	// narrows the action down. It is a pod failure, "staleBy", the kind that an apply or delete is about, or empty.
	Refuses(action, mode string) error
	// Run makes a fresh cluster, calls drive on its loop, and removes the
	// cluster again. An error leaves the run without a verdict.
	Run(ctx context.Context, spec *Spec, drive func(Cluster) error) error
	// Close removes whatever it kept between runs.
	Close() error
}

// Operator is the operator under test, loaded once per process. Backends may
// cache what they derive from it by its address.
type Operator struct {
	Name   string
	Scheme *runtime.Scheme
	CRDs   []*apiextensionsv1.CustomResourceDefinition
	// Catalog is made from Scheme and CRDs.
	Catalog *sim.Catalog
	// Mutating and Validating configure the webhooks that its Setup registers.
	Mutating   []*admissionv1.MutatingWebhookConfiguration
	Validating []*admissionv1.ValidatingWebhookConfiguration
	Wiring     kube.Wiring
	Programs   kube.Programs
	// Binaries, if set, run in the pods that have their images. If Binaries has Parts, those replace
	// Wiring, and the webhook configurations in the cluster replace Mutating and Validating.
	Binaries *supervise.Binaries
}

// Spec describes one run.
type Spec struct {
	Operator *Operator
	// Config holds the run's settings, which real backends follow as far as they apply. The fields that describe the operator
	// are left empty, since Operator has them, and so is Observe.
	sim.Config
	// Nodes and StaticPods (mirror pods, with their nodeName) exist when drive
	// is called, as do those pods' namespaces. A node without a status gets a
	// healthy one.
	Nodes      []*corev1.Node
	StaticPods []*corev1.Pod
	// Live gets events as they happen, on the loop. On a real cluster, changes
	// of different kinds may be out of order and lack their Origin.
	Live func(kube.Event)
	// Ordered gets the same events in their true order, with times that never
	// go back, starting with the creation of whatever existed. The simulator
	// calls it before Live; a real backend may wait until drive has returned.
	Ordered func(kube.Event)
}

// Cluster is a running cluster. The controller is stopped until Start.
type Cluster interface {
	kube.Clock
	kube.API
	kube.Machines
	kube.Controller
	// Emit stamps an event and adds it to the stream.
	Emit(kube.Event)
	// RunUntil runs the loop until the deadline, or until done (which may be
	// nil) holds between two callbacks. An error ends the run with no verdict.
	RunUntil(deadline time.Time, done func() bool) error
	// Replicas is nil unless the operator runs from Binaries.
	Replicas() kube.Replicas
	// Fabric is nil unless the cluster is simulated and has Binaries.
	Fabric() kube.Fabric
	// Virtual reports whether time is simulated, and so idling is free.
	Virtual() bool
}
