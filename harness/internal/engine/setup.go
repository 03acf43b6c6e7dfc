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

// initialObject is an object that exists at time zero.
type initialObject struct {
	object client.Object
	pos    scenario.Pos
	// fromPlugin is set for an object from the plug-in's Objects.
	fromPlugin bool
}

// setUp makes the scenario's objects, starts the controller, and waits for time zero.
func (r *run) setUp() error {
	r.emitCRDs()
	if err := r.loadDump(); err != nil {
		return err
	}
	if r.Subject.Plugin.Packaged != nil {
		return r.setUpPackaged()
	}
	objects := r.initialObjects()
	var admitted []initialObject
	if op := r.Subject.Loaded; len(op.Mutating)+len(op.Validating) > 0 {
		// The operator's webhooks must be up before most objects are created. Only the objects that it may need to start come first.
		for _, o := range objects {
			if !neededToStart(o.object) {
				admitted = append(admitted, o)
			}
		}
		objects = slices.DeleteFunc(objects, func(o initialObject) bool { return !neededToStart(o.object) })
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

func (r *run) initialObjects() []initialObject {
	s := r.Scenario
	var objects []initialObject
	for _, set := range statefulSetsOf(&s.Cluster) {
		objects = append(objects, initialObject{object: set, pos: s.Cluster.Pos})
	}
	if more := r.Subject.Plugin.Objects; more != nil {
		for _, obj := range more(s) {
			objects = append(objects, initialObject{object: obj, pos: s.Pos, fromPlugin: true})
		}
	}
	for i := range s.Cluster.Objects {
		if m := &s.Cluster.Objects[i]; !dump.Holds(&m.Unstructured) {
			objects = append(objects, initialObject{object: &m.Unstructured, pos: m.Pos})
		}
	}
	slices.SortStableFunc(objects, func(a, b initialObject) int { return creationOrder(a.object) - creationOrder(b.object) })
	return objects
}

// isToken reports whether obj is a token Secret, which Kubernetes would delete if it were created before its ServiceAccount.
func isToken(obj client.Object) bool { return obj.GetAnnotations()[corev1.ServiceAccountNameKey] != "" }

// creationOrder sorts objects after those that they depend on, since the files of a folder come in no useful order.
func creationOrder(obj client.Object) int {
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

// create retries after a transient error, such as from a webhook that is not up yet.
func (r *run) create(objects []initialObject) error {
	const maxRetries = 30
	for _, o := range objects {
		err := r.executor.Apply(o.object)
		for tries := 0; fault.IsTransient(err) && tries < maxRetries; tries++ {
			if err := r.cluster.RunUntil(r.cluster.Now().Add(time.Second), nil); err != nil {
				return err
			}
			err = r.executor.Apply(o.object)
		}
		if err != nil {
			return writeError(o.pos, fmt.Sprintf("creating %s", kube.KeyOf(o.object)), err)
		}
	}
	return nil
}
