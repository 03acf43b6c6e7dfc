package scenario

import (
	"cmp"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// APIVersion and Kind head every scenario file.
const (
	APIVersion = "quorate.dev/v1alpha1"
	Kind       = "Scenario"
)

// Instant is stored for a written "0s" in the fields where zero means "left out".
const Instant = time.Nanosecond

// Scenario describes a cluster, what happens to it, and what must hold.
type Scenario struct {
	// Pos is where the scenario begins.
	Pos Pos `yaml:"-"`
	// Metadata names the scenario.
	Metadata Metadata `yaml:"metadata" scenario:"required"`
	// Description says what the scenario shows, in a sentence or two.
	Description string `yaml:"description"`
	// Controller is the default for --controller.
	Controller string `yaml:"controller"`
	// Seed is the default for --seed; 1 if left out.
	Seed *int64 `yaml:"seed"`
	// Duration is the simulated time to run; 1h if left out.
	Duration time.Duration `yaml:"duration" scenario:"positive"`
	// Timing holds typical durations, which the seed varies by up to a quarter, and the grace period of a shutdown.
	Timing Timing `yaml:"timing"`
	// Cluster is what exists at time zero.
	Cluster Cluster `yaml:"cluster"`
	// Steps each have one trigger and one action.
	Steps []Step `yaml:"steps"`
	// Expect is what the scenario requires, beyond the invariants.
	Expect []Expectation `yaml:"expect"`
	// Catches lists known-bad controllers that must fail this scenario.
	Catches []Catch `yaml:"catches"`
	// Sweep configures the checks that sweeps and the fuzzer add, which need no expectations.
	Sweep Sweep `yaml:"sweep"`
	// ValuesFrom names the scenario that holds the private values which this one replaces with placeholders. Saved reproducers set it.
	ValuesFrom *ValuesFrom `yaml:"valuesFrom"`

	source *source
}

// ValuesFrom names a scenario in a file.
type ValuesFrom struct {
	// File is looked for in the working directory, and then in each folder above this scenario's file.
	File string `yaml:"file" scenario:"required"`
	// Name is the name of the scenario in that file.
	Name string `yaml:"name" scenario:"required"`
}

// Metadata names a scenario.
type Metadata struct {
	// Name is used in results and as the name of a folder under --out.
	Name string `yaml:"name" scenario:"required"`
	// Labels are for the author's own use.
	Labels map[string]string `yaml:"labels"`
	// Annotations are for the author's own use.
	Annotations map[string]string `yaml:"annotations"`
}

// Name returns the scenario's name.
func (s *Scenario) Name() string { return s.Metadata.Name }

// RunFor returns Duration, or its default.
func (s *Scenario) RunFor() time.Duration { return cmp.Or(s.Duration, time.Hour) }

// FirstSeed returns Seed, or its default.
func (s *Scenario) FirstSeed() int64 {
	if s.Seed == nil {
		return 1
	}
	return *s.Seed
}

// Timing holds typical durations.
type Timing struct {
	// PodStart is how long a pod takes to start; 2s if left out.
	PodStart time.Duration `yaml:"podStart" scenario:"instant"`
	// PodRun is how long a pod that finishes runs; 10s if left out.
	PodRun time.Duration `yaml:"podRun" scenario:"instant"`
	// PodStop is how long a deleted pod takes to stop; 5s if left out.
	PodStop time.Duration `yaml:"podStop" scenario:"instant"`
	// Reboot is how long a node takes to reboot; 60s if left out.
	Reboot time.Duration `yaml:"reboot" scenario:"instant"`
	// ShutdownGracePeriod turns on graceful node shutdown: kubelets get this long to stop their pods before a reboot.
	ShutdownGracePeriod time.Duration `yaml:"shutdownGracePeriod"`
}

// GracefulShutdown is the path of the field that turns on graceful node shutdown. A backend may refuse the field, as
// it may refuse an action.
const GracefulShutdown = "timing.shutdownGracePeriod"

// WithDefaults fills in what was left out. The result converts to a kube.Timing.
func (t Timing) WithDefaults() Timing {
	return Timing{
		PodStart: cmp.Or(t.PodStart, 2*time.Second),
		PodRun:   cmp.Or(t.PodRun, 10*time.Second),
		PodStop:  cmp.Or(t.PodStop, 5*time.Second),
		Reboot:   cmp.Or(t.Reboot, time.Minute),

		ShutdownGracePeriod: t.ShutdownGracePeriod,
	}
}

// Catch is a known-bad controller that a scenario must catch.
type Catch struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Controller names the known-bad controller.
	Controller string `yaml:"controller" scenario:"required"`
	// Invariant names an invariant that the controller must violate.
	Invariant string `yaml:"invariant" scenario:"required"`
}

// Sweep configures the checks that sweeps and the fuzzer add, which need no expectations.
type Sweep struct {
	// SameEndState compares the end state of each run with that of a clean run, which is the same scenario without its
	// faults on the controller. A sweep's reproducers set it.
	SameEndState bool `yaml:"sameEndState"`
	// Settles adds the invariants DeletionsEnd, ErrorsEnd, ReplacementsEnd and OwnersLive. Sweeps and the fuzzer set it.
	Settles bool `yaml:"settles"`
	// OwnSteps is the number of steps, at the end of the list, that belong to the original scenario. The clean run keeps
	// all of them, even faults on the controller. A sweep sets it.
	OwnSteps int `yaml:"ownSteps"`
	// Ignore lists what may differ between two end states.
	Ignore []Ignore `yaml:"ignore"`
}

// Ignore excludes objects, or some of their fields, from the comparison of end states.
type Ignore struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Kind limits the entry to one kind.
	Kind string `yaml:"kind"`
	// Namespace limits the entry to one namespace.
	Namespace string `yaml:"namespace"`
	// Name limits the entry to objects whose name matches this glob.
	Name string `yaml:"name"`
	// Fields are paths such as status.conditions[*].message. Without any, the whole object is ignored.
	Fields []string `yaml:"fields"`
}

// Pos is a File and a Line. It is zero in a scenario that was built in Go.
type Pos = document.Pos

// Problem is a Pos and a Message: one thing wrong with the input.
type Problem = document.Problem

// Problems is the error of loading and validation: every Problem, one to a line.
type Problems = document.Problems
