package cluster_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestModels(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Cluster models")
}

var builtIn = sync.OnceValues(func() (*sim.Catalog, error) { return sim.NewCatalog(scheme.Scheme, nil) })

// world drives a simulated cluster. Ginkgo cannot be failed from inside one, so
// its Gomega panics, and try returns that as an error.
type world struct {
	sim.Cluster
	Gomega
	events []kube.Event
}

type failure struct{ error }

func try(cfg sim.Config, nodes int, drive func(*world)) (err error) {
	w := &world{Gomega: NewGomega(func(message string, skip ...int) {
		_, file, line, _ := runtime.Caller(skip[0] + 1)
		panic(failure{fmt.Errorf("%s:%d: %s", file, line, message)})
	})}
	if cfg.Observe == nil {
		cfg.Observe = func(e kube.Event) { w.events = append(w.events, e) }
	}
	if cfg.Catalog, err = builtIn(); err != nil {
		return err
	}
	return sim.Run(context.Background(), cfg, func(c sim.Cluster) (err error) {
		defer func() {
			r := recover()
			if f, ok := r.(failure); ok {
				err = f.error
			} else if r != nil {
				panic(r)
			}
		}()
		w.Cluster = c
		for i := range nodes {
			w.create("v1 Node n%d", i)("metadata: {labels: {zone: z%d}}", i%2)
		}
		w.wait(time.Second)
		drive(w)
		return nil
	})
}

func simulate(nodes int, drive func(*world)) {
	GinkgoHelper()
	simulateWith(nil, nodes, drive)
}

func simulateWith(programs kube.Programs, nodes int, drive func(*world)) {
	GinkgoHelper()
	if err := try(sim.Config{Seed: 1, Programs: programs}, nodes, drive); err != nil {
		Fail(err.Error())
	}
}

func (w *world) must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (w *world) wait(d time.Duration) { w.must(w.RunUntil(w.Now().Add(d), nil)) }

// until returns how long it took, within an hour, for something to hold.
func (w *world) until(holds func() bool) time.Duration {
	start := w.Now()
	w.must(w.RunUntil(start.Add(time.Hour), holds))
	w.Expect(holds()).To(BeTrue(), "it never happened")
	return w.Now().Sub(start)
}

// request reads "<apiVersion> <kind> <name>".
func request(verb kube.Verb, object string) *kube.Request {
	words := strings.Fields(object)
	r := &kube.Request{Verb: verb, Kind: schema.FromAPIVersionAndKind(words[0], words[1]), Namespace: "default", Name: words[2]}
	switch words[1] {
	case "Node", "Namespace", "PersistentVolume", "StorageClass", "PriorityClass", "CSIDriver":
		r.Namespace = ""
	}
	return r
}

func (w *world) do(r *kube.Request) {
	_, err := w.Do(r)
	w.must(err)
}

func (w *world) create(object string, args ...any) func(body string, args ...any) {
	return func(body string, more ...any) {
		r, obj := request(kube.Create, fmt.Sprintf(object, args...)), &unstructured.Unstructured{}
		w.must(yaml.Unmarshal(fmt.Appendf(nil, body, more...), &obj.Object))
		obj.SetGroupVersionKind(r.Kind)
		obj.SetNamespace(r.Namespace)
		obj.SetName(r.Name)
		r.Object = obj
		w.do(r)
	}
}

func (w *world) patch(object, subresource, patch string) {
	r := request(kube.Patch, object)
	data, err := yaml.YAMLToJSON([]byte(patch))
	w.must(err)
	r.Subresource, r.PatchType, r.Patch = subresource, types.MergePatchType, data
	w.do(r)
}

func (w *world) remove(object string) { w.do(request(kube.Delete, object)) }

// run creates a pod of one container, with more of its spec.
func (w *world) run(name, spec string) {
	w.create("v1 Pod %s", name)("{metadata: {labels: {app: %s}}, spec: {containers: [{name: main, image: i}], %s}}", name, spec)
}

// workload creates a Deployment or StatefulSet, with more of its pods' spec.
func (w *world) workload(kind, name string, replicas int, spec string) {
	w.create("apps/v1 %s %s", kind, name)(`spec: {replicas: %d, selector: {matchLabels: {app: %s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: i}], %s}}}`, replicas, name, spec)
}

func get[T client.Object](w *world, object string) T {
	obj, _ := w.Get(request(kube.Get, object).Key()).(T)
	return obj
}

func (w *world) pod(name string) *corev1.Pod   { return get[*corev1.Pod](w, "v1 Pod "+name) }
func (w *world) node(name string) *corev1.Node { return get[*corev1.Node](w, "v1 Node "+name) }
func (w *world) ready(name string) bool        { return w.pod(name) != nil && kube.PodReady(w.pod(name)) }

func (w *world) container(pod string) corev1.ContainerStatus {
	return w.pod(pod).Status.ContainerStatuses[0]
}

// placement lists the node of each pod, with "" for one that has none.
func (w *world) placement() (nodes []string) {
	for _, pod := range w.List(kube.PodKind, "", nil) {
		nodes = append(nodes, pod.(*corev1.Pod).Spec.NodeName)
	}
	return nodes
}

func (w *world) effects() (found []kube.EffectType) {
	for _, e := range w.events {
		if effect, ok := e.(*kube.Effect); ok {
			found = append(found, effect.Type)
		}
	}
	return found
}
