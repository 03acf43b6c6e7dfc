package quorum

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// maxHeartbeatAge is two renewals of a node's Lease. Kubernetes itself waits for up to a minute.
const maxHeartbeatAge = 20 * time.Second

// countElsewhere counts the available pods on other nodes, up to enough, and describes a few that are not.
func (j *judge) countElsewhere(all []*corev1.Pod, enough int, whyDown func(*corev1.Pod) string) (available int, down string) {
	var reasons []string
	for _, pod := range all {
		if available >= enough {
			break
		}
		if pod.Spec.NodeName == j.node {
			continue
		}
		if why := whyDown(pod); why == "" {
			available++
		} else {
			reasons = append(reasons, pod.Name+" "+why)
		}
	}
	if len(reasons) > 0 {
		down = " (" + strings.Join(reasons[:min(len(reasons), 3)], ", ") + ")"
	}
	return available, down
}

// whyNotCounted says why a quorum cannot count on a member, or is empty if it can.
func (j *judge) whyNotCounted(pod *corev1.Pod) string {
	if why := j.whyNotServing(pod); why != "" {
		return why
	}
	return onNode(pod, j.peer(pod.Spec.NodeName).takedownNotice())
}

// whyNotServing says why a pod may not be serving, now or under the operator's own work on its node.
func (j *judge) whyNotServing(pod *corev1.Pod) string {
	if !kube.Serving(pod) || pod.Spec.NodeName == "" {
		return "is not ready"
	}
	p := j.peer(pod.Spec.NodeName)
	switch why := cmp.Or(j.whyNodeDown(p), p.workedOn()); {
	case why != "":
		return onNode(pod, why)
	// No probe says when a member that runs outside any pod has rejoined its peers.
	case strings.HasPrefix(pod.Name, hostPrefix) && j.justBack(p):
		return "has been back for less than a minute"
	case p.Work == nil:
		return ""
	case j.Now.Before(p.Work.ReadinessStaleUntil):
		return onNode(pod, "has only just been rebooted or had something restarted")
	case slices.ContainsFunc(p.Work.Members, func(m nodestate.Member) bool { return StatusPredatesRestart(m, pod) }):
		return "has not been ready since its restart"
	}
	return ""
}

func onNode(pod *corev1.Pod, why string) string {
	if why == "" {
		return ""
	}
	return "is on node " + pod.Spec.NodeName + ", which " + why
}

// whyNodeDown says why a node is down or about to go down, whatever its pods' status shows.
func (j *judge) whyNodeDown(p Peer) string {
	switch {
	case p.Node == nil:
		return "is gone"
	case !kube.NodeReady(p.Node):
		return "is not Ready"
	case p.Heartbeat.IsZero():
		return "has no Lease"
	case j.Now.Sub(p.Heartbeat) > maxHeartbeatAge:
		return "has missed its heartbeats"
	}
	return kube.TakedownNotice(p.Node)
}

func (p Peer) workedOn() string {
	if p.Unreadable || (p.Work != nil && p.Work.Cordoned) {
		return "is being worked on"
	}
	return ""
}

// takedownNotice says how anyone has given notice that they will take a node down.
func (p Peer) takedownNotice() string {
	switch {
	case p.Node == nil:
		return ""
	case p.Node.Spec.Unschedulable:
		return "is cordoned"
	}
	return cmp.Or(kube.TakedownNotice(p.Node), p.workedOn())
}
