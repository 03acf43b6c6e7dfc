package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// act is the controller stopping a member.
type act struct {
	*disruption
	at time.Time
	// foreseen is set if QuorumSafety blames it.
	foreseen bool
}

// absence is a member's, from the end of its process.
type absence struct {
	pod kube.Key
	// act is nil if it was not the controller's doing.
	act *act
	// restarted is set once a process runs again, and back once the pod is then ready too.
	restarted bool
	back      time.Time
}

// landed hears from QuorumSafety of each disruption that takes effect.
func (w *stores) landed(q *quorum, d *disruption) {
	for _, pod := range w.run.PodsOn(d.node) {
		if q.has(pod, q.selector) && d.hits(pod) {
			w.struck[podKey(pod)] = &act{d, w.run.Now(), q.blamed}
		}
	}
	// A pod that is removed at once is no longer listed.
	if d.written.Kind == kube.PodKind && d.removes {
		w.struck[d.written] = &act{d, w.run.Now(), q.blamed}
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
	a := w.struck[key]
	if a != nil && w.run.Now().Sub(a.at) > rebootPatience {
		a = nil
	}
	for _, s := range w.all {
		if s.q.has(e.Pod, s.q.selector) && !isInit(e.Pod, e.Container) {
			s.memberChanged(e.Pod, e.Phase == kube.ProcessStarted, a)
		}
	}
	if e.Phase == kube.ProcessStarted {
		delete(w.struck, key)
	}
}

func isInit(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container && c.RestartPolicy == nil })
}

func (s *store) memberChanged(member *corev1.Pod, started bool, a *act) {
	defer s.reconsider()()
	pod := podKey(member)
	s.changed = s.run.Now()
	i := slices.IndexFunc(s.out, func(o *absence) bool { return o.pod == pod && o.back.IsZero() })
	switch {
	case i >= 0:
		s.out[i].restarted = started
	case !started:
		s.out = append(s.out, &absence{pod: pod, act: a})
	}
	stored := s.run.Get(pod)
	going := stored == nil || stored.GetUID() != member.UID || stored.GetDeletionTimestamp() != nil
	if !started && going && (s.q.members == 0 || s.doomed[member.UID]) {
		// The user has taken it down, perhaps with its data.
		s.history.Reset()
		s.since, s.blamed, s.serving, s.out = time.Time{}, nil, false, nil
		s.draw("", time.Time{}, false)
	}
}

// members lists the pods of those whose programs run.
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
		if c.Actor == kube.ActorScenario && beginsRemoval(c) && c.Key.Kind != kube.NodeKind && !orphans(c) {
			s.doom(c)
		}
		pod, _ := c.New.(*corev1.Pod)
		i := slices.IndexFunc(s.out, func(o *absence) bool { return o.pod == c.Key && o.restarted && o.back.IsZero() })
		if i >= 0 && pod != nil && notServing(w.run, pod) == "" {
			s.welcome(s.out[i])
		}
	}
}

func (s *store) doom(c *kube.Change) {
	for _, key := range s.members() {
		pod := s.running[key].Pod
		if c.Key == (kube.Key{Kind: kube.NamespaceKind, Name: pod.Namespace}) || s.quorums.causes.anyAbove(pod, func(uid types.UID) bool { return uid == c.Old.GetUID() }) {
			s.doomed[pod.UID] = true
		}
	}
}

// welcome ends an absence. One that was not the controller's doing excuses it for another election.
func (s *store) welcome(o *absence) {
	defer s.reconsider()()
	if o.back = s.run.Now(); o.act == nil {
		s.run.After(s.election, func() {
			defer s.reconsider()()
			s.out = slices.DeleteFunc(s.out, func(other *absence) bool { return other == o })
		})
	}
}

// served forgets the absences that a write has shown to be over.
func (s *store) served() {
	if len(s.out) == 0 {
		return
	}
	defer s.reconsider()()
	s.out = slices.DeleteFunc(s.out, func(o *absence) bool { return o.act != nil && !o.back.IsZero() })
	// Members may have been replaced under other names, or scaled away.
	ready := slices.DeleteFunc(s.members(), func(key kube.Key) bool {
		pod, _ := s.run.Get(key).(*corev1.Pod)
		return pod == nil || notServing(s.run, pod) != "" || slices.ContainsFunc(s.out, func(o *absence) bool { return o.pod == key })
	})
	if len(ready) >= s.q.members {
		s.out = nil
	}
}

// reconsider is called before what decides the blame changes, and its result after.
func (s *store) reconsider() func() {
	s.judge()
	return func() {
		a := s.blame()
		if a != nil && s.culprit == nil {
			s.culpritSince = s.run.Now()
		}
		s.culprit = a
	}
}

// blame returns the latest act of the controller's that accounts for the store being down, if it is.
func (s *store) blame() (latest *act) {
	// Whoever lets a majority go has asked for outages.
	if s.q.required() <= s.q.members/2 {
		return nil
	}
	own, foreseen, others, known := 0, false, len(s.upsets) > 0, s.members()
	for _, o := range s.out {
		if !slices.Contains(known, o.pod) {
			known = append(known, o.pod)
		}
		if o.act == nil {
			others = true
			continue
		}
		if latest = o.act; o.back.IsZero() {
			own, foreseen = own+1, foreseen || o.act.foreseen
		}
	}
	// A member may have been down since before there was a client.
	if others = others || len(known) < s.q.members; others && !foreseen && own <= s.q.members-s.q.required() {
		return nil
	}
	return latest
}
