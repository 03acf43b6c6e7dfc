package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// shutdownTime is how long a reboot that has yet to take its machine down is expected to.
const shutdownTime = time.Minute

// watchBudgets is BudgetsSurviveReboots: a reboot takes down no ready pod that
// its disruption budget could not spare. The eviction API guards the pods that
// leave a node, and nothing guards those that stay.
func watchBudgets(run Run) {
	w := &budgets{run: run, reboots: map[string]*reboot{}}
	run.OnEvent(func(event kube.Event) {
		switch e, ok := event.(*kube.Effect); {
		case !ok:
		case e.Type == kube.EffectReboot:
			w.rebooted(e)
		case e.Type == kube.EffectPowerOff && w.reboots[e.Node] != nil:
			w.reboots[e.Node].down = true
		}
	})
}

type budgets struct {
	run Run
	// reboots holds the controller's last of each node.
	reboots map[string]*reboot
}

type reboot struct {
	at   time.Time
	down bool
	// hit is the readiness that its pods showed before it, which means nothing since.
	hit []readiness
}

// drainable reports whether a drain could have moved a pod.
func drainable(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return !mirror && daemonSetOf(pod) == ""
}

// serves reports whether a pod counts for its budget, as far as the controller can know.
func (w *budgets) serves(pod *corev1.Pod) bool {
	r := w.reboots[pod.Spec.NodeName]
	stale := r != nil && (r.down || w.run.Now().Sub(r.at) < shutdownTime) && slices.Contains(r.hit, readinessOf(pod))
	return countsAsHealthy(pod) && !stale
}

func (w *budgets) rebooted(e *kube.Effect) {
	fresh := &reboot{at: w.run.Now()}
	var judged []kube.Key
	for _, pod := range w.run.PodsOn(e.Node) {
		if !drainable(pod) || e.Pod != nil && kube.KeyOf(e.Pod) == podKey(pod) {
			continue
		}
		fresh.hit = append(fresh.hit, readinessOf(pod))
		for _, obj := range w.run.List(kube.BudgetKind, pod.Namespace, nil) {
			key := kube.KeyOf(obj)
			if w.serves(pod) && !slices.Contains(judged, key) && coverOf(obj.(*policyv1.PodDisruptionBudget)).Matches(labels.Set(pod.Labels)) {
				judged = append(judged, key)
				w.judge(key, e.Node)
			}
		}
	}
	w.reboots[e.Node] = fresh
}

func coverOf(budget *policyv1.PodDisruptionBudget) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// shortfall is a budget as a reboot would leave it.
type shortfall struct {
	hit          []kube.Key
	left, needed int
}

func (w *budgets) shortfall(world kube.Reader, key kube.Key, node string) (s shortfall) {
	budget, ok := world.Get(key).(*policyv1.PodDisruptionBudget)
	if !ok || budget.Status.ObservedGeneration != budget.Generation {
		return s
	}
	s.needed = int(budget.Status.DesiredHealthy)
	for _, obj := range world.List(kube.PodKind, key.Namespace, coverOf(budget)) {
		switch pod := obj.(*corev1.Pod); {
		case !w.serves(pod):
		case pod.Spec.NodeName == node && drainable(pod):
			s.hit = append(s.hit, podKey(pod))
		default:
			s.left++
		}
	}
	return s
}

func (w *budgets) judge(key kube.Key, node string) {
	waives := w.run.Operator().Reboots.WaivesBudgets
	waived := func(world kube.Reader) bool { return waives != nil && waives(world, node) }
	if waived(w.run) {
		return
	}
	w.run.Tested()
	if !w.run.Foreseeable(func(world kube.Reader) bool {
		s := w.shortfall(world, key, node)
		return len(s.hit) > 0 && s.left < s.needed && !waived(world)
	}) {
		return
	}
	s := w.shortfall(w.run, key, node)
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller rebooted node %s with %s still on it, which leaves %d ready where %s needs %d.",
			node, s.hit[0], s.left, key, s.needed),
		Cause:   "reboot breaks a disruption budget",
		Objects: []kube.Key{key, s.hit[0], {Kind: kube.NodeKind, Name: node}},
	})
}
