package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/history"
	"github.com/quorate-dev/quorate/harness/scenario"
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
	if e.Phase == kube.ProcessStarted {
		w.running[key].programs++
	} else if e.Phase == kube.ProcessExited {
		if w.running[key].programs--; w.running[key].programs == 0 {
			delete(w.running, key)
		}
	}
	a := w.struck[key]
	if a != nil && w.run.Now().Sub(a.at) > rebootPatience {
		a = nil
	}
	for _, s := range w.all {
		if s.q.has(e.Pod, s.q.selector) && !isInit(e.Pod, e.Container) {
			s.memberChanged(key, e.Phase == kube.ProcessStarted, a)
		}
	}
	if e.Phase == kube.ProcessStarted {
		delete(w.struck, key)
	}
}

func isInit(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container && c.RestartPolicy == nil })
}

func (s *store) memberChanged(pod kube.Key, started bool, a *act) {
	defer s.reconsider()()
	i := slices.IndexFunc(s.out, func(o *absence) bool { return o.pod == pod && o.back.IsZero() })
	switch {
	case i >= 0:
		s.out[i].restarted = started
	case !started:
		s.out = append(s.out, &absence{pod: pod, act: a})
	}
	if taken := s.q.members == 0 || s.run.Now().Sub(s.doomed) < rebootPatience; taken && !started && len(s.members()) == 0 {
		s.eras, s.service, s.serving, s.out = append(s.eras, &history.History{}), service{}, false, nil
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
	for _, s := range w.all {
		if c.Actor == kube.ActorScenario && beginsRemoval(c) && s.dependsOn(c) {
			s.doomed = w.run.Now()
		}
		pod, _ := c.New.(*corev1.Pod)
		i := slices.IndexFunc(s.out, func(o *absence) bool { return o.pod == c.Key && o.restarted && o.back.IsZero() })
		if i >= 0 && pod != nil && notServing(w.run, pod) == "" {
			s.welcome(s.out[i])
		}
	}
}

func (s *store) dependsOn(c *kube.Change) bool {
	switch c.Key.Kind {
	case kube.PodKind, kube.NodeKind:
		return false
	case kube.NamespaceKind:
		return c.Key.Name == s.q.namespace
	}
	return slices.ContainsFunc(s.members(), func(pod kube.Key) bool {
		return s.quorums.causes.anyAbove(s.running[pod].Pod, func(uid types.UID) bool { return uid == c.Old.GetUID() })
	})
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

func (w *stores) faultChanged(f *kube.Fault) {
	switch f.Action {
	case scenario.ActionPartition, scenario.ActionNetworkDelay, scenario.ActionPauseNode, scenario.ActionFailPods, scenario.ActionNotReady, scenario.ActionCustom:
	default:
		return
	}
	set := func(upset bool) {
		for _, s := range w.all {
			defer s.reconsider()()
		}
		if w.upsets[f.ID] = true; !upset {
			delete(w.upsets, f.ID)
		}
	}
	if f.Phase == kube.FaultBit || f.Phase == kube.FaultBegan && f.Action == scenario.ActionCustom {
		set(true)
	} else if f.Phase == kube.FaultHealed {
		w.run.After(recovery, func() { set(false) })
	}
}

// recovery is how long a healed fault still excuses the controller, since those whom it cut off try again ever less often.
const recovery = 30 * time.Second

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
	own, foreseen, others := 0, false, len(s.upsets) > 0
	for _, o := range s.out {
		if o.act == nil {
			others = true
			continue
		}
		if latest = o.act; o.back.IsZero() {
			own, foreseen = own+1, foreseen || o.act.foreseen
		}
	}
	if others && !foreseen && own <= s.q.members-s.q.required() {
		return nil
	}
	return latest
}
