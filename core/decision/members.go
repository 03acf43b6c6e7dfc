package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// restartReportDelay is how long a kubelet may take to show that a static pod is being restarted.
	restartReportDelay = 3 * time.Minute
	// minProbeDelay is the least time that a restart of services is given to show in the readiness of pods.
	minProbeDelay = time.Minute
	// maxProbeDelay is the longest such time, whatever the probes say.
	maxProbeDelay = time.Hour
)

// snapshotOf records a pod's present state, so that a later restart can be recognized.
func snapshotOf(pod *corev1.Pod) nodestate.Member {
	return nodestate.Member{Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID, ReadinessChanged: kube.ReadinessChanged(pod), ContainerStarted: kube.LastStarted(pod), Restarts: new(kube.Restarts(pod))}
}

func stayingMember(pod *corev1.Pod) nodestate.Member {
	m := snapshotOf(pod)
	m.StaysOnNode, m.DaemonSet, m.Static = true, kube.DaemonSet(pod), kube.Mirror(pod)
	return m
}

func (t *transition) memberOf(q Quorum, pod *corev1.Pod) nodestate.Member {
	m := snapshotOf(pod)
	if m.Quorum = q.Quorum.Name; !kube.Serving(pod) {
		m.DownSince = t.Now
	}
	return m
}

// membersOf has an entry for each quorum that the pod belongs to.
func (t *transition) membersOf(pod *corev1.Pod) []nodestate.Member {
	var members []nodestate.Member
	for _, q := range t.quorums() {
		if q.Quorum.Namespace == pod.Namespace && q.Pod(pod.Name) != nil {
			members = append(members, t.memberOf(q, pod))
		}
	}
	return members
}

// membersHere lists the members on the node, missing static ones included.
func (t *transition) membersHere() []nodestate.Member {
	var members []nodestate.Member
	for _, q := range t.quorums() {
		for _, pod := range q.Pods {
			if pod.Spec.NodeName == t.Node.Name {
				members = append(members, t.memberOf(q, pod))
			}
		}
		for _, m := range q.Quorum.Status.StaticMembers {
			if m.Node == t.Node.Name && q.Pod(m.Pod) == nil {
				members = append(members, nodestate.Member{Namespace: q.Quorum.Namespace, Quorum: q.Quorum.Name, Pod: m.Pod, DownSince: t.Now})
			}
		}
	}
	return members
}

func (t *transition) isStatic(name string, m nodestate.Member) bool {
	return m.Pod == name+"-"+t.Node.Name
}

// restartedBy lists the members and static pods that an interrupt restarts, or that an installer may restart.
func (t *transition) restartedBy(order *nodestate.Order) []nodestate.Member {
	interrupt := order.Stage == v1alpha1.PodStageInterrupt
	if interrupt && order.Interrupt.Reboot {
		return t.membersHere()
	}
	if len(order.Interrupt.StaticPods) == 0 {
		return nil
	}
	members := t.membersHere()
	for _, m := range t.stayingPods(order) {
		if m.Static {
			members = append(members, m)
		}
	}
	if staged := t.Record.Staged; interrupt && staged != nil {
		members = t.asBeforeInstaller(members, staged.Members)
	}
	var hit []nodestate.Member
	for _, m := range members {
		if slices.ContainsFunc(order.Interrupt.StaticPods, func(name string) bool { return t.isStatic(name, m) }) {
			m.NamedByInterrupt = m.Static
			hit = append(hit, m)
		}
	}
	return hit
}

// asBeforeInstaller puts back the state that pods had before the installer, so that
// a restart by the installer counts as the wanted one.
func (t *transition) asBeforeInstaller(members, before []nodestate.Member) []nodestate.Member {
	for i := range members {
		m := &members[i]
		if j := slices.IndexFunc(before, samePod(*m)); j >= 0 {
			was := &before[j]
			m.UID, m.ReadinessChanged, m.ContainerStarted, m.Restarts, m.DownSince = was.UID, was.ReadinessChanged, was.ContainerStarted, was.Restarts, was.DownSince
		} else if m.Static {
			// It was unready before the installer. The installer may have fixed it, and then no further restart will show.
			m.UncertainUntil = t.Now.Add(restartReportDelay)
		}
	}
	for _, m := range before {
		if m.Static && !slices.ContainsFunc(members, samePod(m)) {
			members = append(members, m)
		}
	}
	return members
}

// guardedStaticPods returns the static pods that an interrupt names and that are members of a quorum.
func (t *transition) guardedStaticPods(plan nodestate.Interrupt) []string {
	var names []string
	for _, name := range plan.StaticPods {
		if slices.ContainsFunc(t.membersHere(), func(m nodestate.Member) bool { return t.isStatic(name, m) }) {
			names = append(names, name)
		}
	}
	return names
}

