package differential_test

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// player puts one sequence to one server. The sequence's cluster-scoped objects
// have the namespace's name in theirs, and as a label.
type player struct {
	api interface {
		Do(*kube.Request) (kube.Response, error)
		Get(kube.Key) client.Object
		Scheme() *runtime.Scheme
	}
	// envelope follows the responses, if the calls are made with client-go. No changes are observed then.
	envelope  *string
	material  *material
	namespace string
	// settle lets a real server's admission plugins see a changed namespace.
	settle  func()
	changes []*kube.Change
	first   map[kube.Key]client.Object
	*normaliser
}

const sequenceLabel = "sequence"

func (p *player) observe(c *kube.Change) {
	if c.Key.Namespace != p.namespace && c.Key.Name != p.namespace && !strings.HasPrefix(c.Key.Name, p.namespace+"-") {
		return
	}
	// A real server's own repair loop writes events about Services.
	if c.Key.Kind.Kind == "Event" {
		return
	}
	p.changes = append(p.changes, c)
	if p.first[c.Key] == nil {
		p.first[c.Key] = c.New
	}
}

func (p *player) play(s sequence) []outcome {
	p.first, p.normaliser = map[kube.Key]client.Object{}, newNormaliser(p.namespace)
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.namespace}}
	if s.Hooked {
		ns.Labels = map[string]string{hookedLabel: "true"}
	}
	must(p.api.Do(&kube.Request{Verb: kube.Create, Kind: kube.NamespaceKind.WithVersion("v1"), Name: ns.Name, Object: ns}))
	outcomes := make([]outcome, len(s.Steps))
	for i := range s.Steps {
		p.changes = nil
		req := p.request(&s.Steps[i])
		res, err := p.api.Do(req)
		for err == nil && res.Continue != "" {
			earlier := res.Items
			req.Continue = res.Continue
			res, err = p.api.Do(req)
			res.Items = append(earlier, res.Items...)
		}
		if req.Kind.GroupKind() == kube.NamespaceKind {
			p.settle()
		}
		if p.envelope != nil && res.Created && res.Object != nil && !req.DryRun && p.first[kube.KeyOf(res.Object)] == nil {
			p.first[kube.KeyOf(res.Object)] = res.Object
		}
		outcomes[i] = p.outcome(req, &res, err, p.changes)
		if p.envelope != nil {
			outcomes[i].Envelope = p.text(*p.envelope)
		}
	}
	return outcomes
}

func (p *player) request(s *step) *kube.Request {
	if s.Kind == namespaceKind {
		return p.namespaceRequest(s)
	}
	k := p.material.find(s.Kind)
	req := &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorScenario}, Verb: s.Verb, Kind: k.gvk(), Namespace: p.namespace, Name: s.Name, Subresource: s.Part,
		DryRun: s.DryRun, FieldManager: s.Manager, Force: s.Force, Limit: s.Limit, Delete: *s.Delete.DeepCopy(),
	}
	if s.Strict {
		req.FieldValidation = metav1.FieldValidationStrict
	}
	prefix, selector := "", s.Labels
	if k.ClusterScoped {
		prefix, selector = p.namespace+"-", strings.TrimSuffix(sequenceLabel+"="+p.namespace+","+s.Labels, ",")
		if req.Namespace = ""; s.Name != "" {
			req.Name = prefix + s.Name
		}
	}
	switch guard := p.guard(s, req.Key()); {
	case s.Verb == kube.List || s.Verb == kube.DeleteCollection:
		req.Labels = must(labels.Parse(selector))
		req.Fields = must(fields.ParseSelector(strings.Replace(s.Fields, "=a", "="+prefix+"a", 1)))
	case s.Verb == kube.Get:
	case s.Part == "status" && req.Kind.Kind == "Service" && p.api.Get(req.Key()) == nil:
		// A real server would make a Service with no address, which is not modelled.
		req.Verb = kube.Get
	case s.Verb == kube.Delete:
		req.Delete.Preconditions = guard
	case s.Part == "eviction":
		req.Delete.Preconditions = guard
		req.Object = &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: req.Name}, DeleteOptions: req.Delete.DeepCopy()}
	case s.Part == "binding":
		req.Object = &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: req.Name}, Target: corev1.ObjectReference{Name: "bound"}}
	case s.Verb == kube.Patch && s.PatchType != types.ApplyPatchType:
		req.PatchType, req.Patch = s.PatchType, patchOf(s, guard)
	case s.Part == "scale":
		body := merged(jsonf(`{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":%q}}`, req.Name), patchOf(s, guard))
		if s.Verb == kube.Patch {
			req.PatchType, req.Patch = s.PatchType, body
		} else {
			req.Object = p.object(body, true)
		}
	case s.Verb == kube.Patch:
		req.PatchType, req.Patch = s.PatchType, p.body(s, k, req, prefix)
	default:
		req.Object = p.object(p.body(s, k, req, prefix), s.Typed)
		if s.Verb == kube.Create {
			req.Name = req.Object.GetName()
		}
	}
	return req
}

