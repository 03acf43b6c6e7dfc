package fault

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) failPods(p *scenario.FailPods) (err error) {
	selector, which := labels.Everything(), "pods"
	if p.Selector != nil {
		if selector, err = metav1.LabelSelectorAsSelector(p.Selector); err != nil {
			return err
		}
	}
	for _, limit := range [][2]string{{" with ", selector.String()}, {" of image ", p.Image}, {" in ", p.Namespace}, {" on ", p.Node}} {
		if limit[1] != "" {
			which += limit[0] + limit[1]
		}
	}
	how := string(p.Mode)
	if p.ExitCode != 0 {
		how += " " + strconv.Itoa(p.ExitCode)
	}
	if p.Delay != 0 {
		how += " by " + p.Delay.String()
	}
	f := a.begin(kube.Fault{Node: p.Node, Kind: kube.PodKind, Object: kube.Key{Kind: kube.PodKind, Namespace: p.Namespace}}, "%s fail (%s) %s", which, how, lasting(p.For))
	hasImage := func(c corev1.Container) bool { return c.Image == p.Image }
	f.undoAfter(p.For, a.cluster.FailPods(kube.PodFault{Mode: p.Mode, ExitCode: int32(p.ExitCode), Delay: p.Delay, OnEffect: f.takeEffect, Matches: func(pod *corev1.Pod) bool {
		return (p.Namespace == "" || pod.Namespace == p.Namespace) &&
			(p.Node == "" || pod.Spec.NodeName == p.Node) &&
			(p.Image == "" || slices.ContainsFunc(pod.Spec.Containers, hasImage) || slices.ContainsFunc(pod.Spec.InitContainers, hasImage)) &&
			selector.Matches(labels.Set(pod.Labels))
	}}))
	return nil
}
