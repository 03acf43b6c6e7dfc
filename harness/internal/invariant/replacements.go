package invariant

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// Replacements are taken to be endless after replacementRounds rounds, if those
	// span calmTime with no pause longer than longestPause.
	replacementRounds = 5
	longestPause      = 6 * time.Minute
	// They are also taken to be endless after manyRounds rounds, however quickly those come.
	manyRounds = 50
	// If a pod is not ready after startTime, the user's values may be keeping it from starting, and replacing it does not count.
	startTime = time.Minute
)

// watchReplacements is ReplacementsEnd: with nothing else going on, the controller does not
// keep having pods replaced. Quiescence cannot see this, since each new pod is an outside change.
func (t *trackers) watchReplacements(run Run) {
	w := &replacements{run: run, causes: t.trackCauses(run), series: map[kube.Key]*series{}, created: map[types.UID]time.Time{}, faults: map[int]bool{}}
	onObjectChange(run, func(c *kube.Change) {
		switch {
		case c.Key.Kind != kube.PodKind:
		case c.Old == nil:
			w.created[c.New.GetUID()] = c.At
		case kubeobj.BeginsRemoval(c):
			w.removed(c)
			delete(w.created, c.Old.GetUID())
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Step:
			clear(w.series)
		case *kube.Fault:
			if clear(w.series); e.Phase == kube.FaultTookEffect {
				w.faults[e.ID] = true
			} else if e.Phase == kube.FaultHealed {
				delete(w.faults, e.ID)
			}
		}
	})
}

type replacements struct {
	run    Run
	causes *causes
	series map[kube.Key]*series
	// created holds when each pod was created, since its own timestamp is only accurate to the second.
	created map[types.UID]time.Time
	// faults holds the faults that have taken effect and not healed.
	faults map[int]bool
}

// series is the rounds in which a workload's pods were replaced. A round begins with a pod that was made after the last one began.
type series struct {
	first, last time.Time
	rounds      int
}

func (w *replacements) removed(c *kube.Change) {
	pod, now := c.Old.(*corev1.Pod), w.run.Now()
	did := w.causes.describeOwnRemoval(c)
	// Moving pods off nodes, one node after another, is for EvictionsEnd to judge.
	draining := c.Subresource == "eviction" || isCordoned(getNode(w.run, pod.Spec.NodeName))
	finishes := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && kube.HasEnded(pod)
	if did == "" || len(w.faults) > 0 || draining || finishes || !kube.PodServing(pod) && now.Sub(pod.CreationTimestamp.Time) > startTime {
		return
	}
	workload := w.workloadOf(pod)
	s := w.series[workload]
	switch {
	case s == nil || now.Sub(s.last) > longestPause:
		w.series[workload] = &series{first: now, last: now, rounds: 1}
		w.run.Tested()
		return
	case w.created[pod.UID].Before(s.last):
		return
	}
	if s.rounds, s.last = s.rounds+1, now; s.rounds >= replacementRounds && now.Sub(s.first) >= calmTime || s.rounds >= manyRounds {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller keeps replacing the pods of %s: %d times with nothing else going on.", workload, s.rounds),
			Cause:   "replaces pods without end",
			Objects: []kube.Key{workload},
			Details: []string{"The last time, it " + did + "."},
		})
		delete(w.series, workload)
	}
}

// workloadOf names the pod's topmost owner, since those between may be replaced too.
func (w *replacements) workloadOf(pod *corev1.Pod) kube.Key {
	key := podKey(pod)
	if pod.GenerateName != "" {
		key.Name = pod.GenerateName
	}
	for obj, depth := client.Object(pod), 0; depth < maxOwnerDepth; depth++ {
		ref := metav1.GetControllerOfNoCopy(obj)
		if ref == nil {
			break
		}
		if obj = cmp.Or(w.causes.findOwner(obj, ref), w.causes.deleted[ref.UID].object); obj == nil {
			break
		}
		key = kube.KeyOf(obj)
	}
	return key
}
