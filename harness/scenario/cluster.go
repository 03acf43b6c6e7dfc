package scenario

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// Cluster is what exists at time zero.
type Cluster struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Nodes are groups of identical nodes.
	Nodes []NodeGroup `yaml:"nodes"`
	// Quorums are sets of pods of which a majority must stay up.
	Quorums []Quorum `yaml:"quorums"`
	// Objects are ordinary manifests. Namespaces are made as needed.
	Objects []Manifest `yaml:"objects"`
	// Files are manifest files or folders, relative to the scenario. Loading
	// moves their contents to the front of Objects.
	Files []string `yaml:"files"`
	// ControllerOn names the node that the controller runs on. The controller is down whenever that node is down.
	ControllerOn string `yaml:"controllerOn"`
}

// NodeGroup makes the nodes <name>-0, <name>-1 and so on.
type NodeGroup struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Name is the prefix of the nodes' names.
	Name string `yaml:"name" scenario:"required"`
	// Count is the number of nodes in the group; 1 if left out.
	Count int `yaml:"count" scenario:"positive"`
	// Labels are set on each node.
	Labels map[string]string `yaml:"labels"`
	// Taints are set on each node.
	Taints []corev1.Taint `yaml:"taints"`
}

// Names lists the group's nodes.
func (g *NodeGroup) Names() []string {
	names := make([]string, max(g.Count, 1))
	for i := range names {
		names[i] = g.Name + "-" + strconv.Itoa(i)
	}
	return names
}

// NodeNames lists the nodes of the groups that have all these labels, in the order written.
func (c *Cluster) NodeNames(with map[string]string) []string {
	var names []string
	for i := range c.Nodes {
		if g := &c.Nodes[i]; labels.SelectorFromSet(with).Matches(labels.Set(g.Labels)) {
			names = append(names, g.Names()...)
		}
	}
	return names
}

// Quorum is a set of pods of which a majority must stay up. Exactly one of
// StaticOn, StatefulSetOn and Selector is not nil.
type Quorum struct {
	// Pos is the position in the file.
	Pos Pos `yaml:"-"`
	// Name names the quorum. The pods made for it are labelled app=<name>.
	Name string `yaml:"name" scenario:"required"`
	// Namespace is the namespace of the quorum's pods.
	Namespace string `yaml:"namespace" scenario:"required"`
	// Members is the number of pods that the quorum has when none is missing.
	Members int `yaml:"members" scenario:"required,positive"`
	// MaxUnavailable is how many members may be down at once; a minority if left out.
	MaxUnavailable *int `yaml:"maxUnavailable"`
	// StaticOn makes a mirror pod <name>-<node> on nodes with these labels.
	StaticOn map[string]string `yaml:"staticOn"`
	// StatefulSetOn makes pods <name>-<i>, one per node with these labels.
	StatefulSetOn map[string]string `yaml:"statefulSetOn"`
	// Selector picks the members among pods that something else creates, such as the operator.
	Selector *metav1.LabelSelector `yaml:"selector"`
	// Inferred marks a quorum that a sweep or the fuzzer guessed. Such a quorum is judged more leniently.
	Inferred bool `yaml:"inferred"`
}

// Manifest is one Kubernetes object.
type Manifest struct {
	// Unstructured holds only JSON values, so its numbers are int64 or float64.
	unstructured.Unstructured
	// Pos is the position in the file.
	Pos Pos
}

// NewManifest wraps an object's fields.
func NewManifest(object map[string]any) *Manifest {
	return &Manifest{Unstructured: unstructured.Unstructured{Object: object}}
}

// ManifestOf converts a typed object whose apiVersion and kind are set, and
// leaves out its status. It panics on an object that JSON cannot hold.
func ManifestOf(obj runtime.Object) *Manifest {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		panic(fmt.Errorf("converting a %T to a manifest: %w", obj, err))
	}
	delete(fields, "status")
	return NewManifest(fields)
}
