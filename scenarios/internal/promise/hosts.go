package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// silenceTime is how long a machine is off before its Lease tells.
const silenceTime = 20 * time.Second

// watchHosts is NodeQuorumSafety: no machine is rebooted, or has its services restarted, while
// a quorum of nodes cannot spare it. It goes by what the machines do, and not by what their Nodes say.
func watchHosts(run *observer) {
	// off is since when each machine has been down, and struck until when its member is down although it runs.
	off, struck := map[string]time.Time{}, map[string]time.Time{}
	var redefined time.Time
	skewed := skewsClocks(run)
	on(run, quorumKind, func(c *kube.Change, _, _ *v1alpha1.Quorum) {
		if !own(c) {
			redefined = run.Now()
		}
	})
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		if after == nil {
			delete(off, c.Key.Name)
			delete(struck, c.Key.Name)
		}
		if !own(c) && !diffOf(run, c).sameLabels {
			redefined = run.Now()
		}
	})
	down := func(pod *corev1.Pod) bool {
		since, isOff := off[pod.Spec.NodeName]
		return run.Now().Before(struck[pod.Spec.NodeName]) || isOff && run.Now().Sub(since) > silenceTime+checkAge
	}
	onEvent(run, func(e *kube.Effect) {
		by, _ := e.Pod.(*corev1.Pod)
		switch {
		case e.Type == kube.EffectPowerOff || e.Type == kube.EffectPause:
			if _, already := off[e.Node]; !already {
				off[e.Node] = e.At
			}
		case e.Type == kube.EffectPowerOn:
			// After an outage that the API has shown, a member gets a minute to rejoin. A wrong clock can cut that short.
			if delete(struck, e.Node); !kube.NodeReady(getNode(run, e.Node)) && !skewed {
				struck[e.Node] = e.At.Add(blip - checkAge)
			}
			fallthrough
		case e.Type == kube.EffectResume:
			delete(off, e.Node)
		case stageOf(by) != "" && (e.Type == kube.EffectReboot || e.Type == kube.EffectRestartService):
			if e.At.Sub(redefined) > checkAge {
				judgeHost(run, e, down)
			}
			if struck[e.Node] = e.At.Add(serviceOutage); e.Type == kube.EffectReboot {
				struck[e.Node] = e.At.Add(slowShutdown - margin)
			}
		}
	})
}

func judgeHost(run *observer, e *kube.Effect, down func(*corev1.Pod) bool) {
	here := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == e.Node }
	for _, q := range quorumsIn(run, "") {
		if q.Spec.NodeSelector == nil {
			continue
		}
		members := membersOf(run, q)
		if !slices.ContainsFunc(members, here) {
			continue
		}
		run.Tested()
		needed := required(q, members)
		if left := countFunc(members, func(pod *corev1.Pod) bool { return !here(pod) && !down(pod) }); left < needed {
			what, _ := describe(e)
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller %s node %s, which leaves quorum %s/%s with %d running nodes where it needs %d.", what, e.Node, q.Namespace, q.Name, left, needed),
				Cause:   "interrupted a node without a quorum to spare", Objects: []kube.Key{nodeKey(e.Node), kube.KeyOf(q)},
			})
		}
	}
}
