// Package description reads quorate.yaml, which describes an operator as it is shipped: its
// manifests, and the Go programs that its images hold.
package description

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/stub"
)

// Kind is the file's kind, and FileName its usual name.
const (
	Kind     = "Operator"
	FileName = "quorate.yaml"
)

// File is the file as it is written.
type File struct {
	// Metadata names the operator.
	Metadata scenario.Metadata `yaml:"metadata" scenario:"required"`
	// Extends names a built-in controller, whose library, invariants and generator it takes.
	Extends string `yaml:"extends"`
	// Install lists files, folders and kustomizations, by path or by Go import path.
	// Without it, all images are workloads', and a built-in controller runs beside them.
	Install []string `yaml:"install"`
	// Namespace is for the manifests that name none; default if left out.
	Namespace string `yaml:"namespace"`
	// Images say which Go program stands for which image. The first that matches counts.
	Images []Image `yaml:"images" scenario:"required"`
	// Replicas replaces the count in the operator's Deployments and StatefulSets.
	Replicas int `yaml:"replicas" scenario:"positive"`
	// Stubs answer its HTTP calls and the commands that it runs in pods.
	Stubs []stub.Stub `yaml:"stubs"`
	// AllowDenied lists the requests that it makes expecting RBAC to refuse them.
	AllowDenied []Request `yaml:"allowDenied"`
	// UpgradeTo is the image to which sweeps and the fuzzer upgrade it.
	UpgradeTo string `yaml:"upgradeTo"`
	// Quorums are judged in every scenario.
	Quorums Quorums `yaml:"quorums"`
	// Ignores are where a faulty run may end differently from the clean one.
	Ignores []scenario.Ignore `yaml:"ignores"`
}

// Image stands for a container image.
type Image struct {
	// Image is a pattern, in which * matches anything, slashes too.
	Image string `yaml:"image" scenario:"required"`
	// Go is a main package: a path, or the import path of a tool dependency.
	Go string `yaml:"go" scenario:"required"`
	// Workload says that it is not the operator's, but that of a pod which a scenario or the operator makes.
	Workload bool `yaml:"workload"`
	// Client marks a workload that prints a history of what it asks a store.
	Client bool `yaml:"client"`
	// Dir is a folder of the Go module to build in; the file's own if left out.
	Dir string `yaml:"dir"`
	// Entrypoint is the image's own, for a container with no command. Its first word stands for the program.
	Entrypoint []string `yaml:"entrypoint"`
	// Args follow the container's.
	Args []string `yaml:"args"`
	// Env overrides the container's.
	Env map[string]string `yaml:"env"`
	// Tags are build tags.
	Tags []string `yaml:"tags"`
	// LDFlags are passed to the linker.
	LDFlags string `yaml:"ldflags"`
	// Files maps paths in the image to files or folders on this machine.
	Files map[string]string `yaml:"files"`
	// WorkingDir is the image's working directory; / if left out.
	WorkingDir string `yaml:"workingDir"`
}

// Request picks API requests. Each field is a pattern, and one that is left out matches anything.
type Request struct {
	// Verb is as in RBAC, such as list.
	Verb string `yaml:"verb"`
	// Group is an API group, such as apps.
	Group string `yaml:"group"`
	// Resource is as in RBAC, such as secrets or pods/exec.
	Resource string `yaml:"resource"`
	// Subresource is such as status.
	Subresource string `yaml:"subresource"`
	// Namespace is the object's.
	Namespace string `yaml:"namespace"`
	// Name is the object's.
	Name string `yaml:"name"`
	// Path is a URL that is no resource, such as /metrics.
	Path string `yaml:"path"`
	// User is such as system:serviceaccount:widgets:manager.
	User string `yaml:"user"`
}

// Quorums are those that a description declares.
type Quorums []Quorum

// InScenario converts them to a scenario's quorums. scenario.Decode calls it too, to validate them.
func (all Quorums) InScenario() (converted []scenario.Quorum) {
	for _, q := range all {
		converted = append(converted, scenario.Quorum{Namespace: q.Namespace, Name: q.Name, Selector: q.Selector, Members: q.Members, MaxUnavailable: q.MaxUnavailable})
	}
	return converted
}

// Quorum is a set of pods of which a majority must stay up.
type Quorum struct {
	// Namespace holds its pods.
	Namespace string `yaml:"namespace" scenario:"required"`
	// Name names the quorum.
	Name string `yaml:"name" scenario:"required"`
	// Selector matches its pods.
	Selector *metav1.LabelSelector `yaml:"selector" scenario:"required"`
	// Members is how many pods it has when whole.
	Members int `yaml:"members" scenario:"required,positive"`
	// MaxUnavailable is how many may be down at once; a minority if left out.
	MaxUnavailable *int `yaml:"maxUnavailable"`
}
