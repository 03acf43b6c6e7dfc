package record

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Redactor hides what a trace would, in what is shown while a run is under way.
// Beside the scenario's private values, it knows those that Secrets have held so far.
type Redactor struct{ secrets *secrets }

// NewRedactor returns one that has seen no event.
func NewRedactor(values private.Values) *Redactor { return &Redactor{newSecrets(values)} }

// Observe learns the values in an event about a Secret.
func (r *Redactor) Observe(e kube.Event) { r.secrets.learnEvents([]kube.Event{e}) }

// Text redacts free text.
func (r *Redactor) Text(text string) string { return r.secrets.text(text) }

// Object returns a redacted copy of the same Go type, without managed fields.
func (r *Redactor) Object(original client.Object) client.Object {
	obj := original.DeepCopyObject().(client.Object)
	obj.SetManagedFields(nil)
	switch o := obj.(type) {
	case *unstructured.Unstructured:
		r.secrets.object(kube.KeyOf(o), o.Object)
		return o
	case *corev1.Secret:
		content := decode(o)
		r.secrets.secret(content)
		shown := unstructured.Unstructured{Object: content}
		o.Annotations = shown.GetAnnotations()
		for name, value := range o.Data {
			if mark := r.secrets.marks[string(value)]; mark != "" {
				o.Data[name] = []byte(mark)
			}
		}
	}
	r.within(reflect.ValueOf(obj))
	return obj
}

// within redacts a value in place. Going through JSON would not do, since a mark is no valid time, quantity or base64.
func (r *Redactor) within(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.Text(v.String()))
	case reflect.Pointer:
		r.within(v.Elem())
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(r.copyOf(v.Elem()))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			v.SetMapIndex(key, r.copyOf(v.MapIndex(key)))
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			if text := r.Text(string(v.Bytes())); text != string(v.Bytes()) {
				v.SetBytes([]byte(text))
			}
			return
		}
		for i := range v.Len() {
			r.within(v.Index(i))
		}
	case reflect.Struct:
		r.withinFields(v)
	default:
	}
}

func (r *Redactor) copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	r.within(own)
	return own
}

// withinFields leaves what identifies an object, as a trace does.
func (r *Redactor) withinFields(v reflect.Value) {
	switch s := v.Addr().Interface().(type) {
	case *metav1.TypeMeta:
	case *metav1.ObjectMeta:
		r.within(reflect.ValueOf(s.Labels))
		r.within(reflect.ValueOf(s.Annotations))
	default:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				r.within(v.Field(i))
			}
		}
	}
}
