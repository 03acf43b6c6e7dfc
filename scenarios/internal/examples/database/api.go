package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var groupVersion = schema.GroupVersion{Group: "example.quorate.dev", Version: "v1"}

// Database is a replicated database whose members need a majority.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              DatabaseSpec   `json:"spec"`
	Status            DatabaseStatus `json:"status,omitzero"`
}

// DatabaseSpec is what a Database should be.
type DatabaseSpec struct {
	Replicas int32  `json:"replicas"`
	Version  string `json:"version"`
	Config   string `json:"config,omitempty"`
	// Metrics adds an exporter to each pod.
	Metrics bool `json:"metrics,omitempty"`
	// Paused stops all work but a deletion.
	Paused bool `json:"paused,omitempty"`
}

// DatabaseStatus is what the operator last saw.
type DatabaseStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	ReadyReplicas      int32 `json:"readyReplicas,omitempty"`
	UpdatedReplicas    int32 `json:"updatedReplicas,omitempty"`
	// Bound says that the members may review their clients' tokens.
	Bound bool `json:"bound,omitempty"`
}

// DatabaseList is a list of Databases.
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (d *Database) DeepCopyObject() runtime.Object {
	return &Database{TypeMeta: d.TypeMeta, ObjectMeta: *d.DeepCopy(), Spec: d.Spec, Status: d.Status}
}

// DeepCopyObject implements runtime.Object.
func (l *DatabaseList) DeepCopyObject() runtime.Object {
	out := &DatabaseList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
	for i := range out.Items {
		out.Items[i].ObjectMeta = *l.Items[i].DeepCopy()
	}
	return out
}

func addToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(groupVersion, &Database{}, &DatabaseList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	return nil
}
