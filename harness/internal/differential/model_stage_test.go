package differential_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A script acts on a cluster and stops at checkpoints. The simulator goes first,
// and what it shows at each one, once settled, is what the real controllers
// must then reach and stay at. Each script has a namespace and a zone of its
// own, named after it, so that the real ones can run side by side.
type script struct {
	name  string
	nodes int
	tell  func(*scriptStage)
}

type scriptCheckpoint struct{ label, view string }

type scriptCluster interface {
	kube.API
	kube.Clock
}

type scriptStage struct {
	scriptCluster
	kube.Machines
	name string
	// pause returns when the checkpoint has been dealt with.
	pause func(label string)
	// order, once a script asks for it, lists the creations and deletions of its pods.
	order []string
	err   error
}

const (
	scriptSettle   = 90 * time.Second
	scriptPatience = 100 * time.Second
	scriptHold     = time.Second
)

var scriptTiming = kube.Timing{PodStart: 300 * time.Millisecond, PodRun: 500 * time.Millisecond, PodStop: 300 * time.Millisecond}

func (s *scriptStage) play(st script) {
	s.create("v1 Namespace $", "{}")
	for i := range st.nodes {
		s.addNode(i)
	}
	st.tell(s)
}

func (s *scriptStage) addNode(i int) {
	s.create(fmt.Sprint("v1 Node $-", i), "metadata: {labels: {topology.kubernetes.io/zone: $}}")
}

// simulateScript returns what the simulator shows at each checkpoint.
func simulateScript(ctx context.Context, catalog *sim.Catalog, st script) (seen []scriptCheckpoint, err error) {
	err = sim.Run(ctx, sim.Config{Catalog: catalog, Seed: 1, Timing: scriptTiming}, func(c sim.Cluster) error {
		s := &scriptStage{scriptCluster: c, Machines: c, name: st.name}
		s.pause = func(label string) {
			s.check(c.RunUntil(c.Now().Add(scriptSettle), nil))
			seen = append(seen, scriptCheckpoint{label, s.view()})
		}
		s.play(st)
		return s.err
	})
	return seen, err
}

// scriptRun is a script under way on the real control plane.
type scriptRun struct {
	*scriptStage
	next           func() (string, bool)
	want, seen     []scriptCheckpoint
	label          string
	began, matched time.Time
}

// step reports whether the script goes on. It ends at the first checkpoint that differs.
func (r *scriptRun) step() bool {
	if r.label == "" {
		r.label, _ = r.next()
		r.began, r.matched = r.Now(), time.Time{}
		return r.label != "" && r.err == nil
	}
	now := scriptCheckpoint{r.label, r.view()}
	switch same := now == r.want[len(r.seen)]; {
	case !same && r.Now().Sub(r.began) > scriptPatience:
		r.seen = append(r.seen, now)
		return false
	case !same:
		r.matched = time.Time{}
	case r.matched.IsZero():
		r.matched = r.Now()
	case r.Now().Sub(r.matched) >= scriptHold:
		r.seen, r.label = append(r.seen, now), ""
	}
	return true
}

func enactScripts(ctx context.Context, scripts []script, want map[string][]scriptCheckpoint) (runs map[string]*scriptRun, err error) {
	plane, err := controlplane.Start(ctx, controlplane.Options{
		ControllerManager: true, Scheduler: true, ServiceAccounts: true,
		ControllerManagerFlags: map[string]string{"pvclaimbinder-sync-period": "2s", "horizontal-pod-autoscaler-sync-period": "2s"},
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	api, err := live.Connect(ctx, plane.Config, scheme.Scheme, 1)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	var failure error
	machines := sim.StartKubelets(api, api, sim.KubeletConfig{Timing: scriptTiming, Fail: func(err error) { failure = err }})

	runs = map[string]*scriptRun{}
	var going []*scriptRun
	for _, st := range scripts {
		r := &scriptRun{scriptStage: &scriptStage{scriptCluster: api, Machines: machines, name: st.name}, want: want[st.name]}
		var stop func()
		r.next, stop = iter.Pull(func(yield func(string) bool) {
			r.pause = func(label string) {
				if !yield(label) {
					r.err = cmp.Or(r.err, errScriptCut)
				}
			}
			r.play(st)
		})
		defer stop()
		runs[st.name], going = r, append(going, r)
	}
	for len(going) > 0 && failure == nil {
		going = slices.DeleteFunc(going, func(r *scriptRun) bool { return !r.step() })
		failure = cmp.Or(api.RunUntil(api.Now().Add(250*time.Millisecond), nil), failure)
	}
	return runs, failure
}

var errScriptCut = errors.New("the script ended at a difference")

func (s *scriptStage) check(err error) { s.err = cmp.Or(s.err, err) }

// expand puts the script's name for each $.
func (s *scriptStage) expand(text string) string { return strings.ReplaceAll(text, "$", s.name) }

// request reads "<apiVersion> <kind> <name>".
func (s *scriptStage) request(verb kube.Verb, object string) *kube.Request {
	words := strings.Fields(s.expand(object))
	r := &kube.Request{Verb: verb, Kind: schema.FromAPIVersionAndKind(words[0], words[1]), Namespace: s.name, Name: words[2]}
	if strings.HasPrefix(r.Name, s.name) {
		r.Namespace = ""
	}
	return r
}

func (s *scriptStage) do(r *kube.Request) {
	if s.err == nil {
		_, s.err = s.Do(r)
	}
}

// create makes an object, which is cluster-scoped if its name starts with the script's.
func (s *scriptStage) create(object, body string) {
	r, obj := s.request(kube.Create, object), &unstructured.Unstructured{}
	s.check(yaml.Unmarshal([]byte(s.expand(body)), &obj.Object))
	obj.SetGroupVersionKind(r.Kind)
	obj.SetNamespace(r.Namespace)
	obj.SetName(r.Name)
	r.Object = obj
	s.do(r)
}

func (s *scriptStage) patch(object, patch string) {
	r := s.request(kube.Patch, object)
	data, err := yaml.YAMLToJSON([]byte(s.expand(patch)))
	s.check(err)
	r.PatchType, r.Patch = types.MergePatchType, data
	s.do(r)
}

func (s *scriptStage) remove(object string, policy metav1.DeletionPropagation) {
	r := s.request(kube.Delete, object)
	r.Delete.PropagationPolicy = &policy
	s.do(r)
}

func (s *scriptStage) evict(pod string) {
	r := s.request(kube.Create, "v1 Pod "+pod)
	r.Subresource, r.Object = "eviction", &policyv1.Eviction{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: pod},
	}
	s.do(r)
}

// failImage makes the script's pods of an image fail.
func (s *scriptStage) failImage(image string, mode kube.PodFailure) (heal func()) {
	return s.FailPods(kube.PodFault{Mode: mode, Matches: func(pod *corev1.Pod) bool {
		return pod.Namespace == s.name && pod.Spec.Containers[0].Image == image
	}})
}

// followOrder makes the order in which pods come and go from now on part of the view.
func (s *scriptStage) followOrder() {
	s.Subscribe(func(c *kube.Change) {
		switch {
		case c.Key.Kind != kube.PodKind || c.Key.Namespace != s.name:
		case c.Old == nil:
			s.order = append(s.order, "+"+c.Key.Name)
		case c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil):
			s.order = append(s.order, "-"+c.Key.Name)
		}
	})
}