// namespaceRequest deletes the namespace, or clears its finalizers as the namespace controller would.
func (p *player) namespaceRequest(s *step) *kube.Request {
	req := &kube.Request{Verb: s.Verb, Kind: kube.NamespaceKind.WithVersion("v1"), Name: p.namespace}
	if ns, ok := p.api.Get(req.Key()).(*corev1.Namespace); ok && s.Verb == kube.Update && ns.DeletionTimestamp == nil {
		ns = ns.DeepCopy()
		ns.Spec.Finalizers = []corev1.FinalizerName{"example.com/kept"}
		req.Subresource, req.Object = "finalize", ns
	} else {
		req.Verb = kube.Delete
	}
	return req
}

func (p *player) basis(s *step, key kube.Key) client.Object {
	switch s.From {
	case fromCurrent:
		return p.api.Get(key)
	case fromFirst:
		return p.first[key]
	default:
		return nil
	}
}

func (p *player) guard(s *step, key kube.Key) *metav1.Preconditions {
	switch obj := p.basis(s, key); {
	case s.Guard == "wrong uid":
		return metav1.NewUIDPreconditions("wrong")
	case obj == nil || s.Guard == "":
		return nil
	case s.Guard == "uid":
		return metav1.NewUIDPreconditions(string(obj.GetUID()))
	default:
		return &metav1.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}
	}
}

// patchOf lays the edits over each other, keeping their nulls.
func patchOf(s *step, guard *metav1.Preconditions) []byte {
	if s.PatchType == types.JSONPatchType {
		return s.Edits[0]
	}
	patch := map[string]map[string]json.RawMessage{}
	whole := map[string]json.RawMessage{}
	for _, edit := range s.Edits {
		check(json.Unmarshal(edit, &whole))
	}
	if guard != nil {
		check(json.Unmarshal(jsonf(`{"metadata":%s}`, cmp.Or(string(whole["metadata"]), "{}")), &patch))
		metadata := patch["metadata"]
		check(json.Unmarshal(must(json.Marshal(guard)), &metadata))
		whole["metadata"] = must(json.Marshal(metadata))
	}
	return must(json.Marshal(whole))
}

func (p *player) body(s *step, k *kindMaterial, req *kube.Request, prefix string) []byte {
	body := []byte(k.Base)
	if obj := p.basis(s, req.Key()); obj != nil {
		// The simulator has no managed fields to send back until an apply.
		body = merged(must(json.Marshal(obj)), jsonf(`{"metadata":{"managedFields":null}}`))
	} else if s.From == fromNothing {
		body = []byte("{}")
	}
	body = merged(body, jsonf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q}}`, req.Kind.GroupVersion(), req.Kind.Kind, req.Name))
	if req.Name == "" {
		body = merged(body, jsonf(`{"metadata":{"name":null,"generateName":%q}}`, prefix+generatedPrefix))
	}
	for _, edit := range s.Edits {
		body = merged(body, edit)
	}
	if k.ClusterScoped {
		body = merged(body, jsonf(`{"metadata":{"labels":{%q:%q}}}`, sequenceLabel, p.namespace))
	}
	return body
}

// object is typed if that is wanted and possible, and then has fractions in its times.
func (p *player) object(body []byte, typed bool) client.Object {
	u := &unstructured.Unstructured{}
	check(kjson.Unmarshal(body, &u.Object))
	if blank, err := p.api.Scheme().New(u.GroupVersionKind()); typed && err == nil && kjson.Unmarshal(body, blank) == nil {
		blank.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		addFractions(reflect.ValueOf(blank))
		return blank.(client.Object)
	}
	return u
}

func addFractions(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		addFractions(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			addFractions(v.Index(i))
		}
	case reflect.Struct:
		if t, ok := reflect.TypeAssert[*metav1.Time](v.Addr()); ok && !t.IsZero() {
			t.Time = t.Add(time.Second / 3)
			return
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				addFractions(value)
			}
		}
	default:
	}
}
