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

// silence is two renewals of a node's Lease. Kubernetes itself waits for up to a minute.
const silence = 20 * time.Second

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

// whyDown says why a quorum cannot count on a member, or is empty if it can.
func (j *judge) whyDown(pod *corev1.Pod) string {
	if why := j.whyUnsound(pod); why != "" {
		return why
	}
	return on(pod, j.peer(pod.Spec.NodeName).announced())
}

// whyUnsound says why a pod may not be serving, now or under the operator's own work on its node.
func (j *judge) whyUnsound(pod *corev1.Pod) string {
	if !kube.Serving(pod) || pod.Spec.NodeName == "" {
		return "is not ready"
	}
	p := j.peer(pod.Spec.NodeName)
	switch why := cmp.Or(j.whyOff(p), p.workedOn()); {
	case why != "":
		return on(pod, why)
	// No probe says when a member that runs outside any pod has rejoined its peers.
	case strings.HasPrefix(pod.Name, hostPrefix) && j.justBack(p):
		return "has been back for less than a minute"
	case p.Work == nil:
		return ""
	case j.Now.Before(p.Work.ShakenUntil):
		return on(pod, "has only just been interrupted")
	case slices.ContainsFunc(p.Work.Members, func(m nodestate.Member) bool { return Stale(m, pod) }):
		return "has not been ready since its restart"
	}
	return ""
}

func on(pod *corev1.Pod, why string) string {
	if why == "" {
		return ""
	}
	return "is on node " + pod.Spec.NodeName + ", which " + why
}

// whyOff says how a machine is gone or going, whatever its pods' status shows.
func (j *judge) whyOff(p Peer) string {
	switch {
	case p.Node == nil:
		return "is gone"
	case !kube.NodeReady(p.Node):
		return "is not Ready"
	case p.Heartbeat.IsZero():
		return "has no Lease"
	case j.Now.Sub(p.Heartbeat) > silence:
		return "has missed its heartbeats"
	}
	return kube.Doomed(p.Node)
}

func (p Peer) workedOn() string {
	if p.Unreadable || (p.Work != nil && p.Work.Announced) {
		return "is being worked on"
	}
	return ""
}

// announced says how anyone has given notice that they will take a node down.
func (p Peer) announced() string {
	switch {
	case p.Node == nil:
		return ""
	case p.Node.Spec.Unschedulable:
		return "is cordoned"
	}
	return cmp.Or(kube.Doomed(p.Node), p.workedOn())
}
