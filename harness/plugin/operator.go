// Package plugin describes an operator to the harness. Only a name and a Setup
// function are needed; the rest tells the harness more about what is right.
//
// Package harness re-exports these types.
package plugin

import (
	"context"
	"io/fs"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Operator is an operator under test. Many runs share it, so its functions must keep no state between calls, and must not
// edit the objects that they are given.
type Operator struct {
	// Name is what --controller takes, and Description what `list` prints beside it.
	Name, Description string
	// AddToScheme registers its types. The built-in ones are there already.
	AddToScheme func(*runtime.Scheme) error
	// CRDs are paths of CustomResourceDefinition manifests, or of folders of them.
	CRDs []string
	// CRDFS holds further CustomResourceDefinition manifests.
	CRDFS fs.FS
	// Setup adds its controllers to a manager. It runs again after each crash.
	Setup func(context.Context, manager.Manager) error

	// Packaged, if set, runs in place of Setup.
	Packaged *Packaged
	// Workloads, if set, run in the pods that have their images, beside an operator that is not Packaged.
	// The command line sets them from the file that --operator names.
	Workloads *supervise.Binaries
	// Options edits the manager's options, as its main function would.
	Options func(*manager.Options)
	// Init runs once per process, and never on a simulated restart.
	Init func() error
	// Env is added to the environment before Init.
	Env map[string]string
	// Webhooks are paths of webhook configuration manifests.
	Webhooks []string
	// Inline is for an operator that holds a lock across API calls. The simulator then carries out each call at once, on the
	// caller's goroutine. It also switches to this mode by itself, but only after a run has stalled on such a lock.
	Inline bool

	// Scenarios is the library that runs when no file is named.
	Scenarios fs.FS
	// Objects returns more objects for a scenario's set-up, such as its namespace.
	Objects func(*scenario.Scenario) []client.Object
	// Programs says what its pods do when they run.
	Programs kube.Programs

	// Interrupts returns the interrupt that an object orders, as long as the interrupt may still be carried out, and
	// otherwise nil. A write that allows an interrupt to happen counts as a disruption, as do all evictions and deletions of
	// pods.
	Interrupts func(client.Object) *Interrupt
	// Quorums returns the quorums that an object declares, such as a custom
	// resource's members. They are judged beside the scenario's.
	Quorums func(client.Object) []Quorum
	// Heeds lists the warning signs on nodes that the operator promises to respect.
	Heeds Heeds
	// Reboots says how much harm its user lets a reboot do.
	Reboots Reboots
	// Explains reports whether some status says why a node that the operator has cordoned is waiting. If it is nil, any
	// status that names the node counts.
	Explains func(world kube.Reader, node string) bool
	// Configs describe the ConfigMaps that the operator maintains.
	Configs []Config
	// Renewals describe the annotations that the operator rewrites periodically, like a Lease.
	Renewals []Renewal
	// Invariants are judged beside the generic ones.
	Invariants []Invariant
	// Stage says in one word what the operator is doing to a node, or returns "". Reports show it on their timeline.
	Stage func(*corev1.Node) string
	// Rehearsal lets `plan` run it on a dump of a cluster.
	Rehearsal *Rehearsal

	// Generate returns a random scenario for the fuzzer. Without it, the fuzzer adds faults to a scenario that the user
	// names.
	Generate func(*rapid.T) *scenario.Scenario
	// Faults are what a scenario's `custom` action may name.
	Faults map[string]Fault
	// SweepIgnores are fields in which the final state of a run with faults may differ from that of the run without.
	SweepIgnores []scenario.Ignore
}

// Binaries returns all the programs that really run in pods, or nil.
func (op *Operator) Binaries() *supervise.Binaries {
	if op.Packaged != nil {
		return &op.Packaged.Binaries
	}
	return op.Workloads
}

// Fault injects a custom fault. It runs on the cluster's event loop and must not block. It may return a nil heal function.
type Fault func(cluster Cluster, args map[string]string) (heal func(), err error)

// Cluster is what a Fault acts on.
type Cluster interface {
	kube.API
	kube.Clock
	kube.Machines
	kube.Controller
}
