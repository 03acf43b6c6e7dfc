package workload

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const templateGenerationLabel = "pod-template-generation"

type daemonSets struct {
	history[*appsv1.DaemonSet]
}

func startDaemonSets(env *model.Env) {
	d := &daemonSets{}
	d.hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey
	d.controller = newController[*corev1.Pod](env.As("daemonset-controller"), model.DaemonSet, model.Pod,
		func(set *appsv1.DaemonSet) *metav1.LabelSelector { return set.Spec.Selector }, d.sync)
	model.Watch(env, model.Node, func(before, node *corev1.Node) {
		if before != nil && node != nil && maps.Equal(before.Labels, node.Labels) && slices.Equal(before.Spec.Taints, node.Spec.Taints) {
			return
		}
		for _, obj := range env.List(model.DaemonSet.GroupKind(), "", nil) {
			// As in the real controller, a taint that requires no action does not update the status.
			rules := rulesOf(obj.(*appsv1.DaemonSet))
			if was, is := rules.on(before), rules.on(node); is.start && !was.start || is.stay != was.stay {
				d.add(model.NameOf(obj), obj.GetUID())
			}
		}
	})
}

// daemonPass is one sync of one DaemonSet.
type daemonPass struct {
	*daemonSets
	set                *appsv1.DaemonSet
	rules              daemonRules
	hash               string
	daemonNodes        []daemonNode
	surge, unavailable int32
}

// daemonNode is a node, with the daemon's pods on it that are not terminating.
type daemonNode struct {
	node string
	nodeFit
	current, outdated *corev1.Pod
	// occupied is set while it has any pod of the daemon's, terminating or not.
	occupied bool
}

func (d *daemonSets) sync(set *appsv1.DaemonSet) error {
	pods := d.children(set)
	if set.DeletionTimestamp != nil {
		return nil
	}
	revision, err := d.current(set, &set.Spec.Template, d.knownHash(set, pods))
	if err != nil {
		return err
	}
	p := &daemonPass{daemonSets: d, set: set, rules: rulesOf(set), hash: revision.Labels[d.hashLabel]}
	unwanted := p.assignPods(pods)
	for _, pod := range unwanted {
		err = errors.Join(err, p.Delete(pod))
	}
	return errors.Join(err, p.act(), p.report(), d.trim(set, pods, set.Spec.RevisionHistoryLimit, revision.Name))
}

