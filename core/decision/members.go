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
	// doubt is how long a kubelet may take to show that a static pod is being restarted.
	doubt = 3 * time.Minute
	// minShake is the least time that a restart of services is given to show in the readiness of pods.
	minShake = time.Minute
	// maxShake bounds it, whatever the probes say.
	maxShake = time.Hour
)

func asItIs(pod *corev1.Pod) nodestate.Member {
	return nodestate.Member{Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID, Changed: kube.ReadinessChanged(pod), Started: kube.LastStarted(pod), Restarts: new(kube.Restarts(pod))}
}

func resident(pod *corev1.Pod) nodestate.Member {
	m := asItIs(pod)
	m.Resident, m.DaemonSet, m.Static = true, kube.DaemonSet(pod), kube.Mirror(pod)
	return m
}

func (t *turn) memberOf(q Quorum, pod *corev1.Pod) nodestate.Member {
	m := asItIs(pod)
	if m.Quorum = q.Quorum.Name; !kube.Serving(pod) {
		m.Down = t.Now
	}
	return m
}

// membersOf has an entry for each quorum that the pod belongs to.
func (t *turn) membersOf(pod *corev1.Pod) []nodestate.Member {
	var members []nodestate.Member
	for _, q := range t.quorums() {
		if q.Quorum.Namespace == pod.Namespace && q.Pod(pod.Name) != nil {
			members = append(members, t.memberOf(q, pod))
		}
	}
	return members
}

// membersHere lists the members on the node, missing static ones included.
func (t *turn) membersHere() []nodestate.Member {
	var members []nodestate.Member
	for _, q := range t.quorums() {
		for _, pod := range q.Pods {
			if pod.Spec.NodeName == t.Node.Name {
				members = append(members, t.memberOf(q, pod))
			}
		}
		for _, m := range q.Quorum.Status.StaticMembers {
			if m.Node == t.Node.Name && q.Pod(m.Pod) == nil {
				members = append(members, nodestate.Member{Namespace: q.Quorum.Namespace, Quorum: q.Quorum.Name, Pod: m.Pod, Down: t.Now})
			}
		}
	}
	return members
}

func (t *turn) isStatic(name string, m nodestate.Member) bool { return m.Pod == name+"-"+t.Node.Name }

// hitBy lists the members and static pods that an order's pod restarts, or as an installer may.
func (t *turn) hitBy(order *nodestate.Order) []nodestate.Member {
	interrupt := order.Stage == v1alpha1.PodStageInterrupt
	if interrupt && order.Interrupt.Reboot {
		return t.membersHere()
	}
	if len(order.Interrupt.StaticPods) == 0 {
		return nil
	}
	members := t.membersHere()
	for _, m := range t.residents(order) {
		if m.Static {
			members = append(members, m)
		}
	}
	if staged := t.record.Staged; interrupt && staged != nil {
		members = t.asBefore(members, staged.Members)
	}
	var hit []nodestate.Member
	for _, m := range members {
		if slices.ContainsFunc(order.Interrupt.StaticPods, func(name string) bool { return t.isStatic(name, m) }) {
			m.Named = m.Static
			hit = append(hit, m)
		}
	}
	return hit
}

// asBefore has pods judged as they were before the installer, since a restart by it is the one that was wanted.
func (t *turn) asBefore(members, before []nodestate.Member) []nodestate.Member {
	for i := range members {
		m := &members[i]
		if j := slices.IndexFunc(before, samePod(*m)); j >= 0 {
			was := &before[j]
			m.UID, m.Changed, m.Started, m.Restarts, m.Down = was.UID, was.Changed, was.Started, was.Restarts, was.Down
		} else if m.Static {
			// It was not ready then, so the installer may have cured it, and no restart may be left to see.
			m.Until = t.Now.Add(doubt)
		}
	}
	for _, m := range before {
		if m.Static && !slices.ContainsFunc(members, samePod(m)) {
			members = append(members, m)
		}
	}
	return members
}

// guarded picks those of an interrupt's static pods that are members.
func (t *turn) guarded(plan nodestate.Interrupt) []string {
	var names []string
	for _, name := range plan.StaticPods {
		if slices.ContainsFunc(t.membersHere(), func(m nodestate.Member) bool { return t.isStatic(name, m) }) {
			names = append(names, name)
		}
	}
	return names
}

