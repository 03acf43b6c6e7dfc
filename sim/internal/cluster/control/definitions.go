package control

import (
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// definitions deletes the instances of a deleted CRD, and then removes the CRD's finalizer.
type definitions struct {
	model.Actor
	queue *model.Queue[string]
	// terminating holds the name of each such CRD, by its kind.
	terminating map[schema.GroupKind]string
}

func startDefinitions(env *model.Env) {
	d := &definitions{Actor: env.As("crd-finalizer"), terminating: map[schema.GroupKind]string{}}
	d.queue = model.NewQueue(d.Actor, d.sync)
	model.Watch(env, kube.DefinitionKind.WithVersion("v1"), func(before, crd *apiextensionsv1.CustomResourceDefinition) {
		if crd == nil {
			delete(d.terminating, kube.DefinedBy(before).GroupKind())
		} else if crd.DeletionTimestamp != nil {
			d.terminating[kube.DefinedBy(crd).GroupKind()] = crd.Name
			d.queue.Add(crd.Name)
		}
	})
	env.WatchAll(func(c *kube.Change) {
		if c.New == nil && d.terminating[c.Key.Kind] != "" {
			d.queue.After(d.terminating[c.Key.Kind], time.Second)
		}
	})
}

func (d *definitions) sync(name string) error {
	crd := model.Get[*apiextensionsv1.CustomResourceDefinition](d.Env, kube.DefinitionKind.WithVersion("v1"), "", name)
	if crd == nil || crd.DeletionTimestamp == nil || !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		return nil
	}
	instances := d.List(kube.DefinedBy(crd).GroupKind(), "", nil)
	if len(instances) == 0 {
		return d.RemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	for _, obj := range instances {
		if err := d.Delete(obj); err != nil {
			return err
		}
	}
	return nil
}
