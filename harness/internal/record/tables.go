package record

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// document is a decoded JSON object.
type document = map[string]any

// tables stores each key once, and each state of an object once, as its
// difference from the state stored before it.
type tables struct {
	secrets *secrets
	keys    []trace.Key
	objects []trace.Object

	keyRefs map[kube.Key]trace.KeyRef
	// The simulator shares objects, so most are known by address. A real
	// backend decodes a fresh copy for each reader.
	byAddress map[client.Object]trace.ObjectRef
	byVersion map[commit]trace.ObjectRef
	latest    map[kube.Key]stored
}

type commit struct {
	key             kube.Key
	resourceVersion string
}

type stored struct {
	ref     trace.ObjectRef
	object  client.Object
	content document
}

func newTables(s *secrets) *tables {
	return &tables{
		secrets: s, keys: []trace.Key{}, objects: []trace.Object{},
		keyRefs: map[kube.Key]trace.KeyRef{}, byAddress: map[client.Object]trace.ObjectRef{},
		byVersion: map[commit]trace.ObjectRef{}, latest: map[kube.Key]stored{},
	}
}

func (t *tables) key(k kube.Key) trace.KeyRef {
	if t.keyRefs[k] == 0 {
		t.keys = append(t.keys, trace.Key{Group: k.Kind.Group, Kind: k.Kind.Kind, Namespace: k.Namespace, Name: k.Name})
		t.keyRefs[k] = trace.KeyRef(len(t.keys))
	}
	return t.keyRefs[k]
}

// object returns the reference of a state. A cache's trimmed copy resolves to the
// commit that it was made from, so trimming is never mistaken for staleness.
func (t *tables) object(key kube.Key, obj client.Object) trace.ObjectRef {
	if obj == nil {
		return 0
	}
	if ref := t.byAddress[obj]; ref != 0 {
		return ref
	}
	v := commit{key: key, resourceVersion: obj.GetResourceVersion()}
	if ref := t.byVersion[v]; ref != 0 && v.resourceVersion != "" {
		return ref
	}
	base := t.latest[key]
	rest, unchanged := withoutUnchanged(obj, base.object)
	content, from := t.content(key, rest), maps.Clone(base.content)
	for _, part := range unchanged {
		delete(content, part)
		delete(from, part)
	}
	body, _ := json.Marshal(mergePatch(from, content)) // decoded JSON always encodes
	for _, part := range unchanged {
		if value, ok := base.content[part]; ok {
			content[part] = value
		}
	}
	t.objects = append(t.objects, trace.Object{Key: t.key(key), Base: base.ref, Body: body})
	ref := trace.ObjectRef(len(t.objects))
	t.byAddress[obj], t.byVersion[v], t.latest[key] = ref, ref, stored{ref, obj, content}
	return ref
}

// withoutUnchanged returns a shallow copy of a typed object that lacks its spec or status where those equal base's,
// and names the parts that it lacks. Most writes change one part, and encoding is most of what a trace costs.
func withoutUnchanged(obj, base client.Object) (rest client.Object, unchanged []string) {
	t := reflect.TypeOf(obj)
	if t != reflect.TypeOf(base) {
		return obj, nil
	}
	copied := reflect.New(t.Elem())
	copied.Elem().Set(reflect.ValueOf(obj).Elem())
	for i := range t.Elem().NumField() {
		name, _, _ := strings.Cut(t.Elem().Field(i).Tag.Get("json"), ",")
		part := copied.Elem().Field(i)
		if (name == "spec" || name == "status") && reflect.DeepEqual(part.Addr().Interface(), reflect.ValueOf(base).Elem().Field(i).Addr().Interface()) {
			part.SetZero()
			unchanged = append(unchanged, name)
		}
	}
	return copied.Interface().(client.Object), unchanged
}

// content is an object as it is shown: redacted, and without managed fields.
func (t *tables) content(key kube.Key, obj client.Object) document {
	content := decode(obj)
	if metadata, ok := content["metadata"].(document); ok {
		delete(metadata, "managedFields")
	}
	t.secrets.object(key, content)
	return content
}

// decode returns a copy of an object's content, which the caller may edit.
func decode(obj client.Object) document {
	if u, ok := obj.(runtime.Unstructured); ok {
		return runtime.DeepCopyJSON(u.UnstructuredContent())
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return document{"error": "this object cannot be shown: " + err.Error()}
	}
	return content
}

// mergePatch works on decoded objects; the libraries would parse both again.
func mergePatch(from, to document) document {
	patch := document{}
	for name, value := range to {
		old := from[name]
		oldFields, wasObject := old.(document)
		if fields, isObject := value.(document); isObject && wasObject {
			if inner := mergePatch(oldFields, fields); len(inner) > 0 {
				patch[name] = inner
			}
		} else if !reflect.DeepEqual(old, value) {
			patch[name] = value
		}
	}
	for name := range from {
		if _, kept := to[name]; !kept {
			patch[name] = nil
		}
	}
	return patch
}
