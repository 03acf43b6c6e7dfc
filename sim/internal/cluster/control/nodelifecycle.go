package control

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// A node becomes Unknown when a check, every monitorPeriod, finds its last heartbeat to be gracePeriod old.
	gracePeriod   = 50 * time.Second
	monitorPeriod = 5 * time.Second
)

// nodeLifecycle notices nodes that stop reporting, and taints nodes by their conditions.
type nodeLifecycle struct {
	model.Actor
	queue *model.Queue[string]
	// lostAt is when each silent node will be marked Unknown.
	lostAt map[string]time.Time
	zones
}

func startNodeLifecycle(env *model.Env) *nodeLifecycle {
	l := &nodeLifecycle{Actor: env.As("node-controller"), lostAt: map[string]time.Time{}}
	l.queue = model.NewQueue(l.Actor, l.sync)
	model.Watch(env, model.Node, func(before, node *corev1.Node) {
		for _, name := range l.recount(before, node) {
			l.queue.Add(name)
		}
		if node != nil && (isUnready(node) || !slices.EqualFunc(node.Spec.Taints, l.taints(node, false), sameTaint)) {
			l.queue.Add(node.Name)
		} else if node != nil {
			l.queue.At(node.Name, l.lostAt[node.Name])
		}
	})
	return l
}

func (l *nodeLifecycle) heartbeats(node string, beating bool) {
	if beating {
		delete(l.lostAt, node)
		return
	}
	r := l.Rand(l.Name + "/" + node)
	l.lostAt[node] = l.Now().Add(gracePeriod - time.Duration(r.Int64N(int64(kube.HeartbeatPeriod))) + time.Duration(r.Int64N(int64(monitorPeriod))))
	l.queue.At(node, l.lostAt[node])
}

func isUnready(node *corev1.Node) bool {
	ready := model.NodeStatus(node, corev1.NodeReady)
	return ready == corev1.ConditionFalse || ready == corev1.ConditionUnknown
}

func (l *nodeLifecycle) sync(name string) error {
	node := model.Get[*corev1.Node](l.Env, model.Node, "", name)
	if node == nil {
		return nil
	}
	if at, silent := l.lostAt[name]; silent && at.After(l.Now()) {
		l.queue.At(name, at)
	} else if silent && model.NodeStatus(node, corev1.NodeReady) != corev1.ConditionUnknown {
		return l.markUnknown(node)
	}
	evict := false
	if isUnready(node) {
		var retry time.Time
		evict, retry = l.mayEvict(node, l.Now())
		l.queue.At(name, retry)
	}
	taints := l.taints(node, evict)
	if slices.EqualFunc(node.Spec.Taints, taints, sameTaint) {
		return nil
	}
	tainted := *node
	tainted.Spec.Taints = taints
	_, err := l.Update(&tainted, "")
	return err
}

func (l *nodeLifecycle) markUnknown(stored *corev1.Node) error {
	node, now := *stored, l.Timestamp()
	node.Status.Conditions = slices.Clone(node.Status.Conditions)
	for i := range node.Status.Conditions {
		switch c := &node.Status.Conditions[i]; c.Type {
		case corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure:
			c.Status, c.LastTransitionTime = corev1.ConditionUnknown, now
			c.Reason, c.Message = "NodeStatusUnknown", "Kubelet stopped posting node status."
		}
	}
	if err := l.UpdateStatus(&node); err != nil {
		return err
	}
	// The real controller marks pods as not ready only if the node was Ready until now.
	if model.NodeStatus(stored, corev1.NodeReady) != corev1.ConditionTrue {
		return nil
	}
	for _, pod := range l.PodsOn(node.Name) {
		if kube.PodReady(pod) {
			unready := model.WithCondition(pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}, now)
			if err := l.UpdateStatus(unready); err != nil {
				return err
			}
		}
	}
	return nil
}

func sameTaint(a, b corev1.Taint) bool { return a.MatchTaint(&b) }

// taints returns what a node's taints should be. Those that are not this
// controller's, or are right already, stay as they are.
func (l *nodeLifecycle) taints(node *corev1.Node, evict bool) []corev1.Taint {
	ready := model.NodeStatus(node, corev1.NodeReady)
	if ready == "" {
		return node.Spec.Taints
	}
	has := func(t corev1.NodeConditionType) bool { return model.NodeStatus(node, t) == corev1.ConditionTrue }
	taints := node.Spec.Taints
	for _, rule := range [...]struct {
		key    string
		effect corev1.TaintEffect
		wanted bool
	}{
		{corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable},
		{corev1.TaintNodeNotReady, corev1.TaintEffectNoSchedule, ready == corev1.ConditionFalse},
		{corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule, ready == corev1.ConditionUnknown},
		{corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule, has(corev1.NodeMemoryPressure)},
		{corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule, has(corev1.NodeDiskPressure)},
		{corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule, has(corev1.NodePIDPressure)},
		{corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule, has(corev1.NodeNetworkUnavailable)},
		{corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute, evict && ready == corev1.ConditionFalse},
		{corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, evict && ready == corev1.ConditionUnknown},
	} {
		taint := corev1.Taint{Key: rule.key, Effect: rule.effect}
		switch i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return sameTaint(t, taint) }); {
		case rule.wanted && i < 0:
			taint.TimeAdded = new(l.Timestamp())
			taints = append(slices.Clip(taints), taint)
		case !rule.wanted && i >= 0:
			taints = slices.Delete(slices.Clone(taints), i, i+1)
		}
	}
	return taints
}
