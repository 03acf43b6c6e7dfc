package engine

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/fault"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// initial is an object that exists at time zero.
type initial struct {
	object client.Object
	pos    scenario.Pos
	// fromPlugin is set for one of the operator's Objects.
	fromPlugin bool
}

// setUp makes the scenario's objects, starts the controller, and waits for time zero.
func (r *run) setUp() error {
	r.showDefinitions()
	if err := r.loadDump(); err != nil {
		return err
	}
	if r.Subject.Plugin.Packaged != nil {
		return r.setUpPackaged()
	}
	objects := r.initialObjects()
	var admitted []initial
	if op := r.Subject.Loaded; len(op.Mutating)+len(op.Validating) > 0 {
		// Its webhooks must be up to see the rest, but it may need these to start.
		for _, o := range objects {
			if !neededToStart(o.object) {
				admitted = append(admitted, o)
			}
		}
		objects = slices.DeleteFunc(objects, func(o initial) bool { return !neededToStart(o.object) })
	}
	if err := r.create(objects); err != nil {
		return err
	}
	if err := r.settle(r.WarmUp); err != nil {
		return err
	}
	r.cluster.Start(0)
	if err := r.settle(0); err != nil || len(admitted) == 0 {
		return err
	}
	if err := r.create(admitted); err != nil {
		return err
	}
	return r.settle(0)
}

func (r *run) initialObjects() []initial {
	s := r.Scenario
	var objects []initial
	for _, set := range statefulSetsOf(&s.Cluster) {
		objects = append(objects, initial{object: set, pos: s.Cluster.Pos})
	}
	if more := r.Subject.Plugin.Objects; more != nil {
		for _, obj := range more(s) {
			objects = append(objects, initial{object: obj, pos: s.Pos, fromPlugin: true})
		}
	}
	for i := range s.Cluster.Objects {
		if m := &s.Cluster.Objects[i]; !dump.Holds(&m.Unstructured) {
			objects = append(objects, initial{object: &m.Unstructured, pos: m.Pos})
		}
	}
	slices.SortStableFunc(objects, func(a, b initial) int { return rank(a.object) - rank(b.object) })
	return objects
}

// isToken picks a Secret that Kubernetes would delete if it came before its ServiceAccount.
func isToken(obj client.Object) bool { return obj.GetAnnotations()[corev1.ServiceAccountNameKey] != "" }

// rank puts what a server would refuse after what it needs, since a folder's files come in no useful order.
func rank(obj client.Object) int {
	if kube.KeyOf(obj).Kind == kube.DefinitionKind {
		return -1
	}
	if u, ok := obj.(*unstructured.Unstructured); ok && kube.KeyOf(u).Kind == kube.PodKind {
		spec, _ := u.Object["spec"].(map[string]any)
		for _, reference := range []string{"serviceAccountName", "serviceAccount", "runtimeClassName", "priorityClassName"} {
			if spec[reference] != nil {
				return 1
			}
		}
	}
	return 0
}

func neededToStart(obj client.Object) bool {
	if isToken(obj) {
		return false
	}
	switch obj.(type) {
	case *corev1.Namespace, *corev1.ConfigMap, *corev1.Secret:
		return true
	}
	kind := kube.KeyOf(obj).Kind
	return kind == kube.NamespaceKind || kind == kube.ConfigMapKind || kind == kube.SecretKind || kind == kube.DefinitionKind
}

// create repeats what is refused for the moment, as by a webhook that is not up yet.
func (r *run) create(objects []initial) error {
	const patience = 30
	for _, o := range objects {
		err := r.stage.Apply(o.object)
		for tries := 0; fault.IsTransient(err) && tries < patience; tries++ {
			if err := r.cluster.RunUntil(r.cluster.Now().Add(time.Second), nil); err != nil {
				return err
			}
			err = r.stage.Apply(o.object)
		}
		if err != nil {
			return blame(o.pos, fmt.Sprintf("creating %s", kube.KeyOf(o.object)), err)
		}
	}
	return nil
}
