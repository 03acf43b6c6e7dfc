package control

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/internal/quota"
	"github.com/quorate-dev/quorate/sim/kube"
)

// quotas counts what each ResourceQuota covers. Admission adds the usage of
// new objects, and this controller subtracts what has gone.
type quotas struct {
	model.Actor
	queue *model.Queue[string]
	// inNamespace counts the quotas of each namespace that has any.
	inNamespace map[string]int
}

func startQuotas(env *model.Env) {
	q := &quotas{Actor: env.As("resourcequota-controller"), inNamespace: map[string]int{}}
	q.queue = model.NewQueue(q.Actor, q.sync)
	model.Watch(env, quota.Kind, func(before, after *corev1.ResourceQuota) {
		if before == nil {
			q.inNamespace[after.Namespace]++
			// The quota must be in force before a workload that was created with it makes a pod, whatever the seed.
			q.queue.After(after.Namespace, model.Latency/4)
		} else if after == nil {
			q.inNamespace[before.Namespace]--
		}
	})
	// A quota refuses the objects of a new kind until it has counted them.
	env.WatchKind(kube.DefinitionKind.WithVersion("v1"), func(*kube.Change) {
		for _, obj := range env.List(quota.Kind.GroupKind(), "", nil) {
			q.queue.After(obj.GetNamespace(), model.Latency/4)
		}
	})
	env.WatchAll(func(c *kube.Change) {
		if len(q.inNamespace) > 0 && q.inNamespace[c.Key.Namespace] > 0 && c.Actor != q.Name && movesUsage(c) {
			q.queue.Add(c.Key.Namespace)
		}
	})
}

func movesUsage(c *kube.Change) bool {
	if c.Old == nil || c.New == nil {
		return true
	}
	if pod, ok := c.New.(*corev1.Pod); ok {
		return pod.DeletionTimestamp != nil || kube.HasEnded(pod) || pod.Generation != c.Old.GetGeneration()
	}
	return quota.Grows(c.New) || c.Key.Kind == quota.Kind.GroupKind()
}

func (q *quotas) sync(namespace string) error {
	for _, obj := range q.List(quota.Kind.GroupKind(), namespace, nil) {
		counted := *obj.(*corev1.ResourceQuota)
		used, err := q.count(&counted)
		if err != nil {
			return err
		}
		counted.Status = corev1.ResourceQuotaStatus{Hard: counted.Spec.Hard, Used: used}
		if err := q.UpdateStatus(&counted); err != nil {
			return err
		}
	}
	return nil
}

func (q *quotas) count(of *corev1.ResourceQuota) (corev1.ResourceList, error) {
	used := corev1.ResourceList{}
	for _, kind := range q.Kinds() {
		mapping, err := q.Mapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return nil, err
		}
		counted := mapping.Resource.GroupResource()
		names := quota.Tracked(of.Spec.Hard, counted)
		if len(names) == 0 {
			continue
		}
		for _, name := range names {
			used[name] = resource.Quantity{Format: resource.DecimalSI}
		}
		for _, obj := range q.List(kind.GroupKind(), of.Namespace, nil) {
			if !quota.Covers(of, obj) {
				continue
			}
			usage := quota.Usage(obj, counted, q.Now())
			for _, name := range names {
				quota.Add(used, name, usage[name])
			}
			if pod, ok := obj.(*corev1.Pod); ok && !quota.CountedUntil(pod).Before(q.Now()) {
				q.queue.At(of.Namespace, quota.CountedUntil(pod).Add(time.Second))
			}
		}
	}
	return used, nil
}
