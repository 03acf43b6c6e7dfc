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

// leaseStaleTime is how long a machine must be off before its Lease shows it.
const leaseStaleTime = 20 * time.Second

// watchNodeQuorums checks NodeQuorumSafety: no machine is rebooted, or has its services restarted, while a
// quorum of nodes cannot spare it. It judges by what the machines do, and not by what their Nodes report.
func watchNodeQuorums(run *observer) {
	// offSince is since when each machine has been off or paused.
	// memberDownUntil is until when a running machine's member counts as down.
	offSince, memberDownUntil := map[string]time.Time{}, map[string]time.Time{}
	var redefined time.Time
	skewed := skewsClocks(run)
	on(run, quorumKind, func(c *kube.Change, _, _ *v1alpha1.Quorum) {
		if !byController(c) {
			redefined = run.Now()
		}
	})
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		if after == nil {
			delete(offSince, c.Key.Name)
			delete(memberDownUntil, c.Key.Name)
		}
		if !byController(c) && !diffOf(run, c).sameLabels {
			redefined = run.Now()
		}
	})
	down := func(pod *corev1.Pod) bool {
		since, isOff := offSince[pod.Spec.NodeName]
		return run.Now().Before(memberDownUntil[pod.Spec.NodeName]) || isOff && run.Now().Sub(since) > leaseStaleTime+maxCheckAge
	}
	onEvent(run, func(e *kube.Effect) {
		by, _ := e.Pod.(*corev1.Pod)
		switch {
		case e.Type == kube.EffectPowerOff || e.Type == kube.EffectPause:
			if _, already := offSince[e.Node]; !already {
				offSince[e.Node] = e.At
			}
		case e.Type == kube.EffectPowerOn:
			// After an outage that showed in the API, a member gets a
			// minute to rejoin. A skewed clock can make core wait less.
			if delete(memberDownUntil, e.Node); !kube.NodeReady(getNode(run, e.Node)) && !skewed {
				memberDownUntil[e.Node] = e.At.Add(minUnreadyTime - maxCheckAge)
			}
			fallthrough
		case e.Type == kube.EffectResume:
			delete(offSince, e.Node)
		case stageOf(by) != "" && (e.Type == kube.EffectReboot || e.Type == kube.EffectRestartService):
			if e.At.Sub(redefined) > maxCheckAge {
				judgeNodeQuorums(run, e, down)
			}
			if memberDownUntil[e.Node] = e.At.Add(serviceOutage); e.Type == kube.EffectReboot {
				memberDownUntil[e.Node] = e.At.Add(slowShutdown - clockMargin)
			}
		}
	})
}

func judgeNodeQuorums(run *observer, e *kube.Effect, down func(*corev1.Pod) bool) {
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
		needed := requiredMembers(q, members)
		if left := countFunc(members, func(pod *corev1.Pod) bool { return !here(pod) && !down(pod) }); left < needed {
			what, _ := describeEffect(e)
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller %s node %s, which leaves quorum %s/%s with %d running nodes where it needs %d.", what, e.Node, q.Namespace, q.Name, left, needed),
				Cause:   "interrupted a node without a quorum to spare", Objects: []kube.Key{nodeKey(e.Node), kube.KeyOf(q)},
			})
		}
	}
}
