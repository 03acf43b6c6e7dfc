package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/sim/kube"
)

// memberStop is a disruption by which the controller stops a member.
type memberStop struct {
	*disruption
	at time.Time
	// foreseen is set if QuorumSafety blames the controller for it.
	foreseen bool
}

// absence is the time for which a member is down, from the end of its process.
type absence struct {
	pod kube.Key
	// stop is nil if the controller did not cause the absence.
	stop *memberStop
	// restarted is set once a process runs again, and back once the pod is then ready too.
	restarted bool
	back      time.Time
}

// membersStopped is called by QuorumSafety with each disruption that stops members.
func (w *stores) membersStopped(q *quorum, d *disruption) {
	for _, pod := range w.run.PodsOn(d.node) {
		if q.has(pod, q.selector) && d.hits(pod) {
			w.stopping[podKey(pod)] = &memberStop{d, w.run.Now(), q.blamed}
		}
	}
	// A pod that is removed at once is no longer listed.
	if d.written.Kind == kube.PodKind && d.removes {
		w.stopping[d.written] = &memberStop{d, w.run.Now(), q.blamed}
	}
}

func (w *stores) processChanged(e *kube.WorkloadState) {
	key := podKey(e.Pod)
	if w.running[key] == nil {
		w.running[key] = &runningPod{Pod: e.Pod}
	}
	switch e.Phase {
	case kube.ProcessStarted:
		w.running[key].programs++
	case kube.ProcessExited:
		if w.running[key].programs--; w.running[key].programs == 0 {
			delete(w.running, key)
		}
	default:
	}
	a := w.stopping[key]
	if a != nil && w.run.Now().Sub(a.at) > rebootTimeout {
		a = nil
	}
	for _, s := range w.all {
		if s.q.has(e.Pod, s.q.selector) && !isInit(e.Pod, e.Container) {
			s.memberChanged(e.Pod, e.Phase == kube.ProcessStarted, a)
		}
	}
	if e.Phase == kube.ProcessStarted {
		delete(w.stopping, key)
	}
}

func isInit(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container && c.RestartPolicy == nil })
}

func (s *store) memberChanged(member *corev1.Pod, started bool, a *memberStop) {
	defer s.updateBlame()()
	pod := podKey(member)
	s.changed = s.run.Now()
	i := slices.IndexFunc(s.absences, func(o *absence) bool { return o.pod == pod && o.back.IsZero() })
	switch {
	case i >= 0:
		s.absences[i].restarted = started
	case !started:
		s.absences = append(s.absences, &absence{pod: pod, stop: a})
	}
	stored := s.run.Get(pod)
	going := stored == nil || stored.GetUID() != member.UID || stored.GetDeletionTimestamp() != nil
	if !started && going && (s.q.members == 0 || s.deletedByUser[member.UID]) {
		// The user has taken it down, perhaps with its data.
		s.history.Reset()
		s.since, s.blamed, s.serving, s.absences = time.Time{}, nil, false, nil
		s.draw("", time.Time{}, false)
	}
}

// members lists the member pods in which a program is running.
func (s *store) members() (pods []kube.Key) {
	for key, pod := range s.running {
		if s.q.has(pod.Pod, s.q.selector) {
			pods = append(pods, key)
		}
	}
	return pods
}

func (w *stores) changed(c *kube.Change) {
	w.followRoutes(c)
	for _, s := range w.all {
		if c.Actor == kube.ActorScenario && kubeobj.BeginsRemoval(c) && c.Key.Kind != kube.NodeKind && !orphans(c) {
			s.markDeletedByUser(c)
		}
		pod, _ := c.New.(*corev1.Pod)
		i := slices.IndexFunc(s.absences, func(o *absence) bool { return o.pod == c.Key && o.restarted && o.back.IsZero() })
		if i >= 0 && pod != nil && notServing(w.run, pod) == "" {
			s.memberBack(s.absences[i])
		}
	}
}

func (s *store) markDeletedByUser(c *kube.Change) {
	for _, key := range s.members() {
		pod := s.running[key].Pod
		if c.Key == (kube.Key{Kind: kube.NamespaceKind, Name: pod.Namespace}) || s.shared.causes.anyOwner(pod, func(uid types.UID) bool { return uid == c.Old.GetUID() }) {
			s.deletedByUser[pod.UID] = true
		}
	}
}

// memberBack ends an absence. If the controller did not cause it, it excuses an outage for the length of one more election.
func (s *store) memberBack(o *absence) {
	defer s.updateBlame()()
	if o.back = s.run.Now(); o.stop == nil {
		s.run.After(s.election, func() {
			defer s.updateBlame()()
			s.absences = slices.DeleteFunc(s.absences, func(other *absence) bool { return other == o })
		})
	}
}

// forgetEndedAbsences is called after an acknowledged write, which shows that the store has recovered.
func (s *store) forgetEndedAbsences() {
	if len(s.absences) == 0 {
		return
	}
	defer s.updateBlame()()
	s.absences = slices.DeleteFunc(s.absences, func(o *absence) bool { return o.stop != nil && !o.back.IsZero() })
	// Members may have been replaced under other names, or scaled away.
	ready := slices.DeleteFunc(s.members(), func(key kube.Key) bool {
		pod, _ := s.run.Get(key).(*corev1.Pod)
		return pod == nil || notServing(s.run, pod) != "" || slices.ContainsFunc(s.absences, func(o *absence) bool { return o.pod == key })
	})
	if len(ready) >= s.q.members {
		s.absences = nil
	}
}

// updateBlame brackets a change to anything that decides the blame: call it before the change, and call its result afterwards.
func (s *store) updateBlame() func() {
	s.judge()
	return func() {
		a := s.blame()
		if a != nil && s.culprit == nil {
			s.culpritSince = s.run.Now()
		}
		s.culprit = a
	}
}

// blame returns the controller's latest disruption that would account for an outage now, or nil.
func (s *store) blame() (latest *memberStop) {
	// A user who allows a majority to be down has accepted outages.
	if s.q.required() <= s.q.members/2 {
		return nil
	}
	own, foreseen, others, known := 0, false, len(s.disturbances) > 0, s.members()
	for _, o := range s.absences {
		if !slices.Contains(known, o.pod) {
			known = append(known, o.pod)
		}
		if o.stop == nil {
			others = true
			continue
		}
		if latest = o.stop; o.back.IsZero() {
			own, foreseen = own+1, foreseen || o.stop.foreseen
		}
	}
	// A member may have been down since before there was a client.
	if others = others || len(known) < s.q.members; others && !foreseen && own <= s.q.members-s.q.required() {
		return nil
	}
	return latest
}
