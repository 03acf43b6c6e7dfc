// Package v1alpha1 is the older version of Widget, which calls its size a count.
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	v1 "github.com/quorate-dev/quorate/scenarios/examples/binaries/widgets/api/v1"
)

// Widget is a Deployment that is given a greeting.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec      `json:"spec"`
	Status v1.WidgetStatus `json:"status,omitzero"`
}

// WidgetSpec is what a user asks for.
type WidgetSpec struct {
	Count int32 `json:"count,omitempty"`
}

// ConvertTo implements conversion.Convertible.
func (w *Widget) ConvertTo(hub conversion.Hub) error {
	to := hub.(*v1.Widget)
	to.ObjectMeta, to.Spec.Size, to.Status = w.ObjectMeta, w.Spec.Count, w.Status
	return nil
}

// ConvertFrom implements conversion.Convertible.
func (w *Widget) ConvertFrom(hub conversion.Hub) error {
	from := hub.(*v1.Widget)
	w.ObjectMeta, w.Spec.Count, w.Status = from.ObjectMeta, from.Spec.Size, from.Status
	return nil
}

// WidgetList is a list of Widgets.
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Widget `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (w *Widget) DeepCopyObject() runtime.Object {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (l *WidgetList) DeepCopyObject() runtime.Object {
	out := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Widget))
	}
	return out
}

// AddToScheme registers this version.
func AddToScheme(s *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "shop.example.com", Version: "v1alpha1"}
	s.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(s, version)
	return nil
}