// stayingPods lists the ready pods that stay on the node and that an order's pod could break by accident. They are static
// pods and DaemonSet pods. A restart of services can affect any pod, so it adds the quorum members.
func (t *transition) stayingPods(order *nodestate.Order) []nodestate.Member {
	var all []nodestate.Member
	for _, pod := range t.pods() {
		if !kube.Serving(pod) {
			continue
		}
		if kube.DaemonSet(pod) != "" || (kube.Mirror(pod) && len(t.membersOf(pod)) == 0) {
			all = append(all, stayingMember(pod))
		}
		if restartsServices(order) {
			for _, m := range t.membersOf(pod) {
				m.StaysOnNode = true
				all = append(all, m)
			}
		}
	}
	return all
}

func restartsServices(order *nodestate.Order) bool {
	return order.Stage == v1alpha1.PodStageInterrupt && len(order.Interrupt.Services) > 0
}

// distrustAfterServiceRestart ignores the readiness of the node's pods until their probes have had time to fail.
func (t *transition) distrustAfterServiceRestart(order *nodestate.Order) {
	if !restartsServices(order) {
		return
	}
	wait := minProbeDelay
	for _, pod := range t.pods() {
		if slices.ContainsFunc(t.Work.Members, func(m nodestate.Member) bool { return m.UID == pod.UID && !m.BelongsToNode() }) {
			for i := range pod.Spec.Containers {
				c := &pod.Spec.Containers[i]
				wait = max(wait, timeToFail(c.ReadinessProbe), timeToFail(c.LivenessProbe))
			}
		}
	}
	t.distrustReadiness(wait)
}

func timeToFail(p *corev1.Probe) time.Duration {
	if p == nil {
		return 0
	}
	seconds := int64(p.FailureThreshold)*int64(max(p.PeriodSeconds, p.TimeoutSeconds)) + int64(p.TimeoutSeconds)
	return time.Duration(min(seconds, int64(maxProbeDelay/time.Second))) * time.Second
}

// distrustReadiness keeps every pod on the node from counting as available for a while.
func (t *transition) distrustReadiness(d time.Duration) {
	if until := t.Now.Add(d); until.After(t.Work.ReadinessStaleUntil) {
		t.Work.ReadinessStaleUntil = until
	}
}

func samePod(a nodestate.Member) func(nodestate.Member) bool {
	return func(b nodestate.Member) bool { return a.Namespace == b.Namespace && a.Pod == b.Pod }
}

func sameMember(a nodestate.Member) func(nodestate.Member) bool {
	return func(b nodestate.Member) bool {
		return a.Namespace == b.Namespace && a.Quorum == b.Quorum && a.DaemonSet == b.DaemonSet && (a.DaemonSet != "" || a.Pod == b.Pod)
	}
}

// trackMembers adds pods that must be ready again before the node frees its slot.
// It keeps any recorded restart that does not show yet.
func (t *transition) trackMembers(members ...nodestate.Member) {
	for _, m := range members {
		i := slices.IndexFunc(t.Work.Members, sameMember(m))
		if i < 0 {
			if t.Record.Unfinished {
				// An installer has run since, and may be why it is down.
				m.DownSince = time.Time{}
			}
			t.Work.Members = append(t.Work.Members, m)
			continue
		}
		known := t.Work.Members[i]
		stays, wasDown := m.StaysOnNode || (known.StaysOnNode && m.UID == known.UID), !m.DownSince.IsZero()
		if !m.Restarted && t.readyFromBeforeRestart(known) {
			m = known
		}
		if m.StaysOnNode, m.DownSince = stays, (time.Time{}); wasDown {
			m.DownSince = known.DownSince
		}
		t.Work.Members[i] = m
	}
}

// restoreNodePods tracks again the DaemonSet and static pods that were recorded when the node was last released unfinished.
func (t *transition) restoreNodePods() {
	for _, m := range t.Record.NodePods {
		if !slices.ContainsFunc(t.Work.Members, sameMember(m)) {
			t.Work.Members = append(t.Work.Members, m)
		}
	}
	t.Record.NodePods = nil
}

// notePossibleRestarts ignores, for a while, the readiness of the members that an order's pod may have restarted.
func (t *transition) notePossibleRestarts(order *nodestate.Order) {
	for _, m := range order.Members {
		m.Restarted, m.UncertainUntil = true, t.Now.Add(restartReportDelay)
		t.trackMembers(m)
		// A replaced manifest makes a new mirror pod. A new container in the old one may be from a crash, with the restart still to show.
		if t.readyAfterRestart(m) && slices.ContainsFunc(t.pods(), func(pod *corev1.Pod) bool { return pod.UID == m.UID }) {
			t.distrustReadiness(restartReportDelay)
		}
	}
}

// expirePossibleRestarts trusts a member's readiness again once a restart would have shown. The
// member stays tracked only if it stays on the node or was already down.
func (t *transition) expirePossibleRestarts() {
	var kept []nodestate.Member
	for _, m := range t.Work.Members {
		if !m.UncertainUntil.IsZero() && (!t.Now.Before(m.UncertainUntil) || m.UncertainUntil.Sub(t.Now) > 2*restartReportDelay) {
			if !m.StaysOnNode && m.DownSince.IsZero() {
				continue
			}
			m.Restarted, m.UncertainUntil = false, time.Time{}
		}
		kept = append(kept, m)
	}
	t.Work.Members = kept
}