// residents are the ready pods that an order's pod could break without meaning to:
// static pods, those of DaemonSets and, as there is no telling what a service takes with it, members.
func (t *turn) residents(order *nodestate.Order) []nodestate.Member {
	var all []nodestate.Member
	for _, pod := range t.pods() {
		if !kube.Serving(pod) {
			continue
		}
		if kube.DaemonSet(pod) != "" || (kube.Mirror(pod) && len(t.membersOf(pod)) == 0) {
			all = append(all, resident(pod))
		}
		if restartsServices(order) {
			for _, m := range t.membersOf(pod) {
				m.Resident = true
				all = append(all, m)
			}
		}
	}
	return all
}

func restartsServices(order *nodestate.Order) bool {
	return order.Stage == v1alpha1.PodStageInterrupt && len(order.Interrupt.Services) > 0
}

// shake distrusts the readiness of the node's pods until their probes have had time to fail.
func (t *turn) shake(order *nodestate.Order) {
	if !restartsServices(order) {
		return
	}
	wait := minShake
	for _, pod := range t.pods() {
		if slices.ContainsFunc(t.work.Members, func(m nodestate.Member) bool { return m.UID == pod.UID && !m.Bound() }) {
			for i := range pod.Spec.Containers {
				c := &pod.Spec.Containers[i]
				wait = max(wait, timeToFail(c.ReadinessProbe), timeToFail(c.LivenessProbe))
			}
		}
	}
	t.distrust(wait)
}

func timeToFail(p *corev1.Probe) time.Duration {
	if p == nil {
		return 0
	}
	seconds := int64(p.FailureThreshold)*int64(max(p.PeriodSeconds, p.TimeoutSeconds)) + int64(p.TimeoutSeconds)
	return time.Duration(min(seconds, int64(maxShake/time.Second))) * time.Second
}

// distrust has no pod on the node counted on for a while.
func (t *turn) distrust(d time.Duration) {
	if until := t.Now.Add(d); until.After(t.work.ShakenUntil) {
		t.work.ShakenUntil = until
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

// remember adds pods to those whose return the slot waits for. It forgets no restart that has yet to show.
func (t *turn) remember(members ...nodestate.Member) {
	for _, m := range members {
		i := slices.IndexFunc(t.work.Members, sameMember(m))
		if i < 0 {
			if t.record.Unfinished {
				// An installer has run since, and may be why it is down.
				m.Down = time.Time{}
			}
			t.work.Members = append(t.work.Members, m)
			continue
		}
		known := t.work.Members[i]
		stays, wasDown := m.Resident || (known.Resident && m.UID == known.UID), !m.Down.IsZero()
		if !m.Restarted && t.falselyReady(known) {
			m = known
		}
		if m.Resident, m.Down = stays, (time.Time{}); wasDown {
			m.Down = known.Down
		}
		t.work.Members[i] = m
	}
}

// recallDaemons takes up those that were ready before an installer of an earlier hold.
func (t *turn) recallDaemons() {
	for _, m := range t.record.Daemons {
		if !slices.ContainsFunc(t.work.Members, sameMember(m)) {
			t.work.Members = append(t.work.Members, m)
		}
	}
	t.record.Daemons = nil
}

// suspect distrusts, for a while, the readiness of the members that an order's pod may have restarted.
func (t *turn) suspect(order *nodestate.Order) {
	for _, m := range order.Members {
		m.Restarted, m.Until = true, t.Now.Add(doubt)
		t.remember(m)
		// A replaced manifest makes a new mirror pod. A new container in the old one may be from a crash, with the restart still to show.
		if t.readsRestarted(m) && slices.ContainsFunc(t.pods(), func(pod *corev1.Pod) bool { return pod.UID == m.UID }) {
			t.distrust(doubt)
		}
	}
}

// clearSuspects trusts again those that by now would have shown a restart. Only a resident is still waited for.
func (t *turn) clearSuspects() {
	var kept []nodestate.Member
	for _, m := range t.work.Members {
		if !m.Until.IsZero() && (!t.Now.Before(m.Until) || m.Until.Sub(t.Now) > 2*doubt) {
			if !m.Resident && m.Down.IsZero() {
				continue
			}
			m.Restarted, m.Until = false, time.Time{}
		}
		kept = append(kept, m)
	}
	t.work.Members = kept
}
