package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// shutdownTime is how long after a reboot command the machine is still expected to go down.
const shutdownTime = time.Minute

// watchBudgets is BudgetsSurviveReboots: a reboot takes down no ready pod that
// its disruption budget could not spare. The eviction API guards the pods that
// are evicted, and nothing guards those that stay or are simply deleted.
func (t *trackers) watchBudgets(run Run) {
	w := &budgets{run: run, reboots: map[string]*reboot{}, bypassed: map[string]plugin.Finding{}}
	t.onOwnReboot(run, w.rebooted)
	run.OnChange(kube.PodKind, func(c *kube.Change) {
		if c.Actor == kube.ActorController && c.Subresource != "eviction" && kubeobj.BeginsRemoval(c) {
			w.deleted(c.Old.(*corev1.Pod))
		}
	})
	run.OnChange(kube.NodeKind, func(c *kube.Change) {
		if _, after := nodeVersions(c); !isCordoned(after) {
			delete(w.bypassed, c.Key.Name)
		}
	})
	run.OnEvent(func(event kube.Event) {
		if e, ok := event.(*kube.Effect); ok && e.Type == kube.EffectPowerOff && w.reboots[e.Node] != nil {
			w.reboots[e.Node].down = true
		}
	})
}

type budgets struct {
	run Run
	// reboots holds the controller's latest reboot of each node.
	reboots map[string]*reboot
	// bypassed holds, for each cordoned node, a deletion that broke a budget. It is a violation only if a reboot follows.
	bypassed map[string]plugin.Finding
}

type reboot struct {
	at   time.Time
	down bool
	// stale is the readiness that the node's pods showed before the reboot. A pod that still shows it cannot be trusted.
	stale []readiness
}

// serves reports whether a pod counts for its budget, as far as the controller can know.
func (w *budgets) serves(pod *corev1.Pod) bool {
	r := w.reboots[pod.Spec.NodeName]
	stale := r != nil && (r.down || w.run.Now().Sub(r.at) < shutdownTime) && slices.Contains(r.stale, readinessOf(pod))
	return kube.PodServing(pod) && !stale
}

func (w *budgets) rebooted(e *kube.Effect) {
	fresh := &reboot{at: w.run.Now()}
	var judged []kube.Key
	for _, pod := range w.run.PodsOn(e.Node) {
		if kubeobj.IsTiedToNode(pod) || e.Pod != nil && kube.KeyOf(e.Pod) == podKey(pod) {
			continue
		}
		fresh.stale = append(fresh.stale, readinessOf(pod))
		for _, key := range w.budgetsOver(pod) {
			if !slices.Contains(judged, key) {
				judged = append(judged, key)
				w.judge(key, e.Node)
			}
		}
	}
	w.reboots[e.Node] = fresh
	if f, found := w.bypassed[e.Node]; found && !w.waived(w.run, e.Node) {
		w.run.Fail(f)
	}
	delete(w.bypassed, e.Node)
}

func (w *budgets) deleted(pod *corev1.Pod) {
	node := pod.Spec.NodeName
	if kubeobj.IsTiedToNode(pod) || !isCordoned(getNode(w.run, node)) {
		return
	}
	for _, key := range w.budgetsOver(pod) {
		var s shortfall
		if w.run.Blames(func(world kube.Reader) bool {
			s = w.shortfall(world, key, func(p *corev1.Pod) bool { return p.Name == pod.Name })
			return s.breaks() && !w.waived(world, node)
		}) {
			w.bypassed[node] = plugin.Finding{
				Message: fmt.Sprintf("The controller rebooted node %s after deleting %s from it without an eviction, which left %d ready where %s needs %d.",
					node, podKey(pod), s.left, key, s.needed),
				Cause:   "drain bypasses a disruption budget",
				Objects: []kube.Key{key, podKey(pod), nodeKey(node)},
			}
		}
	}
}

// budgetsOver lists the budgets for which a pod counts.
func (w *budgets) budgetsOver(pod *corev1.Pod) (keys []kube.Key) {
	for _, obj := range w.run.List(kube.BudgetKind, pod.Namespace, nil) {
		if w.serves(pod) && kube.Selector(obj.(*policyv1.PodDisruptionBudget).Spec.Selector).Matches(labels.Set(pod.Labels)) {
			keys = append(keys, kube.KeyOf(obj))
		}
	}
	return keys
}

func (w *budgets) waived(world kube.Reader, node string) bool {
	waives := w.run.Operator().Reboots.WaivesBudgets
	return waives != nil && waives(world, node)
}

// shortfall is what a disruption would do to a budget: the pods that it takes down, how many are left, and how many are needed.
type shortfall struct {
	hit          []kube.Key
	left, needed int
}

func (s shortfall) breaks() bool { return len(s.hit) > 0 && s.left < s.needed }

func (w *budgets) shortfall(world kube.Reader, key kube.Key, hits func(*corev1.Pod) bool) (s shortfall) {
	budget, ok := world.Get(key).(*policyv1.PodDisruptionBudget)
	if !ok || budget.Status.ObservedGeneration != budget.Generation {
		return s
	}
	s.needed = int(budget.Status.DesiredHealthy)
	for _, obj := range world.List(kube.PodKind, key.Namespace, kube.Selector(budget.Spec.Selector)) {
		switch pod := obj.(*corev1.Pod); {
		case !w.serves(pod):
		case hits(pod):
			s.hit = append(s.hit, podKey(pod))
		default:
			s.left++
		}
	}
	return s
}

func (w *budgets) judge(key kube.Key, node string) {
	stays := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node && !kubeobj.IsTiedToNode(pod) }
	if w.waived(w.run, node) {
		return
	}
	w.run.Tested()
	if !w.run.Foreseeable(func(world kube.Reader) bool {
		return w.shortfall(world, key, stays).breaks() && !w.waived(world, node)
	}) {
		return
	}
	s := w.shortfall(w.run, key, stays)
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller rebooted node %s with %s still on it, which leaves %d ready where %s needs %d.",
			node, s.hit[0], s.left, key, s.needed),
		Cause:   "reboot breaks a disruption budget",
		Objects: []kube.Key{key, s.hit[0], nodeKey(node)},
	})
}