// knownHash is the hash of the up-to-date pods of a DaemonSet that already has a status when it is first synced.
func (d *daemonSets) knownHash(set *appsv1.DaemonSet, pods []*corev1.Pod) string {
	if _, synced := d.latest[set.UID]; synced || set.Status.ObservedGeneration < set.Generation || set.Status.UpdatedNumberScheduled == 0 || len(pods) == 0 {
		return ""
	}
	newest := slices.MaxFunc(pods, func(a, b *corev1.Pod) int {
		x, y := a.Labels[templateGenerationLabel], b.Labels[templateGenerationLabel]
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	return newest.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
}

// assignPods sorts the pods by node, and returns those that must be deleted.
func (p *daemonPass) assignPods(pods []*corev1.Pod) (unwanted []*corev1.Pod) {
	nodes := p.List(kube.NodeKind, "", nil)
	p.daemonNodes = make([]daemonNode, len(nodes))
	byNode := make(map[string]*daemonNode, len(nodes))
	var desired int32
	for i, node := range nodes {
		p.daemonNodes[i] = daemonNode{node: node.GetName(), nodeFit: p.rules.on(node.(*corev1.Node))}
		byNode[node.GetName()] = &p.daemonNodes[i]
		desired += count(p.daemonNodes[i].start)
	}
	if rolling := p.set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		p.surge, p.unavailable = scaled(rolling.MaxSurge, desired, true), scaled(rolling.MaxUnavailable, desired, true)
	}
	if p.surge == 0 {
		p.unavailable = max(p.unavailable, 1)
	}
	for _, pod := range pods {
		s := byNode[targetOf(pod)]
		if s == nil {
			if pod.Spec.NodeName == "" {
				unwanted = append(unwanted, pod)
			}
			continue
		}
		s.occupied = true
		slot := &s.outdated
		if pod.Labels[p.hashLabel] == p.hash {
			slot = &s.current
		}
		switch {
		case pod.DeletionTimestamp != nil:
		case kube.HasEnded(pod) && s.stay && p.Now().Before(pod.CreationTimestamp.Add(failedPodPause)):
			p.queue.At(model.NameOf(p.set), pod.CreationTimestamp.Add(failedPodPause))
		case !s.stay || kube.HasEnded(pod) || *slot != nil:
			unwanted = append(unwanted, pod)
		default:
			*slot = pod
		}
	}
	return unwanted
}

// failedPodPause keeps a pod that fails at once from being replaced in a tight loop.
const failedPodPause = 10 * time.Second

func (p *daemonPass) isAvailable(pod *corev1.Pod) bool {
	return pod != nil && p.available(p.set, pod, p.set.Spec.MinReadySeconds)
}

func (p *daemonPass) act() (err error) {
	// Only so many nodes may be without an available pod, or have two.
	var busy int32
	var ready []*daemonNode
	rolling := p.set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	for i := range p.daemonNodes {
		switch s := &p.daemonNodes[i]; {
		case !s.start && (!s.occupied || p.surge > 0):
			// Without a surge, a node that takes no new pod still loses its old one.
		case s.current == nil && s.outdated == nil:
			busy += count(p.surge == 0)
			if !s.occupied {
				err = p.createPod(s.node)
			}
		case s.outdated == nil:
			busy += count(p.surge == 0 && !p.isAvailable(s.current))
		case !rolling:
		case s.current != nil:
			if busy++; p.surge == 0 || p.isAvailable(s.current) || !kube.PodReady(s.outdated) {
				err = p.Delete(s.outdated)
			}
		case p.isAvailable(s.outdated):
			ready = append(ready, s)
		default:
			busy++
			err = p.replace(s)
		}
		if err != nil {
			return err
		}
	}
	for _, s := range ready[:max(0, min(len(ready), int(cmp.Or(p.surge, p.unavailable)-busy)))] {
		if err := p.replace(s); err != nil {
			return err
		}
	}
	if rolling && p.surge > 0 {
		return p.dropStranded()
	}
	return nil
}

// dropStranded deletes old pods that no surge can replace, while more pods are available than are wanted.
func (p *daemonPass) dropStranded() error {
	var spare int32
	for i := range p.daemonNodes {
		s := &p.daemonNodes[i]
		spare += count(p.isAvailable(cmp.Or(s.outdated, s.current))) - count(s.start)
	}
	for i := range p.daemonNodes {
		if s := &p.daemonNodes[i]; spare > 0 && !s.start && p.isAvailable(s.outdated) {
			if err := p.Delete(s.outdated); err != nil {
				return err
			}
			spare--
		}
	}
	return nil
}

func (p *daemonPass) replace(s *daemonNode) error {
	if p.surge > 0 {
		return p.createPod(s.node)
	}
	return p.Delete(s.outdated)
}

func (p *daemonPass) createPod(node string) error {
	pod := p.newPod(p.set, &p.set.Spec.Template)
	pod.Labels[p.hashLabel] = p.hash
	pod.Labels[templateGenerationLabel] = cmp.Or(p.set.Annotations[appsv1.DeprecatedTemplateGeneration], "1")
	pod.Spec.Tolerations = tolerationsOf(&pod.Spec)
	pinTo(pod, node)
	return p.makePod(p.set, pod)
}

func (p *daemonPass) report() error {
	old := &p.set.Status
	status := appsv1.DaemonSetStatus{ObservedGeneration: p.set.Generation, CollisionCount: old.CollisionCount, Conditions: old.Conditions}
	for i := range p.daemonNodes {
		s := &p.daemonNodes[i]
		if !s.start {
			status.NumberMisscheduled += count(s.occupied)
			continue
		}
		status.DesiredNumberScheduled++
		status.CurrentNumberScheduled += count(s.occupied)
		if pod := cmp.Or(s.outdated, s.current); pod != nil {
			status.NumberReady += count(kube.PodReady(pod))
			status.NumberAvailable += count(p.isAvailable(pod))
			status.UpdatedNumberScheduled += count(pod == s.current)
		}
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if status.ObservedGeneration == old.ObservedGeneration && status.NumberMisscheduled == old.NumberMisscheduled &&
		status.DesiredNumberScheduled == old.DesiredNumberScheduled && status.CurrentNumberScheduled == old.CurrentNumberScheduled &&
		status.NumberReady == old.NumberReady && status.NumberAvailable == old.NumberAvailable &&
		status.UpdatedNumberScheduled == old.UpdatedNumberScheduled {
		return nil
	}
	set := *p.set
	set.Status = status
	return p.writeStatus(&set)
}
